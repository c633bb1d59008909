"""Generate the synthetic songbirds."""

from pathlib import Path

from _job import settings, snakemake

from biopitch.study.synthetic import write_songs
from biopitch.study.workflow.sources import write_receipt

folder = Path(snakemake.output.receipt).parent
write_songs(folder, settings["seed"])
write_receipt(snakemake.output.receipt, folder, annotated=False, manifest=folder / "manifest.csv")
