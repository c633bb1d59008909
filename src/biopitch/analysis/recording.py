"""From a recording to its calls. The command, the notebook, the editor and the studies all come through here."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from biopitch.analysis.call import measure_tracked
from biopitch.analysis.crosstalk import also_heard_on
from biopitch.analysis.finding.duplicates import across_channels
from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.finding.found import FoundCall
from biopitch.analysis.learning.detector import Detector
from biopitch.analysis.neighbours import Neighbours, reach_s
from biopitch.analysis.region import EVERYWHERE, Region
from biopitch.analysis.row import MeasuredCall
from biopitch.analysis.voices import split_by_voice
from biopitch.core.box import Band, Box
from biopitch.core.errors import InputError, describe, is_machine_failure
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.dsp.scales import ULTRASOUND
from biopitch.io.audio import Recording
from biopitch.io.calls import NO_BOX, Call, box_fault
from biopitch.trackers.base import Tracker
from biopitch.trackers.runner import Tracked, track

NO_CALLS = "no calls found"  # the reason of the one row that such a recording gets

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
    score: float = math.nan
    above_background_db: float = math.nan


@dataclass
class RecordingCalls:
    """Measures one recording's calls, and yields each as soon as it is known.

    A fault in one box gives a failed row. A failure of the machine is raised, since it says nothing of the box.
    """

    recording: Recording
    tracker: Tracker
    hints: Hints = field(default_factory=Hints)
    resolution_s: float | None = None
    channel: int | None = None  # the only one to search or measure, from 1; a table's own channel goes before it
    report: Callable[[float], None] = lambda share: None  # is told what share of the work is done
    detector: Detector | None = None  # finds only the calls that a user wants, and scores the boxes that are given
    slowdown_chosen: bool = field(default=False, init=False)
    warning: str = field(default="", init=False)  # about the search as a whole
    _sounds: dict[int, Sound] = field(default_factory=dict, init=False)

    def in_boxes(self, calls: Sequence[Call], rows: slice = slice(None)) -> Iterator[MeasuredCall]:
        """A row for each box, or for some of them, in the order given."""
        neighbours = Neighbours(call.box for call in calls if not self._fault(call.box))
        wanted = calls[rows]
        for done, call in enumerate(wanted):
            self.report(done / len(wanted))
            box, others = self._on_its_channel(call), neighbours.of(call.box)
            if (used := box.channel) != (stated := call.box.channel):  # as when the stated one is silent
                others = [replace(other, channel=used) if other.channel == stated else other for other in others]
            waiting = self._track(box, others=others)
            if self.detector and waiting.tracked:
                waiting = replace(waiting, score=self.detector.probability(self._sound(used), waiting.box))
            yield self._measure(waiting, others)

    def as_clip(self) -> Iterator[MeasuredCall]:
        """One row for the whole recording."""
        recording = self.recording
        if recording.n_samples < _FEWEST_SAMPLES:
            raise InputError(f"{recording.path.name}: too short: {recording.n_samples} samples")
        in_band = Box(0.0, recording.duration_s, self.hints.fmin or math.nan, self.hints.fmax or math.nan)
        channel = self.channel or recording.channel_for(in_band)
        return self.in_boxes([Call(Box(0.0, recording.duration_s), channels=(channel,))])

    def found(self, region: Region = EVERYWHERE) -> Iterator[MeasuredCall]:
        """A row for each call on any channel, numbered in order of time; or one row without a box if there is none.

        Only ``region`` is searched, and its rows are those that a search of the whole recording has there.
        """
        self._check_rate()
        channels = self._channels
        found = across_channels([self._found_on(channel, region) for channel in channels])
        tracked = self._track_found(found, region)
        wanted = ((waiting, others) for waiting, others in tracked if region.holding(waiting.box))
        number = 0
        for number, (waiting, others) in enumerate(wanted, start=1):
            yield self._measure(replace(waiting, box=replace(waiting.box, name=str(number))), others)
        if not number:
            yield MeasuredCall(replace(NO_BOX, channel=channels[0]), "unvoiced", NO_CALLS)

    @property
    def _channels(self) -> Sequence[int]:
        return [self.channel] if self.channel else range(1, self.recording.channels + 1)

    def _sound(self, channel: int | None) -> Sound:
        """The same object each time, so that the finder, the tracker and the measures share its front end."""
        channel = channel or 1
        if channel not in self._sounds:
            self._sounds[channel] = self.recording.sound(channel)
        return self._sounds[channel]

    def _check_rate(self) -> None:
        """A recording that cannot hold the calls sought must not count as one without calls."""
        nyquist_hz, fmin = self.recording.rate / 2, self.hints.fmin
        too_low = f"sample rate too low: it holds nothing above {nyquist_hz:g} Hz"
        if fmin and fmin >= nyquist_hz:
            raise InputError(f"{too_low}, and --fmin is {fmin:g} Hz")
        if fmin and fmin >= ULTRASOUND.high_hz:
            raise InputError(f"calls are not sought above {ULTRASOUND.high_hz:g} Hz, and --fmin is {fmin:g} Hz")
        lowest_hz, highest_hz = self.detector.centres_hz if self.detector else (0, 0)
        if lowest_hz >= nyquist_hz:
            raise InputError(f"{too_low}, and the calls that you marked lie at {lowest_hz:.0f} Hz or higher")
        if highest_hz >= nyquist_hz:
            self.warning = f"{too_low}, where some of the calls that you marked lie, so calls may be missed"

    def _found_on(self, channel: int, region: Region) -> Iterator[FoundCall]:
        sound, band = self._sound(channel), Band.between(self.hints.fmin, self.hints.fmax)
        find = self.detector.find if self.detector else find_calls
        for call in find(sound, band, region.spans):
            yield replace(call, box=replace(call.box, channel=channel))

    def _track_found(self, found: Iterator[FoundCall], region: Region) -> Iterator[tuple[_TrackedBox, list[Box]]]:
        """Each final box in order of time, with its neighbours.

        A box waits until splitting can no longer change the boxes around it. It is then measured among the same
        neighbours as it would be if the found boxes came back in a table.
        """
        neighbours = Neighbours()
        waiting: list[_TrackedBox] = []
        for call in found:
            self.report(region.share_before(call.box.begin_s, self.recording.duration_s))
            box = self._as_raven_keeps(call.box)
            while waiting and waiting[0].box.end_s + reach_s(waiting[0].box) < box.begin_s:
                part = waiting.pop(0)
                yield part, neighbours.of(part.box)
            if not region.touches(box):
                neighbours.add(box)
                continue
            for part in self._one_box_per_animal(self._track(box), call):
                neighbours.add(part.box)
                bisect.insort(waiting, part, key=lambda part: (part.box.begin_s, part.box.low_hz))
        for part in waiting:
            yield part, neighbours.of(part.box)

    def _one_box_per_animal(self, whole: _TrackedBox, call: FoundCall) -> Iterator[_TrackedBox]:
        """Split a found box in which two animals call at once. Each part keeps the voice that was found there."""
        parts = split_by_voice(whole.box, whole.tracked.voices) if whole.tracked else []
        if not parts:
            yield replace(whole, score=call.score, above_background_db=call.above_background_db)
        for box, voice in parts:
            quieter_db = max(voice.level_db for _, voice in parts) - voice.level_db
            others = [other for _, other in parts if other is not voice]
            part = self._track(self._as_raven_keeps(box), known_voices=[voice, *others])
            yield replace(part, score=call.score, above_background_db=call.above_background_db - quieter_db)

    def _as_raven_keeps(self, box: Box) -> Box:
        """Round a found box in the units of the file as it plays, which are those of an exported table."""
        factor, rate = self.recording.time_expansion, self.recording.rate
        ticks_per_s = 10**_TIME_DECIMALS * factor
        shortest = math.ceil(_FEWEST_SAMPLES / rate * ticks_per_s)
        last = math.floor(self.recording.duration_s * ticks_per_s)
        begin = max(0, min(round(box.begin_s * ticks_per_s), last - shortest))
        end = min(last, max(round(box.end_s * ticks_per_s), begin + shortest))
        begin_s, end_s = (ticks / 10**_TIME_DECIMALS / factor for ticks in (begin, end))

        steps_per_hz = 10**_FREQUENCY_DECIMALS / factor
        low = max(0, math.floor(box.low_hz * steps_per_hz))
        high = min(math.ceil(box.high_hz * steps_per_hz), math.floor(rate / 2 * steps_per_hz))
        low_hz, high_hz = (steps / 10**_FREQUENCY_DECIMALS * factor for steps in (low, high))
        return Box(begin_s, end_s, low_hz, high_hz, box.channel)

    def _fault(self, box: Box) -> str:
        return box_fault(box, self.recording.duration_s, self.recording.rate)

    def _on_its_channel(self, call: Call) -> Box:
        """The box of a table, with its channel settled; as it is, if the recording lacks the one that it names."""
        among = call.channels or ((self.channel,) if self.channel and not call.box.channel else ())
        if self._fault(call.box):
            return call.box
        try:
            return replace(call.box, channel=self.recording.channel_for(call.box, among))
        except InputError:
            return replace(call.box, channel=max([call.box.channel or 1, *among]))

    def _track(self, box: Box, *, known_voices: Sequence[Voice] = (), others: Sequence[Box] = ()) -> _TrackedBox:
        try:
            if fault := self._fault(box) or self.recording.damage_in(box):
                return _TrackedBox(box, None, fault)
            sound = self._sound(box.channel)
            tracked = track(self.tracker, sound, box, self.hints, known_voices=known_voices, neighbours=others)
        except Exception as error:
            return _TrackedBox(box, None, _reason_for(error))
        self.slowdown_chosen |= tracked.slowdown_chosen
        return _TrackedBox(box, tracked)

    def _measure(self, waiting: _TrackedBox, others: list[Box]) -> MeasuredCall:
        box, tracked = waiting.box, waiting.tracked
        call = MeasuredCall(box, "failed", waiting.problem)
        try:
            if tracked:
                sound = self._sound(box.channel)
                call = measure_tracked(
                    sound, box, tracked, others=others, hints=self.hints, resolution_s=self.resolution_s
                )
                sounds = {channel: self._sound(channel) for channel in (*self._channels, box.channel or 1)}
                call = replace(call, also_on=also_heard_on(sounds, box, call.measures.f0_median_hz))
        except Exception as error:
            call = MeasuredCall(box, "failed", _reason_for(error))
        return replace(call, score=round(waiting.score, 3), above_background_db=round(waiting.above_background_db, 1))


def _reason_for(error: Exception) -> str:
    if is_machine_failure(error):
        raise error
    return describe(error)
