"""Fetch one file of published CREPE weights."""

from pathlib import Path

from _job import snakemake

from biopitch.study.config.study import Services
from biopitch.study.download.authors import download_weights

network = Services(**snakemake.config.get("services", {})).model_dump()
download_weights(snakemake.wildcards.name, Path(snakemake.output.weights), network)
