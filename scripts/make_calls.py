"""Generate one synthetic taxon."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.synthetic import write_calls
from biopitch.study.workflow.sources import write_receipt

folder = Path(snakemake.output.receipt).parent
write_calls(folder, snakemake.wildcards.taxon, settings["seed"])
write_receipt(snakemake.output.receipt, folder, annotated=True, manifest=folder / "manifest.csv")
