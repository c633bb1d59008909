"""Fetch the published scores into one table."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.output import write_csv
from biopitch.study.config.services import Services
from biopitch.study.download.authors import download_scores

services = Services(**snakemake.config.get("services", {}))
folder = Path(settings["downloads"], "best2025", "scores")
write_csv(snakemake.output.scores, download_scores(settings["taxa"], folder, services))
