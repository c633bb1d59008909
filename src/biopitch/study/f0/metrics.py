"""Scores of one call, from mir_eval, and the voicing threshold. A score that is undefined is NaN."""

import warnings

import numpy as np
from mir_eval import melody
from scipy.special import expit

from biopitch.core.arrays import Bools, Floats

METRICS = ["pitch_accuracy", "chroma_accuracy", "recall", "specificity", "vocalisation_recall"]
# Thresholds are chosen among these. They crowd towards 0 and 1, where some trackers' confidences do.
THRESHOLDS = np.concatenate([[0], expit(np.linspace(-20, 16, 7201)), [1]])


def pitch_scores(reference_hz: Floats, estimate_hz: Floats) -> tuple[float, float]:
    """Raw pitch and chroma accuracy at 50 cents. A missing estimate is a miss."""
    voiced = np.isfinite(reference_hz)
    if not voiced.any():
        return np.nan, np.nan
    usable = np.isfinite(estimate_hz) & (estimate_hz > 0)
    # mir_eval takes 0 cents for "no pitch", so the base lies far below any F0.
    reference, estimate = (
        melody.hz2cents(np.where(known, hz, 0).astype(float), base_frequency=1e-3)
        for known, hz in ((voiced, reference_hz), (usable, estimate_hz))
    )
    with warnings.catch_warnings(action="ignore"):
        arguments = (voiced * 1.0, reference, usable * 1.0, estimate)
        return melody.raw_pitch_accuracy(*arguments), melody.raw_chroma_accuracy(*arguments)


def voicing_scores(voiced: Bools, detected: Bools) -> tuple[float, float, float]:
    """Recall, specificity, and whether a third of the call or more was detected."""
    truth, guess = voiced * 1.0, detected * 1.0
    recall = melody.voicing_recall(truth, guess) if voiced.any() else np.nan
    specificity = np.nan if voiced.all() else 1 - melody.voicing_false_alarm(truth, guess)
    return recall, specificity, float(recall >= 1 / 3) if voiced.any() else np.nan


def threshold_bins(confidence: Floats) -> np.ndarray:
    """For each frame, the position in ``THRESHOLDS`` of the highest that it reaches."""
    return np.searchsorted(THRESHOLDS, confidence, side="right") - 1


def balance_threshold(counts: np.ndarray) -> float:
    """The threshold at which recall comes closest to specificity.

    ``counts`` holds unvoiced, then voiced, frames by ``threshold_bins``. NaN if either kind is absent.
    """
    if not counts.sum(1).all():
        return np.nan
    false_alarm, recall = counts[:, ::-1].cumsum(1)[:, ::-1] / counts.sum(1, keepdims=True)
    # Of equally balanced thresholds, take the middle of those that separate best.
    imbalance = np.abs(recall - (1 - false_alarm)) - 1e-9 * (recall - false_alarm)
    best = np.flatnonzero(imbalance[1:] == imbalance[1:].min()) + 1
    return float(THRESHOLDS[best[len(best) // 2]])
