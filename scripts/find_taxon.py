"""Fetch one taxon's own archive, if it has one, and note where the deposit holds its calls."""

from _job import settings, snakemake

from biopitch.io.files import read_json
from biopitch.study.config.services import Services
from biopitch.study.download.deposit import Deposit, fetch_taxon
from biopitch.study.planning.sources import write_receipt

services = Services(**snakemake.config.get("services", {}))
deposit = Deposit(**read_json(snakemake.input.deposit))
folder = fetch_taxon(deposit, snakemake.wildcards.taxon, services, optional=settings["optional"])
write_receipt(snakemake.output.receipt, folder, annotated=True)
