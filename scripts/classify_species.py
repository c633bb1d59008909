"""Write one dataset's AUCs by species, its chance baseline and its species counts."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.fm.classify import classify

features = pd.read_parquet(snakemake.input.features).query("degradation == 'none'")
for name, table in zip(("areas", "chance", "species"), classify(features, settings), strict=True):
    write_parquet(snakemake.output[name], table)
