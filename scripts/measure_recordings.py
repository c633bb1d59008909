"""Measure the recordings of one shard of a batch."""

from pathlib import Path

from _job import snakemake

from biopitch.lab.cluster import run_shard

run_shard(Path(snakemake.input.tasks))
