"""Write a ready feature table in our layout."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.download.figshare import pick
from biopitch.files import read_json
from biopitch.fm.datasets import read_features
from biopitch.output import write_parquet

layout = settings["table"]
path = Path(layout["path"] or pick(layout["figshare"], read_json(snakemake.input.files[0])))
write_parquet(snakemake.output.features, read_features(path, layout, settings["methods"]))
