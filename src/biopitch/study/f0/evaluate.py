"""Score one tracker on one taxon, a shard at a time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from biopitch.io.groups import labelled_folds
from biopitch.io.output import concat
from biopitch.study.f0.metrics import (
    METRICS,
    THRESHOLDS,
    balance_threshold,
    pitch_scores,
    threshold_bins,
    voicing_scores,
)

COLUMNS = ["file", "selection", "group", "error", *METRICS, "pitch_accuracy_viterbi", "threshold"]
_THRESHOLD_FOLDS = 10


def _labelled_frames(path: str, calls: pd.DataFrame) -> pd.DataFrame:
    frames = pd.read_parquet(
        path, columns=["call", "reference_hz", "candidate_hz", "viterbi_hz", "confidence", "voiced", "error"]
    )
    return frames[frames["call"].isin(calls.index)]


def _fit_thresholds(frames_of: Mapping[str, str], shards: Mapping[str, pd.DataFrame], pooled: bool) -> list[float]:
    """One threshold per fold: from the other folds' frames, or from all if ``pooled``."""
    counts = np.zeros((_THRESHOLD_FOLDS, 2, len(THRESHOLDS)), int)
    for shard, calls in shards.items():
        frames = _labelled_frames(frames_of[shard], calls)
        frames = frames[frames["error"] == ""]
        fold, voiced = calls["fold"].loc[frames["call"]].to_numpy(), frames["reference_hz"].notna().to_numpy(int)
        np.add.at(counts, (fold, voiced, threshold_bins(frames["confidence"].to_numpy())), 1)
    return [balance_threshold(counts.sum(0) - (0 if pooled else own)) for own in counts]


def _score_shard(frames: pd.DataFrame, calls: pd.DataFrame, thresholds: list[float], viterbi: bool) -> pd.DataFrame:
    reference, candidate, smoothed, confidence, own_decision = (
        frames[name].to_numpy() for name in ("reference_hz", "candidate_hz", "viterbi_hz", "confidence", "voiced")
    )
    numbers, starts = np.unique(frames["call"], return_index=True)
    scored, rows = calls.loc[numbers], []
    errors = frames["error"].iloc[starts].astype(str).tolist()
    for start, stop, fold, error in zip(starts, [*starts[1:], len(frames)], scored["fold"], errors, strict=False):
        part, threshold = slice(start, stop), thresholds[fold]
        # With no other group to fit a threshold on, the tracker's built-in decision stands.
        detected = own_decision[part] if np.isnan(threshold) else confidence[part].astype(float) >= threshold
        scores = np.array(
            [
                *pitch_scores(reference[part], candidate[part]),
                *voicing_scores(np.isfinite(reference[part]), detected),
                pitch_scores(reference[part], smoothed[part])[0] if viterbi else np.nan,
            ]
        )
        rows.append([*(scores * (not error)), threshold])
    table = pd.DataFrame(rows, columns=COLUMNS[4:], index=scored.index, dtype=float)
    return scored[COLUMNS[:3]].assign(error=errors).join(table)


def score_calls(
    index: pd.DataFrame, frames_of: Mapping[str, str], *, pooled: bool, viterbi: bool, seed: int
) -> pd.DataFrame:
    """A row of ``COLUMNS`` per labelled call; one on which the tracker failed scores 0 throughout.

    ``frames_of`` maps each shard of ``index`` to the file of its predicted frames.
    """
    labelled = labelled_folds(index, _THRESHOLD_FOLDS, seed)
    shards = {str(shard): calls.set_index("row") for shard, calls in labelled.groupby("shard")}
    thresholds = _fit_thresholds(frames_of, shards, pooled)
    parts = [
        _score_shard(_labelled_frames(frames_of[s], calls), calls, thresholds, viterbi) for s, calls in shards.items()
    ]
    return concat([pd.DataFrame(columns=COLUMNS), *parts])
