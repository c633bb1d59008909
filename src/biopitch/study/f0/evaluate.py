"""Score the trackers on one taxon, a shard at a time. What is fitted or chosen for a call comes from other groups."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from biopitch.io.output import concat
from biopitch.study.f0.metrics import (
    METRICS,
    THRESHOLDS,
    balance_threshold,
    pitch_scores,
    threshold_bins,
    voicing_scores,
)
from biopitch.study.f0.settings import Run, Scoring
from biopitch.study.groups import assign_folds

_CALL_COLUMNS = ["file", "selection", "group", "fold"]
_SCORE_COLUMNS = [*METRICS, "pitch_accuracy_viterbi"]
COLUMNS = [*_CALL_COLUMNS, "error", *_SCORE_COLUMNS, "threshold"]
RUN_COLUMNS = ["tracker", "run", "slowdown", "floor_hz"]
_FOLDS = 10  # so that a taxon of up to ten groups holds out one at a time

FrameFiles = Mapping[str, str]  # for each shard of a taxon's index, the file of a run's frames


def _labelled_frames(path: str, calls: pd.DataFrame) -> pd.DataFrame:
    columns = ["call", "reference_hz", "candidate_hz", "viterbi_hz", "confidence", "voiced", "error"]
    frames = pd.read_parquet(path, columns=columns)
    return frames[frames["call"].isin(calls.index)]


def _fit_thresholds(frame_files: FrameFiles, shards: Mapping[str, pd.DataFrame], pooled: bool) -> list[float]:
    """One threshold per fold: from the other folds' frames, or from all if ``pooled``."""
    counts = np.zeros((_FOLDS, 2, len(THRESHOLDS)), int)  # by fold, whether voiced, and confidence
    for shard, calls in shards.items():
        frames = _labelled_frames(frame_files[shard], calls)
        frames = frames[frames["error"] == ""]
        fold = calls["fold"].loc[frames["call"]].to_numpy()
        voiced = frames["reference_hz"].notna().to_numpy(int)
        np.add.at(counts, (fold, voiced, threshold_bins(frames["confidence"].to_numpy())), 1)
    return [balance_threshold(counts.sum(0) - (0 if pooled else own)) for own in counts]


def _score_shard(
    frames: pd.DataFrame, calls: pd.DataFrame, thresholds: list[float], how: Scoring, viterbi: bool
) -> pd.DataFrame:
    reference, candidate, smoothed, confidence, own_decision = (
        frames[name].to_numpy() for name in ("reference_hz", "candidate_hz", "viterbi_hz", "confidence", "voiced")
    )
    numbers, starts, lengths = np.unique(frames["call"], return_index=True, return_counts=True)
    scored = calls.loc[numbers, _CALL_COLUMNS].assign(error=frames["error"].iloc[starts].astype(str).tolist())
    scored["threshold"] = [thresholds[fold] for fold in scored["fold"]]
    rows = []
    for start, length, threshold in zip(starts, lengths, scored["threshold"], strict=True):
        call = slice(start, start + length)
        # With no other group to fit a threshold on, the tracker's built-in decision stands.
        detected = own_decision[call] if np.isnan(threshold) else confidence[call].astype(float) >= threshold
        pitch = pitch_scores(reference[call], candidate[call])
        voicing = voicing_scores(np.isfinite(reference[call]), detected)
        rows.append((*pitch, *voicing, pitch_scores(reference[call], smoothed[call])[0] if viterbi else np.nan))
    scores = pd.DataFrame(rows, columns=_SCORE_COLUMNS, index=scored.index, dtype=float)
    if how.paper_voicing:
        scores["specificity"] = scores["specificity"].fillna(1)
    scores[scored["error"] != ""] *= 0  # a score that is undefined stays so
    return scored.join(scores)


def score_run(index: pd.DataFrame, frame_files: FrameFiles, how: Scoring, *, viterbi: bool = False) -> pd.DataFrame:
    """A row of ``COLUMNS`` per labelled call; one on which the tracker failed scores 0 throughout."""
    labelled = index[index["status"] == "ok"]
    labelled = labelled.assign(fold=assign_folds(labelled["group"], _FOLDS, how.seed))
    shards = {str(shard): calls.set_index("row") for shard, calls in labelled.groupby("shard")}
    thresholds = _fit_thresholds(frame_files, shards, how.pooled)
    parts = [
        _score_shard(_labelled_frames(frame_files[shard], calls), calls, thresholds, how, viterbi)
        for shard, calls in shards.items()
    ]
    return concat([pd.DataFrame(columns=COLUMNS), *parts])


def choose_runs(scores: pd.DataFrame) -> pd.Series:
    """Which rows count, of one tracker's scores of every call in every ``run``.

    The calls of a ``fold`` count in the run that has the best mean pitch accuracy on the other folds.
    In a tie, or with no other fold, that is the run that comes first.
    """
    runs = scores["run"].unique()
    totals = scores.groupby(["fold", "run"])["pitch_accuracy"].sum().unstack("run")[runs]
    # Every run is scored on the same calls, so totals rank them as means would.
    elsewhere = (totals.sum() - totals).round(9)
    return scores["run"] == scores["fold"].map(elsewhere.idxmax(axis="columns"))


def score_taxon(
    index: pd.DataFrame, runs: Sequence[Run], frame_files: Mapping[str, FrameFiles], how: Scoring
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per call and tracker, from the run chosen for that call; and a row per run, with its accuracy on all."""
    chosen, summaries = [], []
    for tracker in dict.fromkeys(run.tracker for run in runs):
        scores = concat(
            score_run(index, frame_files[run.name], how, viterbi=tracker == "crepe-consp").assign(
                tracker=tracker, run=run.name, slowdown=run.slowdown or np.nan, floor_hz=run.floor_hz or np.nan
            )
            for run in runs
            if run.tracker == tracker
        )
        if scores.empty:
            continue
        counts = choose_runs(scores)
        chosen.append(scores[counts])
        by_run = scores.assign(counts=counts).groupby(RUN_COLUMNS, sort=False, dropna=False, as_index=False)
        summaries.append(by_run.agg(pitch_accuracy=("pitch_accuracy", "mean"), n_calls_chosen=("counts", "sum")))
    return (
        concat([pd.DataFrame(columns=[*COLUMNS, *RUN_COLUMNS]), *chosen]),
        concat([pd.DataFrame(columns=[*RUN_COLUMNS, "pitch_accuracy", "n_calls_chosen"]), *summaries]),
    )
