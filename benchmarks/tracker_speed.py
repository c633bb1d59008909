"""CPU time of trackers through the study's own interface: python benchmarks/tracker_speed.py CONFIG [TRACKER...]

Run the study first, from the same folder. Each tracker gets the same calls and frames, at the slow-down that the study
chose for most of a taxon's calls. Reading and resampling the audio count; loading the tracker does not.
"""

from timing import cpu_seconds  # isort: skip

import math
import sys
from pathlib import Path

import pandas as pd
import yaml

from biopitch.io.calls import Call, readable_calls
from biopitch.study.config.study import load_study
from biopitch.study.f0.predict import predict_calls
from biopitch.study.f0.settings import Tracking
from biopitch.study.f0.tracker_choice import choose_trackers
from biopitch.study.figures.style import label
from biopitch.study.planning.plan import Plan

MOST_CALLS = 15  # of each taxon, evenly spread; enough for a mean, and it keeps CREPE to a minute

plan = Plan(load_study(yaml.safe_load(Path(sys.argv[1]).read_text())))
trackers = sys.argv[2:] or list(plan.trackers)
runs = pd.read_csv(f"{plan.results}/f0/slowdowns.csv").sort_values("n_calls_chosen", kind="stable")
usual_run = runs.groupby(["taxon", "tracker"])["run"].last()


def some_calls(taxon: str) -> list[Call]:
    shards = sorted(Path(plan.results, "f0", "work", taxon, "calls").glob("*.parquet"))
    calls = [call for shard in shards for _, call in readable_calls(shard)]
    return calls[:: math.ceil(len(calls) / MOST_CALLS)]


def ms_per_call(tracker: str, taxon: str, calls: list[Call]) -> float:
    job = Tracking(**plan.tracking(usual_run[taxon, tracker], taxon))
    choose = choose_trackers(job, calls)
    predict_calls([(0, calls[-1])], choose, job)  # some load their weights at the first call
    return 1000 * cpu_seconds(lambda: predict_calls(enumerate(calls), choose, job), repeats=1) / len(calls)


rows = {}
for name, taxon in plan.taxa.items():
    calls = some_calls(name)
    rows[label(name)] = {
        "Audio (ms)": 1000 * sum(call.sound().duration_s for call in calls) / len(calls),
        "Frames": sum(len(call.grid(taxon.window_ms, taxon.step)) for call in calls) / len(calls),
        **{tracker: ms_per_call(tracker, name, calls) for tracker in trackers},
    }
table = pd.DataFrame(rows).T
table.loc["Mean"] = table.mean()
print("| Taxon | " + " | ".join(table.columns) + " |\n" + "|---" * (1 + table.shape[1]) + "|")
for name, row in table.iterrows():
    print(f"| {name} | " + " | ".join(f"{value:,.0f}" for value in row) + " |")
