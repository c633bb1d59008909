"""Fetch the article's files and list them."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.io.files import write_json
from biopitch.study.config.services import Services
from biopitch.study.download.figshare import download_article

services = Services(**snakemake.config.get("services", {}))
folder = Path(settings["downloads"], "figshare", str(settings["article"]))
write_json(snakemake.output.receipt, download_article(settings["article"], folder, services).model_dump())
