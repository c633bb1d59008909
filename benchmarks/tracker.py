"""The model card's tables: python benchmarks/tracker.py CALLS"""

import timing  # noqa: F401  # isort: skip

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from tracker_scores import read_calls, score_all

calls, rng = read_calls(Path(sys.argv[1])), np.random.default_rng(0)
clean = score_all(calls)
noisy = score_all([call.in_noise(rng) for call in calls])

by_taxon = clean.groupby("taxon").mean().assign(**{"accuracy in noise": noisy.groupby("taxon")["accuracy"].mean()})
by_taxon.loc["mean"] = by_taxon.mean()
print(by_taxon.T.round(3).to_string())

both = pd.concat([clean, noisy])
bands = both.groupby(pd.cut(both["reliability"], [0, 0.6, 0.8, 0.9, 1], include_lowest=True), observed=True)
print(bands[["reliability", "voiced and right", "median right"]].mean().assign(calls=bands.size()).round(2))
print(f"Spearman: {both['reliability'].corr(both['voiced and right'], method='spearman'):.2f}")

trusted = clean[clean["trusted"] > 0]
wrong = 1 - trusted["median right"].mean()
print(f"As recorded, {len(trusted) / len(clean):.0%} are trusted, and {wrong:.0%} of those have a wrong median")
