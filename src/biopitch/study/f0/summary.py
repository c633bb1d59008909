"""From per-call scores to the study's tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from biopitch.io.output import concat
from biopitch.study.f0.intervals import Estimate, compare_with, group_mean, on_a_new_taxon, on_these_taxa
from biopitch.study.f0.metrics import METRICS

PROBLEM_COLUMNS = ["taxon", "tracker", "file", "selection", "status", "reason"]
# In the column of taxa, the two questions that a score over several of them can answer.
THESE_TAXA, NEW_TAXON = "these taxa", "a new taxon"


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
            estimate = group_mean(calls[metric], calls["group"])
            low, high = estimate.interval().as_share()
            row |= {f"{metric}_ci_low": low, f"{metric}_ci_high": high}
            row |= {f"{metric}_se": estimate.standard_error, f"{metric}_n_groups": estimate.n_groups}
        row |= _usual_run(calls)
        rows.append(row)
    return pd.DataFrame(rows)


def taxon_estimates(scores: pd.DataFrame, metric: str) -> list[Estimate]:
    """One for each row of ``scores.csv``. Published scores have no groups, and so no errors."""
    columns = scores.reindex(columns=[f"{metric}_n_groups", metric, f"{metric}_se"]).to_numpy(float)
    return [Estimate(int(np.nan_to_num(n)), mean, error, n - 1) for n, mean, error in columns]


def taxon_differences(scores: pd.DataFrame, reference: str, trackers: Sequence[str]) -> dict[str, Estimate]:
    """Within one taxon, the pitch accuracy of ``reference`` minus each other tracker's on the same calls."""
    wide = scores.pivot(index=["file", "selection", "group"], columns="tracker", values="pitch_accuracy")
    wide = wide.reindex(columns=trackers).reset_index("group").reset_index(drop=True)
    return {other: group_mean(wide[reference] - wide[other], wide["group"]) for other in trackers if other != reference}


def published_differences(scores: pd.DataFrame, reference: str) -> dict[str, dict[str, Estimate]]:
    """The same for every taxon, where only its means are known."""
    wide = scores.pivot(index="taxon", columns="tracker", values="pitch_accuracy")
    others = [tracker for tracker in scores["tracker"].unique() if tracker != reference]
    return {
        str(taxon): {other: Estimate(0, means[reference] - means[other], np.nan, 0) for other in others}
        for taxon, means in wide.iterrows()
    }


def differences_table(reference: str, by_taxon: Mapping[str, Mapping[str, Estimate]]) -> pd.DataFrame:
    """``differences.csv``: the comparisons within each taxon, on these taxa together, and on a new taxon."""
    others = next(iter(by_taxon.values()))
    by_tracker = {other: [differences[other] for differences in by_taxon.values()] for other in others}
    questions = {
        **by_taxon,
        THESE_TAXA: {other: on_these_taxa(taxa) for other, taxa in by_tracker.items()},
        NEW_TAXON: {other: on_a_new_taxon(taxa) for other, taxa in by_tracker.items()},
    }
    return concat(compare_with(reference, own).assign(taxon=taxon) for taxon, own in questions.items())


def taxon_problems(scores: pd.DataFrame, index: pd.DataFrame) -> pd.DataFrame:
    """Everything that was not read, not labelled, not tracked or not scored."""
    failed = scores[scores["error"] != ""].rename(columns={"error": "reason"}).assign(status="tracker failed")
    between = scores[scores["pitch_accuracy"].isna()].drop_duplicates(["file", "selection"])
    between = between.assign(
        tracker="", status="not scored", reason="no frame falls on the annotation; shorten the step"
    )
    unread = index[index["status"] != "ok"].replace({"status": {"failed": "unreadable"}})
    return concat([unread, failed, between]).reindex(columns=PROBLEM_COLUMNS[1:])
