"""Write a ready feature table in our layout."""

from _job import settings, snakemake

from biopitch.io.files import write_text
from biopitch.io.output import write_parquet
from biopitch.study.config.fm import FeatureTable
from biopitch.study.download.client import progress
from biopitch.study.fm.datasets import read_dataset

layout = FeatureTable(**settings["table"]["layout"])
features, note = read_dataset(snakemake.wildcards.dataset, layout, snakemake.input.files, settings["methods"])
write_parquet(snakemake.output.features, features)
write_text(snakemake.output.reading, note)
if features.empty:
    progress.warning("%s", note)
