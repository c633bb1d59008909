"""Train the call finder's weights."""

from pathlib import Path

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import write_csv
from biopitch.trackers.gpu import torch_device
from biopitch.training.finder.train import train
from biopitch.training.fitting import Schedule

weights = Path(snakemake.output.weights)
checkpoint = weights.with_name("unfinished.pt")
start = Path(snakemake.input.start) if snakemake.input.get("start") else None
losses = train(weights, checkpoint, Schedule(**settings), torch_device(), start)
write_csv(snakemake.output.losses, pd.DataFrame({"step": range(1, len(losses) + 1), "loss": losses}))
checkpoint.unlink(missing_ok=True)
