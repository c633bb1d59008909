"""From per-call scores to the study's tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biopitch.io.output import concat
from biopitch.study.f0.intervals import group_interval, paired_differences
from biopitch.study.f0.metrics import METRICS

PROBLEM_COLUMNS = ["taxon", "tracker", "file", "selection", "status", "reason"]
ALL_TAXA = "all taxa"


def _usual_run(calls: pd.DataFrame) -> dict[str, float]:
    if calls.empty:
        return {"slowdown": np.nan, "floor_hz": np.nan}
    usual = calls[calls["run"] == calls["run"].mode()[0]].iloc[0]
    return {"slowdown": usual["slowdown"], "floor_hz": usual["floor_hz"]}


def taxon_scores(scores: pd.DataFrame, index: pd.DataFrame, trackers: Sequence[str]) -> pd.DataFrame:
    """A row per tracker: counts, mean scores, and a 95% interval for each, and the run that most calls got."""
    rows = []
    for tracker in trackers:
        calls = scores[scores["tracker"] == tracker]
        row = {"tracker": tracker, "n_calls": len(calls), "n_failed": int((calls["error"] != "").sum())}
        row |= calls[[*METRICS, "threshold", "pitch_accuracy_viterbi"]].astype(float).mean().to_dict()
        row |= {
            "n_unreadable": int((index["status"] == "failed").sum()),
            "n_groups": calls["group"].nunique(),
            "n_ungrouped": int(((index["status"] == "ok") & ~index["has_group"].astype(bool)).sum()),
        }
        for metric in METRICS:
            low, high = group_interval(calls[metric], calls["group"]).as_share()
            row |= {f"{metric}_ci_low": low, f"{metric}_ci_high": high}
        row |= _usual_run(calls)
        rows.append(row)
    return pd.DataFrame(rows)


def taxon_differences(scores: pd.DataFrame, trackers: Sequence[str]) -> pd.DataFrame:
    """Paired differences in pitch accuracy within one taxon."""
    wide = scores.pivot(index=["file", "selection", "group"], columns="tracker", values="pitch_accuracy")
    wide = wide.reindex(columns=trackers).reset_index("group").reset_index(drop=True)
    return paired_differences(wide[list(trackers)], wide["group"])


def overall_differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Paired differences with each taxon as one observation."""
    wide = scores.pivot(index="taxon", columns="tracker", values="pitch_accuracy")[scores["tracker"].unique()]
    return paired_differences(wide, wide.index.to_series()).assign(taxon=ALL_TAXA)


def taxon_problems(scores: pd.DataFrame, index: pd.DataFrame) -> pd.DataFrame:
    """Everything that was not read, not labelled, not tracked or not scored."""
    failed = scores[scores["error"] != ""].rename(columns={"error": "reason"}).assign(status="tracker failed")
    between = scores[scores["pitch_accuracy"].isna()].drop_duplicates(["file", "selection"])
    between = between.assign(
        tracker="", status="not scored", reason="no frame falls on the annotation; shorten the step"
    )
    unread = index[index["status"] != "ok"].replace({"status": {"failed": "unreadable"}})
    return concat([unread, failed, between]).reindex(columns=PROBLEM_COLUMNS[1:])
