"""Settle, for a whole table, what only its recordings can tell: its units, its clock and how it counts channels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call

_SLACK = 1.02  # boxes are drawn a little past a spectrogram's edge
_AUDIBLE_HZ = 12_000  # calls that stay below this are not recorded with time expansion


class Facts(NamedTuple):
    """What settling needs to know of a recording."""

    rate: float  # true
    channels: int
    time_expansion: float
    duration_s: Callable[[], float]  # true; a compressed file has to be gone through

    @property
    def played_nyquist_hz(self) -> float:
        return self.rate / self.time_expansion / 2


FactsOf = Callable[[str], Facts | None]  # None for a recording that is missing or unreadable


def settle(annotation: Annotation, facts_of: FactsOf, options: TableOptions) -> Annotation:
    """The annotation in true seconds and hertz, with channels from 1. Its calls must name their recordings.

    Raises ``InputError`` if the table can be read in two ways.
    """
    known = [(call, facts) for call in annotation.calls if not call.problem and (facts := facts_of(call.file))]
    _require_hertz(annotation, known)
    annotation = _count_channels_from_one(annotation, known, options)
    if annotation.may_run_across_files:
        annotation = _rule_out_running_clock(annotation, facts_of)
    if annotation.time_expansions:  # ours, in the units that were true when it was written
        return replace(annotation, calls=[_restated(call, annotation, facts_of) for call in annotation.calls])
    expanded = [(call, facts) for call, facts in known if facts.time_expansion != 1]
    if not expanded:
        return annotation
    if (options.table_units or _units(annotation, expanded)) == "real":
        return _noting(annotation, annotation.calls, "real seconds and hertz, despite time expansion")
    calls = [_as_real(call, facts_of) for call in annotation.calls]
    return _noting(annotation, calls, "seconds and hertz of the time-expanded file as it plays")


def _noting(annotation: Annotation, calls: list[Call], clause: str) -> Annotation:
    return replace(annotation, calls=calls, reading=(*annotation.reading, clause))


def _top_hz(call: Call) -> float:
    """The highest frequency that a call states; NaN for none."""
    return float(np.fmax.reduce([call.box.low_hz, call.box.high_hz, *call.label_hz]))


def _last_s(call: Call) -> float:
    return float(np.fmax.reduce([call.box.end_s, *call.label_s[-1:]]))


def _require_hertz(annotation: Annotation, known: Sequence[tuple[Call, Facts]]) -> None:
    if not annotation.open_frequency_heading or not known:
        return
    if not any(1000 * _top_hz(call) > _SLACK * facts.rate / 2 for call, facts in known):
        raise InputError(
            f"{annotation.open_frequency_heading} names no unit, and its numbers suit both hertz and kilohertz;"
            " state which with --frequency-unit Hz or --frequency-unit kHz"
        )


def _count_channels_from_one(
    annotation: Annotation, known: Sequence[tuple[Call, Facts]], options: TableOptions
) -> Annotation:
    numbers = {number for call in annotation.calls for number in (call.box.channel, *call.channels)} - {None}
    if not numbers:
        return annotation
    first = options.first_channel
    if first is None:
        too_high_from_zero = any(call.box.channel == facts.channels for call, facts in known)
        if 0 in numbers and too_high_from_zero:
            raise InputError(
                "it names a channel 0, and also one that only exists if they count from 1;"
                " state the first channel's number with --first-channel 0 or --first-channel 1"
            )
        first = 0 if 0 in numbers or (annotation.first_channel == 0 and not too_high_from_zero) else 1
    if first == 1 and 0 not in numbers and all(facts.channels == 1 for _, facts in known):
        return annotation

    def renumbered(call: Call) -> Call:
        channel = None if call.box.channel is None else (call.box.channel + 1 - first) or None
        channels = tuple(filter(None, (number + 1 - first for number in call.channels)))
        return replace(call, box=replace(call.box, channel=channel), channels=channels)

    return _noting(annotation, list(map(renumbered, annotation.calls)), f"channels count from {first}")


def _rule_out_running_clock(annotation: Annotation, facts_of: FactsOf) -> Annotation:
    """Raven's clock runs on across a sequence of files, so each file's times then follow all of the earlier files."""
    spans: dict[str, tuple[float, float]] = {}
    for call in annotation.calls:
        if math.isfinite(call.box.duration_s):
            begin_s, end_s = spans.get(call.file, (math.inf, -math.inf))
            spans[call.file] = (min(begin_s, call.box.begin_s), max(end_s, call.box.end_s))
    files = sorted(spans, key=spans.__getitem__)
    if len(files) < 2:
        return annotation
    elapsed_s = 0.0
    for file in files:
        begin_s, end_s = spans[file]
        if begin_s * _SLACK < elapsed_s:
            return _noting(annotation, annotation.calls, "times count within each recording")
        facts = facts_of(file)
        played_s = facts.duration_s() * facts.time_expansion if facts else 0
        elapsed_s = max(elapsed_s + played_s, begin_s if facts else end_s)
    problem = (
        "its times may run on from one recording to the next; add File Offset (s) in Raven or,"
        ' if they count within each, give --column "offset=Begin Time (s)"'
    )
    calls = [
        call if call.file == files[0] else replace(call, problem=call.problem or problem) for call in annotation.calls
    ]
    return replace(annotation, calls=calls)


def _units(annotation: Annotation, expanded: Sequence[tuple[Call, Facts]]) -> str:
    """Whether a table is in real units, or was drawn on time-expanded files as they play, slow and low."""
    too_high = any(_top_hz(call) > _SLACK * facts.played_nyquist_hz for call, facts in expanded)
    too_late = any(_last_s(call) > _SLACK * facts.duration_s() + 1e-3 for call, facts in expanded)
    remedy = "state which with --table-units real or --table-units played"
    if too_high and too_late:
        raise InputError(f"its frequencies suit real units, but its times the time-expanded file as it plays; {remedy}")
    if too_high or too_late:
        return "real" if too_high else "played"
    tops_hz = [top for call, _ in expanded if (top := _top_hz(call)) > 0]
    if tops_hz and max(tops_hz) < _AUDIBLE_HZ:
        return "played"
    # As played, such boxes would hold calls above 120 kHz or so, which are rarer than low calls in real units.
    is_high = any(call.box.low_hz >= _AUDIBLE_HZ for call, _ in expanded)
    if annotation.usual_units is None or (annotation.usual_units == "played" and is_high):
        raise InputError(f"it could be in real units, or drawn on the time-expanded file as it plays; {remedy}")
    return annotation.usual_units


def _restated(call: Call, annotation: Annotation, facts_of: FactsOf) -> Call:
    facts = facts_of(call.file)
    return _scaled(call, facts.time_expansion / annotation.time_expansions.get(call.file, 1)) if facts else call


def _as_real(call: Call, facts_of: FactsOf) -> Call:
    facts = facts_of(call.file)
    return _scaled(call, facts.time_expansion) if facts else call


def _scaled(call: Call, speed: float) -> Call:
    """The call as it is when played ``speed`` times faster."""
    if speed == 1:
        return call
    box = call.box
    box = replace(box, begin_s=box.begin_s / speed, end_s=box.end_s / speed)
    box = replace(box, low_hz=box.low_hz * speed, high_hz=box.high_hz * speed)
    return replace(call, box=box, label_s=call.label_s / speed, label_hz=call.label_hz * speed)
