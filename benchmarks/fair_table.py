"""Print the summary tables of a study's F0 benchmark as Markdown: python benchmarks/fair_table.py results/fair"""

import sys
from pathlib import Path

import pandas as pd

for name in ("summary", "by_taxon"):
    table = pd.read_csv(Path(sys.argv[1], "tables", f"best2025_{name}.csv"), dtype=str, keep_default_na=False)
    for row in [table.columns, ["---"] * table.shape[1], *table.to_numpy().tolist()]:
        print("| " + " | ".join(row) + " |")
    print()
