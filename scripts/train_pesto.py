"""Train one pesto-bio model."""

import pandas as pd
from _job import settings, snakemake

from biopitch.training.job import train_and_save
from biopitch.training.pesto import self_supervise
from biopitch.training.settings import PestoTraining

index = pd.read_parquet(snakemake.input.index)
calls = index[index["status"] != "failed"].assign(role="audio")
training = PestoTraining(**settings, tracker="pesto-bio", taxon=snakemake.wildcards.taxon)
train_and_save(self_supervise, calls, training, snakemake.output.model, snakemake.input.code)
