"""The calls of one recording: their boxes, from a table or the finder, and a row for each."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from biopitch.analysis.call import measure_tracked
from biopitch.analysis.finding.finder import FoundCall, Likeness, find_calls
from biopitch.analysis.finding.voices import SAME_SHARE, share_alike, split_by_voice
from biopitch.analysis.neighbours import Neighbours, reach_s
from biopitch.analysis.row import MeasuredCall
from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe, is_machine_failure
from biopitch.io.audio import Recording
from biopitch.io.calls import NO_BOX, Call, box_fault
from biopitch.results.run_record import TrackSettings
from biopitch.trackers.base import Tracker
from biopitch.trackers.runner import Tracked, track

# Raven saves at least these decimals, so a found box that is rounded to them comes back from it unchanged.
_TIME_DECIMALS = 4
_FREQUENCY_DECIMALS = 1
_FEWEST_SAMPLES = 17  # one more than a table's box needs, to be safe from rounding


@dataclass(frozen=True)
class _TrackedBox:
    """A box that waits to be measured."""

    box: Box
    tracked: Tracked | None
    problem: str = ""
    above_background_db: float = math.nan


class RecordingCalls:
    """Measures one recording's calls, and yields each as soon as it is known.

    A fault in one box gives a failed row. A failure of the machine is raised, since it says nothing of the box.
    """

    def __init__(
        self, recording: Recording, tracker: Tracker, settings: TrackSettings, report: Callable[[float], None]
    ) -> None:
        """``report`` hears what share of the boxes is done."""
        self._recording = recording
        self._tracker = tracker
        self._settings = settings
        self._report = report
        self.slowdown_chosen = False
        self.warning = ""  # about the search as a whole

    def in_boxes(self, calls: Sequence[Call]) -> Iterator[MeasuredCall]:
        """A row for each box, in the order given."""
        neighbours = Neighbours(call.box for call in calls if not self._fault(call.box))
        for done, call in enumerate(calls):
            self._report(done / len(calls))
            waiting = self._track(call.box, call.channels)
            others = neighbours.of(call.box)
            if (used := waiting.box.channel) != (stated := call.box.channel):  # as when the stated one is silent
                others = [replace(other, channel=used) if other.channel == stated else other for other in others]
            yield self._measure(waiting, others)

    def as_clip(self) -> Iterator[MeasuredCall]:
        """One row for the whole recording."""
        if self._recording.n_samples < _FEWEST_SAMPLES:
            raise InputError(f"{self._recording.path.name}: too short: {self._recording.n_samples} samples")
        return self.in_boxes([Call(Box(0.0, self._recording.duration_s, channel=self._main_channel()))])

    def found(self, like: Likeness | None) -> Iterator[MeasuredCall]:
        """A row for each call that is found, numbered in order of time; or one row without a box if there is none."""
        self._check_rate(like)
        channel = self._main_channel()
        sound = self._recording.sound(channel)
        found = find_calls(sound, fmin=self._settings.fmin, fmax=self._settings.fmax, like=like)
        if not found:
            yield MeasuredCall(replace(NO_BOX, channel=channel), "unvoiced", "no calls found")
        for number, (waiting, others) in enumerate(self._track_found(found, channel), start=1):
            yield self._measure(replace(waiting, box=replace(waiting.box, name=str(number))), others)

    def _check_rate(self, like: Likeness | None) -> None:
        """A recording that cannot hold the calls sought must not count as one without calls."""
        nyquist_hz, fmin = self._recording.rate / 2, self._settings.fmin
        too_low = f"sample rate too low: it holds nothing above {nyquist_hz:g} Hz"
        if fmin and fmin >= nyquist_hz:
            raise InputError(f"{too_low}, and --fmin is {fmin:g} Hz")
        if like and min(like.centre_hz) >= nyquist_hz:
            raise InputError(f"{too_low}, and the examples of --like lie at {min(like.centre_hz):.0f} Hz or higher")
        if like and max(like.centre_hz) >= nyquist_hz:
            self.warning = f"{too_low}, where some examples of --like lie, so calls may be missed"

    def _main_channel(self) -> int:
        low_hz, high_hz = self._settings.fmin or math.nan, self._settings.fmax or math.nan
        return self._recording.channel_for(Box(0.0, self._recording.duration_s, low_hz, high_hz))

    def _track_found(self, found: list[FoundCall], channel: int) -> Iterator[tuple[_TrackedBox, list[Box]]]:
        """Each final box in order of time, with its neighbours.

        A box waits until splitting can no longer change the boxes around it. It is then measured among the same
        neighbours as it would be if the found boxes came back in a table.
        """
        neighbours = Neighbours()
        waiting: list[_TrackedBox] = []
        for done, call in enumerate(sorted(found, key=lambda call: call.box.begin_s)):
            self._report(done / len(found))
            box = self._as_raven_keeps(call.box, channel)
            while waiting and waiting[0].box.end_s + reach_s(waiting[0].box) < box.begin_s:
                part = waiting.pop(0)
                yield part, neighbours.of(part.box)
            whole = replace(self._track(box), above_background_db=round(call.above_background_db, 1))
            for part in self._one_box_per_voice(whole, channel):
                neighbours.add(part.box)
                bisect.insort(waiting, part, key=lambda part: (part.box.begin_s, part.box.low_hz))
        for part in waiting:
            yield part, neighbours.of(part.box)

    def _one_box_per_voice(self, whole: _TrackedBox, channel: int) -> list[_TrackedBox]:
        """Split a found box in which two animals call at once. Each part is tracked as a table's box would be."""
        if whole.tracked is None or not whole.tracked.others:
            return [whole]
        parts = split_by_voice(whole.box, [whole.tracked.voice, *whole.tracked.others])
        if len(parts) < 2:
            return [whole]
        split = [self._track(self._as_raven_keeps(part, channel)) for part in parts]
        voices = [part.tracked.voice for part in split if part.tracked and part.tracked.voice.contour.voiced.any()]
        is_repeat = (share_alike(one.contour, other.contour) > SAME_SHARE for one, other in permutations(voices, 2))
        if len(voices) < len(split) or any(is_repeat):  # the new boxes did not each pick a voice of their own
            return [whole]
        loudest_db = max(voice.level_db for voice in voices)
        return [
            replace(part, above_background_db=round(whole.above_background_db + voice.level_db - loudest_db, 1))
            for part, voice in zip(split, voices, strict=True)
        ]

    def _as_raven_keeps(self, box: Box, channel: int) -> Box:
        """Round a found box in the units of the file as it plays, which are those of an exported table."""
        factor, rate = self._recording.time_expansion, self._recording.rate
        ticks_per_s = 10**_TIME_DECIMALS * factor
        shortest = math.ceil(_FEWEST_SAMPLES / rate * ticks_per_s)
        last = math.floor(self._recording.duration_s * ticks_per_s)
        begin = max(0, min(round(box.begin_s * ticks_per_s), last - shortest))
        end = min(last, max(round(box.end_s * ticks_per_s), begin + shortest))
        begin_s, end_s = (ticks / 10**_TIME_DECIMALS / factor for ticks in (begin, end))

        steps_per_hz = 10**_FREQUENCY_DECIMALS / factor
        low = max(0, math.floor(box.low_hz * steps_per_hz))
        high = min(math.ceil(box.high_hz * steps_per_hz), math.floor(rate / 2 * steps_per_hz))
        low_hz, high_hz = (steps / 10**_FREQUENCY_DECIMALS * factor for steps in (low, high))
        return Box(begin_s, end_s, low_hz, high_hz, channel)

    def _fault(self, box: Box) -> str:
        return box_fault(box, self._recording.duration_s, self._recording.rate)

    def _track(self, box: Box, channels: Sequence[int] = ()) -> _TrackedBox:
        if fault := self._fault(box):
            return _TrackedBox(box, None, fault)
        try:
            box = replace(box, channel=self._recording.channel_for(box, channels))
            tracked = track(self._tracker, self._recording.sound(box.channel or 1), box, self._settings.hints)
        except Exception as error:
            return _TrackedBox(box, None, _reason_for(error))
        self.slowdown_chosen |= tracked.slowdown_chosen
        return _TrackedBox(box, tracked)

    def _measure(self, waiting: _TrackedBox, others: list[Box]) -> MeasuredCall:
        box, settings = waiting.box, self._settings
        if waiting.tracked is None:
            return MeasuredCall(box, "failed", waiting.problem)
        try:
            sound = self._recording.sound(box.channel or 1)
            call = measure_tracked(
                sound, box, waiting.tracked, others=others, hints=settings.hints, resolution_s=settings.resolution_s
            )
        except Exception as error:
            return MeasuredCall(box, "failed", _reason_for(error))
        return replace(call, above_background_db=waiting.above_background_db)


def _reason_for(error: Exception) -> str:
    if is_machine_failure(error):
        raise error
    return describe(error)
