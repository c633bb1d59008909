"""Write the F0 study's tables."""

from pathlib import Path

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import concat, read_parquets, write_csv
from biopitch.study.f0 import summary
from biopitch.study.f0.distributions import COLUMNS
from biopitch.study.planning.stale import remove_stale_taxa

scores, differences, problems = [], {}, []
for taxon, *paths in zip(settings["taxa"], snakemake.input.scores, snakemake.input.indexes, strict=True):
    calls, index = map(pd.read_parquet, paths)
    scores.append(summary.taxon_scores(calls, index, settings["trackers"]).assign(taxon=taxon))
    differences[taxon] = summary.taxon_differences(calls, settings["reference"], settings["trackers"])
    problems.append(summary.taxon_problems(calls, index).assign(taxon=taxon))
tables = {
    "scores": scores,
    "differences": [summary.differences_table(settings["reference"], differences)],
    "problems": problems,
    "slowdowns": [read_parquets(snakemake.input.runs)],
}
for name, parts in tables.items():
    write_csv(snakemake.output[name], concat(parts).set_index("taxon").reset_index())
write_csv(
    snakemake.output.characteristics, (pd.read_parquet(path)[["taxon", *COLUMNS]] for path in snakemake.input.measures)
)
remove_stale_taxa(Path("results", snakemake.wildcards.study), settings["taxa"])
