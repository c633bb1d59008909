"""Write one tracker's frames for one shard."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.calls import readable_calls
from biopitch.io.output import write_parquet
from biopitch.study.f0.predict import predict_calls
from biopitch.study.f0.settings import Tracking
from biopitch.study.f0.tracker_choice import choose_trackers
from biopitch.study.groups import labelled_folds

job = Tracking(**settings)
calls = dict(readable_calls(snakemake.input.calls))
folds = labelled_folds(pd.read_parquet(snakemake.input.index[0]), job.folds, job.seed) if job.folds else None
choose = choose_trackers(job, list(calls.values()), snakemake.input.models, folds)
write_parquet(snakemake.output.frames, predict_calls(calls.items(), choose, job))
