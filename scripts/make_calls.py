"""Generate one synthetic taxon."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.core.errors import InputError
from biopitch.study.synthetic import ANIMALS, write_calls
from biopitch.study.workflow.sources import write_receipt

folder, name = Path(snakemake.output.receipt).parent, snakemake.wildcards.taxon
if name not in ANIMALS:
    raise InputError(f"no synthetic taxon is named {name}; choose from {', '.join(ANIMALS)}")
write_calls(folder, name, settings["seed"])
write_receipt(snakemake.output.receipt, folder, annotated=True, manifest=folder / "manifest.csv")
