"""Train the biopitch tracker's weights."""

from _job import settings, snakemake

from biopitch.files import whole
from biopitch.output import write_csv
from biopitch.pitchnet.train import train

with whole(snakemake.output.weights) as partial:
    write_csv(snakemake.output.losses, train(partial, **settings))
