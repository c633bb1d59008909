"""Write a ready feature table in our layout."""

from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.config.fm import FeatureTable
from biopitch.study.fm.datasets import read_features, table_path

layout = FeatureTable(**settings["table"]["layout"])
features = read_features(table_path(layout, snakemake.input.files), layout, settings["methods"])
write_parquet(snakemake.output.features, features)
