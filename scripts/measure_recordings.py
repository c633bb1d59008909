"""Measure the recordings of one shard of a batch."""

from _job import snakemake

from biopitch.io.files import read_json
from biopitch.lab.worker import measure_all

measure_all(**read_json(snakemake.input.tasks))
