"""Write one dataset's AUCs by species, its chance baseline and its species counts."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.config.fm import Classifier
from biopitch.study.fm.classify import classify

features = pd.read_parquet(snakemake.input.features).query("degradation == 'none'")
classified = classify(features, Classifier(**settings["classifier"]), settings["seed"])
for name, table in classified._asdict().items():
    write_parquet(snakemake.output[name], table)
