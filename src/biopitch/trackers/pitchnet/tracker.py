"""The ``biopitch`` tracker: the voices in a sound of any length and pitch, with no settings."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import peak_of
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.dsp.blocks import Block, split_blocks
from biopitch.dsp.resample import resample
from biopitch.trackers.pitchnet.framing import Frames, frames_of
from biopitch.trackers.pitchnet.grouping import Edges, group_voices, ranked, stack_below
from biopitch.trackers.pitchnet.listening import Excerpt, Heard, Listener
from biopitch.trackers.pitchnet.notes import Note
from biopitch.trackers.pitchnet.reliability import reliability
from biopitch.trackers.pitchnet.salience import Band
from biopitch.trackers.pitchnet.settings import SETTINGS, Settings
from biopitch.trackers.pitchnet.survey import STANDARD_RATE

LOWEST_HZ = 9.0
VOICING_THRESHOLD = SETTINGS.voiced

_BLOCK = 2**21  # samples in memory at once
_CONTEXT_CYCLES = 700  # of the lowest F0, on each side of a block: enough to measure the background
_LONGEST_CONTEXT = 2**19
_BELOW_THE_BOX = 3.2  # a box that misses the fundamental begins at the second or third harmonic
_SILENCE = 1e-6  # of the peak nearby: all that resampling leaves in digital silence
_MOST_VOICES = 3  # in one block; a longer stretch is no single call, and gets only its main voice


class Hearing(NamedTuple):
    """One voice before it is judged."""

    frames: Frames
    rivals: list[Note]  # the other voices' notes


def search_limits(hints: Hints, box: Box | None, rate: float, settings: Settings = SETTINGS) -> Hints:
    """The hints, with ``fmin`` and ``fmax`` narrowed to a box's band."""
    if box is None:
        return hints
    low = max(hints.fmin or 0, box.low_hz / settings.box_slack if box.low_hz > 0 else 0)
    high = min(hints.fmax or math.inf, box.high_hz * settings.box_slack if box.high_hz > 0 else math.inf)
    if low >= high:
        raise InputError("the selection lies outside --fmin and --fmax")
    return replace(hints, fmin=low if low > 0 else None, fmax=high if high < rate / 2 else None)


class _Standardised:
    """A sound at 48 kHz times a power of two, so that a call meets the same scales whatever recorded it.

    From here inwards, times count samples at this rate, and frequencies are in cycles per sample.
    """

    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self.rate = STANDARD_RATE * 2.0 ** math.ceil(math.log2(sound.rate / STANDARD_RATE) - 1e-9)
        self._ratio = self.rate / sound.rate
        self.n_samples = math.floor(sound.n_samples * self._ratio)

    def span(self, box: Box | None) -> tuple[int, int]:
        if box is None:
            return 0, self.n_samples
        start = min(max(0, round(box.begin_s * self.rate)), self.n_samples - 1)
        return start, min(max(start + 1, round(box.end_s * self.rate)), self.n_samples)

    def band(self, limits: Hints) -> Band:
        nyquist = self._sound.rate / 2
        low, high = max(limits.fmin or 0, LOWEST_HZ), min(limits.fmax or math.inf, nyquist)
        if low >= high:
            raise InputError(f"no frequencies lie between {low:g} and {high:g} Hz at {self._sound.rate:g} Hz")
        return Band(low / self.rate, high / self.rate)

    def excerpt(self, block: Block) -> Excerpt:
        last = self._sound.n_samples
        start, stop = round(block.read_start / self._ratio), math.ceil(block.read_stop / self._ratio)
        recorded = self._sound.read(min(start, last - 1), min(stop, last))
        recorded = recorded - recorded.mean()
        peak = peak_of(recorded)
        length = block.read_stop - block.read_start
        samples = resample((recorded / peak).astype("f4"), self._sound.rate, self.rate)[:length]
        inside = (block.start - block.read_start, block.stop - block.read_start)
        return Excerpt(np.pad(samples, (0, length - len(samples))), inside, block.read_start, self.rate, peak)


def _in_whole_sound(note: Note, excerpt: Excerpt) -> Note:
    power, overtone_power = (array.astype(float) * excerpt.peak**2 for array in (note.power, note.overtone_power))
    return note._replace(sample=note.sample + excerpt.offset, power=power, overtone_power=overtone_power)


def _listen(sound: _Standardised, span: tuple[int, int], search: Band, settings: Settings, one_call: bool) -> Heard:
    length = span[1] - span[0]
    context = min(max(length // 2, round(_CONTEXT_CYCLES / search.low)), 8 * length, _LONGEST_CONTEXT)
    lowest_view = search.low / _BELOW_THE_BOX / settings.box_slack
    heard = Heard([], [])
    for block in split_blocks(*span, _BLOCK, margin=context, total=sound.n_samples):
        excerpt = sound.excerpt(block)
        if np.ptp(excerpt.samples[slice(*excerpt.span)]) > _SILENCE:
            found = Listener(excerpt, search, lowest_view, settings).listen(one_call=one_call)
            heard.notes.extend(_in_whole_sound(note, excerpt) for note in found.notes)
            heard.guesses.extend(_in_whole_sound(note, excerpt) for note in found.guesses)
    return heard


def hear(recorded: Sound, box: Box | None, hints: Hints, settings: Settings = SETTINGS) -> list[Hearing]:
    sound = _Standardised(recorded)
    span, search = sound.span(box), sound.band(search_limits(hints, box, recorded.rate, settings))
    heard = _listen(sound, span, search, settings, one_call=box is not None)
    in_span = [note for note in heard.notes if note.sample[0] < span[1] and note.sample[-1] >= span[0]]

    edges = Edges(*span, sound.n_samples) if box else None
    drawn = None
    if box and box.high_hz > 0:
        drawn = Band(np.nan_to_num(box.low_hz) / sound.rate, box.high_hz / sound.rate)
    notes = ranked(in_span, search, drawn, edges, settings)
    lowest = max(search.low / _BELOW_THE_BOX, sound.band(hints).low)
    if settings.look_below_box and lowest < search.low:
        notes = stack_below(in_span, notes, search, Band(lowest, search.high), settings) + notes

    voices = group_voices(notes, edges, _MOST_VOICES if span[1] - span[0] <= _BLOCK else 1, settings) or [[]]
    return [
        Hearing(
            frames_of(voice, heard.guesses, span, search, sound.rate),
            rivals=[note for other in voices if other is not voice for note in other],
        )
        for voice in voices
    ]


def hear_voices(sound: Sound, box: Box | None, hints: Hints, settings: Settings = SETTINGS) -> list[Voice]:
    """The call in a box, then any other voices there. Without a box, whatever is most prominent at each moment.

    There is always a first voice, though it may be wholly unvoiced. Times count from the start of the sound.
    """
    return [
        Voice(
            contour=frames.contour(),
            reliability=reliability(frames, rivals, settings.model),
            presence=frames.mean_voiced(frames.presence),
            octave_doubt=frames.mean_voiced(frames.octave_doubt),
            level_db=10 * math.log10(frames.level) if frames.voiced.any() else math.nan,
        )
        for frames, rivals in hear(sound, box, hints, settings)
    ]
