"""Write one dataset's ranking."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import write_parquet
from biopitch.study.fm.ranking import rank

features = pd.read_parquet(snakemake.input.features).query("degradation == 'none'")
write_parquet(snakemake.output.ranking, rank(features, settings["engine"]))
