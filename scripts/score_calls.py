"""Write every tracker's scores on each call of one taxon."""

from collections import defaultdict
from pathlib import Path

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.f0.evaluate import score_taxon
from biopitch.study.f0.settings import Run, Scoring
from biopitch.study.planning.stale import remove_stale_frames

taxon = snakemake.wildcards.taxon
shard_named = {Path(shard).name: shard for shard in snakemake.input.calls}
frame_files = defaultdict(dict)
for path in map(Path, snakemake.input.frames):
    frame_files[path.parent.name][shard_named[path.name]] = path

runs = [Run(**run) for run in settings["runs"]]
scores, by_run = score_taxon(pd.read_parquet(snakemake.input.index), runs, frame_files, Scoring(**settings["scoring"]))
write_parquet(snakemake.output.scores, scores)
write_parquet(snakemake.output.runs, by_run.assign(taxon=taxon))
remove_stale_frames(Path("results", snakemake.wildcards.study), taxon, snakemake.input.frames)
