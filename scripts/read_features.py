"""Write a ready feature table in our layout."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import read_json
from biopitch.io.output import write_parquet
from biopitch.study.download.figshare import pick
from biopitch.study.fm.datasets import read_features

layout = settings["table"]
path = Path(layout["path"] or pick(layout["figshare"], read_json(snakemake.input.files[0])))
write_parquet(snakemake.output.features, read_features(path, layout, settings["methods"]))
