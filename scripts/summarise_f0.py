"""Write the F0 study's tables."""

import pandas as pd
from _job import settings, snakemake

from biopitch.io.output import concat, write_csv
from biopitch.study.f0 import summary
from biopitch.study.f0.distributions import COLUMNS

scores, differences, problems = [], [], []
for taxon, *paths in zip(settings["taxa"], snakemake.input.scores, snakemake.input.indexes, strict=True):
    calls, index = map(pd.read_parquet, paths)
    scores.append(summary.taxon_scores(calls, index, settings["trackers"]).assign(taxon=taxon))
    differences.append(summary.taxon_differences(calls, settings["trackers"]).assign(taxon=taxon))
    problems.append(summary.taxon_problems(calls, index).assign(taxon=taxon))
differences.append(summary.overall_differences(concat(scores)))
for name, parts in {"scores": scores, "differences": differences, "problems": problems}.items():
    write_csv(snakemake.output[name], concat(parts).set_index("taxon").reset_index())
write_csv(
    snakemake.output.characteristics, (pd.read_parquet(path)[["taxon", *COLUMNS]] for path in snakemake.input.measures)
)
