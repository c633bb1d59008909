"""Write a batch's tables and review page."""

from pathlib import Path

from _job import snakemake

from biopitch.io.files import read_json, write_json
from biopitch.lab.collect import collect

summary = Path(snakemake.output.summary)
write_json(summary, collect(read_json(snakemake.input.batch), summary.parent))
