"""Generate whole recordings of one synthetic taxon, with tables of boxes."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.planning.sources import write_receipt
from biopitch.study.synthetic import write_recordings

folder = Path(snakemake.output.receipt).parent
write_recordings(folder, snakemake.wildcards.taxon, settings["seed"])
write_receipt(snakemake.output.receipt, folder, annotated=True, manifest=folder / "manifest.csv")
