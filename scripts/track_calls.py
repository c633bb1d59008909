"""Write one tracker's frames for one shard."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.calls import readable_calls
from biopitch.io.groups import labelled_folds
from biopitch.io.output import write_parquet
from biopitch.study.f0.entrants import predictor
from biopitch.study.f0.predict import predict_calls

spec, taxon = settings, settings | {"name": settings["taxon"]}
calls = dict(readable_calls(snakemake.input.calls))
folds = None
if snakemake.input.index:
    folds = labelled_folds(pd.read_parquet(snakemake.input.index[0]), settings["folds"], settings["seed"])
models = [spec["model"]] if spec["model"] else snakemake.input.models
predict = predictor(spec, taxon, list(calls.values()), models, folds)
write_parquet(snakemake.output.frames, predict_calls(calls.items(), predict, taxon["window_ms"], taxon["step"]))
