"""Generate the synthetic songbirds."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.planning.sources import write_receipt
from biopitch.study.synthetic import write_songs

folder = Path(snakemake.output.receipt).parent
write_songs(folder, settings["seed"])
write_receipt(snakemake.output.receipt, folder, annotated=False, manifest=folder / "manifest.csv")
