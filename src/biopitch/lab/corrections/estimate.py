"""How often, and by how much, the tracker is wrong in this batch, from the verdicts on a random sample."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biopitch.lab.corrections.placing import Batch, Placed
from biopitch.lab.corrections.records import (
    Correction,
    Sample,
)
from biopitch.lab.corrections.sample import FAR_CENTS, Outcome, batch_digest, sample_outcomes

_Z_95 = 1.959964
_RESAMPLES = 2000


class Interval(NamedTuple):
    """An estimate, and its 95% limits."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Errors:
    """What the verdicts say of one group of calls. A figure that no call bears on is None."""

    n_calls: int
    n_corrected: int  # in contour or box
    n_recut: int  # split, or merged with another
    n_rejected: int
    needed_correction: Interval | None  # share that was not accepted
    n_compared: int  # calls with a median F0 before and after review, and neither split nor merged
    moved_far: Interval | None  # share of those whose median F0 moved by over FAR_CENTS
    mean_shift_cents: Interval | None  # mean size of the move; None also if none moved, as its limits are then unknown


@dataclass(frozen=True)
class Estimate:
    """There are figures only once every call has a verdict: stopping early, or skipping hard calls, would bias them."""

    sample: Sample
    n_reviewed: int
    overall: Errors | None
    above_cut_off: Errors | None
    is_of_this_batch: bool  # False once a rerun has changed the calls that the sample was drawn from


def wilson_interval(count: int, total: int) -> Interval | None:
    """A share with Wilson's score interval, which stays sound near 0 and for few calls."""
    if not total:
        return None
    centre = (count + _Z_95**2 / 2) / (total + _Z_95**2)
    reach = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    return Interval(count / total, max(0.0, centre - reach), min(1.0, centre + reach))


def _mean_interval(values: Sequence[float], seed: int) -> Interval | None:
    """A mean with its percentile bootstrap interval."""
    if not any(values):
        return None
    random = np.random.default_rng(seed)
    array = np.array(values)
    means = [random.choice(array, len(array)).mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5])
    return Interval(float(array.mean()), float(low), float(high))


def _errors(outcomes: Sequence[Outcome], seed: int) -> Errors:
    reviews = [outcome.review for outcome in outcomes]
    shifts = [outcome.shift_cents for outcome in outcomes if not math.isnan(outcome.shift_cents)]
    return Errors(
        n_calls=len(outcomes),
        n_corrected=reviews.count("corrected"),
        n_recut=reviews.count("recut"),
        n_rejected=reviews.count("rejected"),
        needed_correction=wilson_interval(len(reviews) - reviews.count("accepted"), len(reviews)),
        n_compared=len(shifts),
        moved_far=wilson_interval(sum(shift > FAR_CENTS for shift in shifts), len(shifts)),
        mean_shift_cents=_mean_interval(shifts, seed),
    )


def estimate_errors(
    batch: Batch, sample: Sample, corrections: Iterable[Correction], placed: Mapping[str, Placed]
) -> Estimate:
    """``corrections`` are all that are stored, and ``placed`` has the calls of each recording that has any."""
    outcomes = sample_outcomes(batch, sample, corrections, placed)
    is_finished = len(outcomes) == len(sample.calls)
    reliable = [outcome for outcome in outcomes if outcome.reliability > sample.cut_off]
    return Estimate(
        sample=sample,
        n_reviewed=len(outcomes),
        overall=_errors(outcomes, sample.seed) if is_finished else None,
        above_cut_off=_errors(reliable, sample.seed) if is_finished else None,
        is_of_this_batch=sample.batch == batch_digest(batch),
    )
