"""Write the FM study's tables."""

import pandas as pd
from _job import settings, snakemake

from biopitch.analysis.fm.recordings import COLUMNS
from biopitch.io.output import concat, read_parquets, write_csv
from biopitch.study.fm import statistics
from biopitch.study.fm.robustness import robustness

features = read_parquets(snakemake.input.features)
clean = features[features["degradation"] == "none"]
write_csv(snakemake.output.features, clean.reindex(columns=["dataset", "species", "recordist", *COLUMNS]))
write_csv(snakemake.output.robustness, robustness(features))

tables = []
for number in range(len(settings["classified"])):
    found = (pd.read_parquet(snakemake.input[name][number]) for name in ("ranking", "areas", "chance", "species"))
    tables.append(statistics.dataset_tables(*found))
for name, columns in statistics.TABLES.items():
    parts = (own[name].assign(dataset=dataset) for dataset, own in zip(settings["classified"], tables, strict=True))
    write_csv(snakemake.output[name], concat([pd.DataFrame(columns=["dataset", *columns]), *parts]))
