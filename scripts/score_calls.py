"""Write every tracker's scores on each call of one taxon."""

from itertools import islice

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import concat, write_parquet
from biopitch.io.shards import remove_outdated
from biopitch.study.f0.evaluate import score_calls

index, frames, tables = pd.read_parquet(snakemake.input.index), iter(snakemake.input.frames), []
for tracker in settings["trackers"]:
    frames_of = dict(zip(snakemake.input.calls, islice(frames, len(snakemake.input.calls)), strict=True))
    viterbi = tracker == "crepe-consp"
    scores = score_calls(index, frames_of, pooled=settings["pooled"], viterbi=viterbi, seed=settings["seed"])
    tables.append(scores.assign(tracker=tracker))
write_parquet(snakemake.output.scores, concat(tables))
remove_outdated(snakemake.input.frames)
