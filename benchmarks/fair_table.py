"""Print the summary table of a study's F0 benchmark as Markdown: python benchmarks/fair_table.py results/fair"""

import sys
from pathlib import Path

import pandas as pd

table = pd.read_csv(Path(sys.argv[1], "tables", "best2025_summary.csv"), dtype=str, keep_default_na=False)
for row in [["", *table.columns[1:]], ["---"] * table.shape[1], *table.to_numpy().tolist()]:
    print("| " + " | ".join(row) + " |")
