"""Fine-tune one crepe-consp or crepe-heterosp model."""

import pandas as pd
from _job import settings, snakemake

from biopitch.training import splits
from biopitch.training.crepe import fine_tune
from biopitch.training.job import train_and_save

index, taxon = pd.read_parquet(snakemake.input.index), snakemake.wildcards.taxon
if fold := snakemake.wildcards.get("fold"):
    number = None if fold == "all" else int(fold.removeprefix("fold"))
    calls = splits.conspecific(index, number, settings["folds"], settings["seed"])
    about = {"tracker": "crepe-consp", "taxon": taxon, "fold": fold, "slowdown": settings["taxa"][taxon]["slowdown"]}
else:
    others = map(pd.read_parquet, snakemake.input.others)
    calls = splits.heterospecific(index, others, settings["max_calls"], settings["seed"])
    about = {"tracker": "crepe-heterosp", "taxon": taxon}
train_and_save(
    "crepe", fine_tune, calls, settings | about, snakemake.output.model, [*snakemake.input.calls, *snakemake.input.code]
)
