"""Fine-tune one crepe-consp or crepe-heterosp model."""

import pandas as pd
from _job import settings, snakemake

from biopitch.study import splits
from biopitch.training.crepe import fine_tune
from biopitch.training.job import train_and_save
from biopitch.training.settings import CrepeTraining

index = pd.read_parquet(snakemake.input.index)
if fold := snakemake.wildcards.get("fold", ""):
    number = None if fold == "all" else int(fold.removeprefix("fold"))
    calls = splits.conspecific(index, number, settings["folds"], settings["seed"])
else:
    others = map(pd.read_parquet, snakemake.input.others)
    calls = splits.heterospecific(index, others, settings["max_calls"], settings["seed"])
tracker = "crepe-consp" if fold else "crepe-heterosp"
training = CrepeTraining(**settings, tracker=tracker, taxon=snakemake.wildcards.taxon, fold=fold)
train_and_save(fine_tune, calls, training, snakemake.output.model, [*snakemake.input.calls, *snakemake.input.code])
