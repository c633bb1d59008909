"""How often, and by how much, the tracker is wrong in this batch, from the verdicts on a random sample."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.files import digest
from biopitch.lab.corrections.placing import Batch, Call
from biopitch.lab.corrections.records import MERGED, Correction, RecordingId, Sample, SampledCall, TrackedCall, or_nan

FAR_CENTS = 50  # half a semitone, the tolerance of pitch accuracy and of ``reliability``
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
    n_corrected: int
    n_rejected: int
    needed_correction: Interval | None  # share corrected or rejected
    n_compared: int  # calls with a median F0 both before and after review
    moved_far: Interval | None  # share of those whose median F0 moved by over FAR_CENTS
    mean_shift_cents: Interval | None  # mean size of the move; None also if none moved, as its limits are then unknown


@dataclass(frozen=True)
class Estimate:
    sample: Sample
    overall: Errors
    above_cut_off: Errors
    is_of_this_batch: bool  # False once a rerun has changed the calls that the sample was drawn from


class _Outcome(NamedTuple):
    reliability: float
    review: str
    shift_cents: float


def batch_digest(batch: Batch) -> str:
    table = batch.tracked.calls.loc[batch.reviewable_rows, ["begin_s", "end_s", "f0_median_hz"]]
    return digest(sorted(map(str, table.to_numpy().tolist())))


def draw_sample(batch: Batch, *, size: int, seed: int, cut_off: float) -> Sample:
    """The first ``size`` of the tracked calls in a seeded random order, so that a larger size extends a smaller."""
    if not batch.reviewable_rows:
        raise InputError("the batch has no calls to draw from")
    rows = np.random.default_rng(seed).permutation(batch.reviewable_rows)[:size].tolist()
    files = batch.tracked.calls["file"]
    calls = tuple(
        SampledCall(recording=batch.recording_id(files[row]), original=batch.tracked_call(row)) for row in rows
    )
    n_calls = len(batch.reviewable_rows)
    return Sample(
        seed=seed, cut_off=cut_off, n_calls=n_calls, batch=batch_digest(batch), tracker=batch.tracker, calls=calls
    )


def sampled_calls(batch: Batch, sample: Sample, calls: Iterable[Call]) -> list[Call | None]:
    """Each sampled call as it is now; None for one that is not among ``calls``, or that a rerun has changed."""
    files: dict[RecordingId, str | None] = dict.fromkeys(member.recording for member in sample.calls)
    for recording in files:
        with suppress(InputError):
            files[recording] = batch.find_recording(recording)
    sampled_files = set(files.values())
    by_original: dict[tuple[str | None, TrackedCall | None], Call] = {}
    for call in (call for call in calls if call.file in sampled_files):
        if call.correction:
            by_original.setdefault((call.file, call.correction.original), call)
        if call.row is not None:
            by_original[call.file, batch.tracked_call(call.row)] = call
    return [by_original.get((files[member.recording], member.original)) for member in sample.calls]


def _outcome(member: SampledCall, correction: Correction) -> _Outcome:
    speed_up = member.recording.time_expansion / correction.recording.time_expansion
    ratio = or_nan(correction.f0_median_hz) * speed_up / or_nan(member.original.f0_median_hz)
    shift_cents = abs(1200 * math.log2(ratio))
    review: str = correction.review
    if review == "rejected":
        shift_cents = math.nan
        if correction.reason == MERGED:
            review = "corrected"
    elif correction.original != member.original:
        # The verdict was on an earlier tracker's contour, so this one is judged against what came of that.
        is_voiced_alike = (correction.f0_median_hz is None) == (member.original.f0_median_hz is None)
        review = "corrected" if shift_cents > FAR_CENTS or not is_voiced_alike else "accepted"
    elif review == "accepted" and not math.isnan(shift_cents):
        shift_cents = 0.0  # rounding aside, it has not moved
    return _Outcome(or_nan(member.original.reliability), review, shift_cents)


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


def _errors(outcomes: Sequence[_Outcome], seed: int) -> Errors:
    reviews = [outcome.review for outcome in outcomes]
    shifts = [outcome.shift_cents for outcome in outcomes if not math.isnan(outcome.shift_cents)]
    return Errors(
        n_calls=len(outcomes),
        n_corrected=reviews.count("corrected"),
        n_rejected=reviews.count("rejected"),
        needed_correction=wilson_interval(len(reviews) - reviews.count("accepted"), len(reviews)),
        n_compared=len(shifts),
        moved_far=wilson_interval(sum(shift > FAR_CENTS for shift in shifts), len(shifts)),
        mean_shift_cents=_mean_interval(shifts, seed),
    )


def estimate_errors(batch: Batch, sample: Sample, calls: Iterable[Call]) -> Estimate:
    """Count the sample up to its first call without a verdict: skipping the hard ones would bias the rest."""
    outcomes = []
    for member, call in zip(sample.calls, sampled_calls(batch, sample, calls), strict=True):
        if call is None or call.correction is None:
            break
        outcomes.append(_outcome(member, call.correction))
    reliable = [outcome for outcome in outcomes if outcome.reliability > sample.cut_off]
    return Estimate(
        sample=sample,
        overall=_errors(outcomes, sample.seed),
        above_cut_off=_errors(reliable, sample.seed),
        is_of_this_batch=sample.batch == batch_digest(batch),
    )
