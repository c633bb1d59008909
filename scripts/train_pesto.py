"""Train one pesto-bio model."""

import pandas as pd
from _job import settings, snakemake

from biopitch.training.job import train_and_save
from biopitch.training.pesto import self_supervise

index, taxon = pd.read_parquet(snakemake.input.index), snakemake.wildcards.taxon
calls = index[index["status"] != "failed"].assign(role="audio")
about = {"tracker": "pesto-bio", "taxon": taxon, "slowdown": settings["taxa"][taxon]["slowdown"]}
train_and_save("pesto", self_supervise, calls, settings | about, snakemake.output.model, snakemake.input.code)
