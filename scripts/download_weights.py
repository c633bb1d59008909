"""Fetch one file of published CREPE weights."""

from pathlib import Path

from _job import snakemake

from biopitch.study.config.services import Services
from biopitch.study.download.authors import download_weights

services = Services(**snakemake.config.get("services", {}))
download_weights(snakemake.wildcards.name, Path(snakemake.output.weights), services)
