"""Train the biopitch tracker's weights."""

from _job import settings, snakemake

from biopitch.io.files import atomic_write
from biopitch.io.output import write_csv
from biopitch.training.pitchnet.train import train

with atomic_write(snakemake.output.weights) as partial:
    write_csv(snakemake.output.losses, train(partial, **settings))
