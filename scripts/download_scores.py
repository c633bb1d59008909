"""Fetch the published scores into one table."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import write_json
from biopitch.io.output import write_csv
from biopitch.study.config.services import Services
from biopitch.study.download.authors import download_scores

services = Services(**snakemake.config.get("services", {}))
folder = Path(settings["downloads"], "best2025", "scores")
scores, problems, worth_retrying = download_scores(settings["taxa"], folder, services)
write_csv(snakemake.output.scores, scores)
write_json(snakemake.output.receipt, {"problems": problems, "worth_retrying": worth_retrying})
