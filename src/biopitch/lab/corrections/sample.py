"""The random sample behind the error estimate: draw it, and find what review made of each of its calls."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.files import digest
from biopitch.lab.corrections.matching import joint_share
from biopitch.lab.corrections.migration import from_version_1
from biopitch.lab.corrections.placing import Batch, Call, Placed
from biopitch.lab.corrections.records import (
    MERGED,
    Correction,
    RecordingId,
    Sample,
    SampledCall,
    TrackedCall,
    Verdict,
    or_nan,
)

FAR_CENTS = 50  # half a semitone, the tolerance of pitch accuracy and of ``reliability``
_SAME_CUT = 0.8  # share of their joint time, for a later finder to have made the reviewer's split or merge


class Outcome(NamedTuple):
    reliability: float
    review: Verdict | Literal["recut"]
    shift_cents: float


def batch_digest(batch: Batch) -> str:
    columns = ["begin_s", "end_s", "f0_median_hz"]
    calls = (batch.tracked.whole or batch.tracked).source.table(["status", *columns])
    reviewable = calls.loc[(calls["end_s"] > calls["begin_s"]) & (calls["status"] != "failed"), columns]
    return digest(sorted(str(row.tolist()) for row in reviewable.to_numpy()))


def draw_sample(batch: Batch, calls: Iterable[Call], *, size: int, seed: int, cut_off: float) -> Sample:
    """The first ``size`` of the tracked calls in a seeded random order, so that a larger size extends a smaller."""
    # A row that is a piece of a reviewed call is not among ``calls``, and could never be given a verdict.
    by_row = {call.row: call for call in calls if call.row is not None}
    rows = [row for row in batch.reviewable_rows if row in by_row]
    if not rows:
        raise InputError("the batch has no calls to draw from")
    members = tuple(
        SampledCall(
            recording=batch.recording_id(by_row[row].file),
            original=batch.tracked_call(row),
            call=correction.call if (correction := by_row[row].correction) else None,
        )
        for row in np.random.default_rng(seed).permutation(rows)[:size].tolist()
    )
    return Sample(
        seed=seed, cut_off=cut_off, n_calls=len(rows), batch=batch_digest(batch), tracker=batch.tracker, calls=members
    )


def _identity(call: TrackedCall, recording: RecordingId) -> tuple[object, ...]:
    """What tells a tracked call from the others of its recording, under any time expansion."""
    as_played = call.sped_up(1 / recording.time_expansion)
    numbers = (as_played.box.begin_s, as_played.box.end_s, or_nan(as_played.f0_median_hz))
    return (call.selection, call.reliability, *(f"{number:.9g}" for number in numbers))


class _Verdicts:
    """One recording's corrections, as the sample looks them up. They count even if a rerun leaves them no row."""

    def __init__(self, batch: Batch, corrections: Sequence[Correction], placed: Placed | None) -> None:
        corrections = from_version_1(corrections)
        self._by_call = {each.call: each for each in corrections}
        self._by_tracked = {
            _identity(tracked, each.recording): each
            for each in corrections
            for tracked in (None if each.split_from else each.original, each.replaces)
            if tracked
        }
        self._by_row = {
            batch.tracked_call(call.row): call for call in (placed.calls if placed else []) if call.row is not None
        }
        self._placed = {call.correction.call: call for call in (placed.calls if placed else []) if call.correction}
        # Each call with a part that stands apart, or with a call from elsewhere merged into it.
        self._recut = {each.split_from for each in corrections if each.split_from and not each.merged_into}
        for merged in corrections:
            holder = merged.merged_into and self._by_call.get(merged.merged_into.call)
            if holder and holder.first_part != merged.first_part:
                self._recut |= {holder.first_part, merged.first_part}

    def correction(self, member: SampledCall) -> Correction | None:
        in_its_row = self._by_row.get(member.original)
        return (
            (in_its_row and in_its_row.correction)
            or self._by_tracked.get(_identity(member.original, member.recording))
            or self._by_call.get(member.call or "")
        )

    def call(self, member: SampledCall) -> Call | None:
        correction = self.correction(member)
        return self._placed.get(correction.call) if correction else self._by_row.get(member.original)

    def outcome(self, member: SampledCall) -> Outcome | None:
        correction, reliability = self.correction(member), or_nan(member.original.reliability)
        if correction is None:
            return None
        original = correction.original and _identity(correction.original, correction.recording)
        is_of_this_contour = original == _identity(member.original, member.recording)
        if correction.reason == MERGED or (is_of_this_contour and correction.first_part in self._recut):
            return Outcome(reliability, "recut", math.nan)
        if correction.review == "rejected":
            return Outcome(reliability, "rejected", math.nan)

        speed_up = member.recording.time_expansion / correction.recording.time_expansion
        ratio = or_nan(correction.f0_median_hz) * speed_up / or_nan(member.original.f0_median_hz)
        shift_cents = abs(1200 * math.log2(ratio))
        if is_of_this_contour:
            has_not_moved = correction.review == "accepted" and not math.isnan(shift_cents)  # rounding aside
            return Outcome(reliability, correction.review, 0.0 if has_not_moved else shift_cents)

        # The verdict was on an earlier run's call, so this one is judged against what came of that.
        is_cut_alike = joint_share(correction.box.load(speed_up), member.original.box.load()) >= _SAME_CUT
        if correction.first_part in self._recut and not is_cut_alike:
            return Outcome(reliability, "recut", math.nan)
        is_voiced_alike = (correction.f0_median_hz is None) == (member.original.f0_median_hz is None)
        is_right = is_voiced_alike and not shift_cents > FAR_CENTS
        return Outcome(reliability, "accepted" if is_right else "corrected", shift_cents)


def _verdicts(
    batch: Batch, sample: Sample, corrections: Iterable[Correction], placed: Mapping[str, Placed]
) -> list[_Verdicts]:
    """For each call of the sample, those of its recording."""

    @cache
    def name(recording: RecordingId) -> tuple[str, str]:
        with suppress(InputError):
            return batch.find_recording(recording), recording.fingerprint
        return "", recording.fingerprint  # it has left the batch, but the verdicts on it were given

    by_name: dict[tuple[str, str], list[Correction]] = {name(member.recording): [] for member in sample.calls}
    for correction in corrections:
        by_name.get(name(correction.recording), []).append(correction)
    verdicts = {key: _Verdicts(batch, own, placed.get(key[0])) for key, own in by_name.items()}
    return [verdicts[name(member.recording)] for member in sample.calls]


def sampled_calls(
    batch: Batch, sample: Sample, corrections: Iterable[Correction], placed: Mapping[str, Placed]
) -> list[Call | None]:
    """Each sampled call as it is now; None for one that a rerun has changed before it had a verdict."""
    verdicts = _verdicts(batch, sample, corrections, placed)
    return [own.call(member) for member, own in zip(sample.calls, verdicts, strict=True)]


def sample_outcomes(
    batch: Batch, sample: Sample, corrections: Iterable[Correction], placed: Mapping[str, Placed]
) -> list[Outcome]:
    """Of the sampled calls that have a verdict."""
    verdicts = _verdicts(batch, sample, corrections, placed)
    judged = (own.outcome(member) for member, own in zip(sample.calls, verdicts, strict=True))
    return [outcome for outcome in judged if outcome]
