"""List the deposit, and fetch and unpack the archives that any taxon may need."""

from _job import settings, snakemake

from biopitch.io.files import write_text
from biopitch.study.config.f0 import Dryad
from biopitch.study.config.services import Services
from biopitch.study.download.deposit import open_deposit

services = Services(**snakemake.config.get("services", {}))
deposit = open_deposit(Dryad(**settings["dryad"]), settings["downloads"], services)
write_text(snakemake.output.deposit, deposit.model_dump_json(indent=1))
