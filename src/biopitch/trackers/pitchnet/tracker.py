"""The ``biopitch`` tracker: the voices in a sound of any length and pitch, with no settings."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats, peak_of
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.resample import resample
from biopitch.trackers.pitchnet.framing import Frames, frames_of
from biopitch.trackers.pitchnet.grouping import Edges, group_voices, ranked
from biopitch.trackers.pitchnet.listening import Excerpt, Heard, Listener
from biopitch.trackers.pitchnet.notes import Note
from biopitch.trackers.pitchnet.reliability import reliability
from biopitch.trackers.pitchnet.salience import Band
from biopitch.trackers.pitchnet.settings import SETTINGS, Settings

LOWEST_HZ = 9.0
VOICING_THRESHOLD = SETTINGS.voiced

_STANDARD_RATE = 48_000
_SILENCE = 1e-6  # of the peak nearby: all that resampling leaves in digital silence
_BLOCK = 2**21  # samples in memory at once
_CONTEXT_CYCLES = 700  # of the lowest F0, on each side of a block: enough to measure the background
_LONGEST_CONTEXT = 2**19
_BELOW_THE_BOX = 3.2  # a box that misses the fundamental begins at the second or third harmonic


def search_limits(hints: Hints, box: Box | None, rate: float, settings: Settings = SETTINGS) -> Hints:
    """The hints, with ``fmin`` and ``fmax`` narrowed to a box's band."""
    if box is None:
        return hints
    low = max(hints.fmin or 0, box.low_hz / settings.box_slack if box.low_hz > 0 else 0)
    high = min(hints.fmax or math.inf, box.high_hz * settings.box_slack if box.high_hz > 0 else math.inf)
    if low >= high:
        raise InputError("the selection lies outside --fmin and --fmax")
    return replace(hints, fmin=low if low > 0 else None, fmax=high if high < rate / 2 else None)


def _at_standard_rate(sound: Sound) -> Sound:
    """The sound at 48 kHz times a power of two, so that a call meets the same scales whatever recorded it."""
    rate = _STANDARD_RATE * 2.0 ** math.ceil(math.log2(sound.rate / _STANDARD_RATE) - 1e-9)
    ratio = rate / sound.rate

    def read(start: int, stop: int) -> Floats:
        samples = sound.read(
            min(round(start / ratio), sound.n_samples - 1), min(math.ceil(stop / ratio), sound.n_samples)
        )
        resampled = resample(samples - samples.mean(), sound.rate, rate)[: stop - start]
        return np.pad(resampled, (0, stop - start - len(resampled)))

    return Sound(read, math.floor(sound.n_samples * ratio), rate)


def _band(limits: Hints, recorded_rate: float, rate: float) -> Band:
    low, high = max(limits.fmin or 0, LOWEST_HZ), min(limits.fmax or math.inf, recorded_rate / 2)
    if low >= high:
        raise InputError(f"no frequencies lie between {low:g} and {high:g} Hz at {recorded_rate:g} Hz")
    return Band(low / rate, high / rate)


def _shifted(note: Note, offset: int, peak: float) -> Note:
    """A note of a block, in the samples and units of the whole sound."""
    power, overtone_power = (array.astype(float) * peak**2 for array in (note.power, note.overtone_power))
    return note._replace(sample=note.sample + offset, power=power, overtone_power=overtone_power)


def _listen_in_blocks(sound: Sound, span: tuple[int, int], search: Band, settings: Settings, one_call: bool) -> Heard:
    length = span[1] - span[0]
    context = min(max(length // 2, round(_CONTEXT_CYCLES / search.low)), 8 * length, _LONGEST_CONTEXT)
    lowest_view = search.low / _BELOW_THE_BOX / settings.box_slack
    heard = Heard([], [])
    for block in split_blocks(*span, _BLOCK, margin=context, total=sound.n_samples):
        samples = sound.read(block.read_start, block.read_stop)
        inside = (block.start - block.read_start, block.stop - block.read_start)
        peak = peak_of(samples)
        if np.ptp(samples[slice(*inside)]) <= _SILENCE * peak:
            continue
        excerpt = Excerpt((samples / peak).astype("f4"), inside, block.read_start, sound.rate)
        found = Listener(excerpt, search, lowest_view, settings).listen(one_call=one_call)
        heard.notes.extend(_shifted(note, block.read_start, peak) for note in found.notes)
        heard.guesses.extend(_shifted(note, block.read_start, peak) for note in found.guesses)
    return heard


class Hearing(NamedTuple):
    """One voice before it is judged."""

    frames: Frames
    rivals: list[Note]  # the other voices' notes


def hear(sound: Sound, box: Box | None, hints: Hints, settings: Settings = SETTINGS) -> list[Hearing]:
    limits, recorded_rate = search_limits(hints, box, sound.rate, settings), sound.rate
    sound = _at_standard_rate(sound)
    search = _band(limits, recorded_rate, sound.rate)
    start, stop = sound.span(box) if box else (0, sound.n_samples)
    start = min(start, sound.n_samples - 1)
    span = (start, max(stop, start + 1))
    heard = _listen_in_blocks(sound, span, search, settings, one_call=box is not None)

    has_band = box is not None and box.high_hz > 0
    drawn = Band(np.nan_to_num(box.low_hz) / sound.rate, box.high_hz / sound.rate) if box and has_band else None
    edges = Edges(*span, sound.n_samples) if box else None
    heard_inside = [note for note in heard.notes if note.sample[0] < span[1] and note.sample[-1] >= span[0]]
    notes = ranked(heard_inside, search, drawn, edges, settings)
    lowest = max(search.low / _BELOW_THE_BOX, (hints.fmin or LOWEST_HZ) / sound.rate)
    if lowest < search.low:
        notes = _or_below(notes, heard_inside, search, Band(lowest, search.high), settings)
    voices = group_voices(notes, edges, settings) or [[]]
    return [
        Hearing(
            frames_of(voice, heard.guesses, span, search, sound.rate),
            [note for other in voices if other is not voice for note in other],
        )
        for voice in voices
    ]


def _or_below(inside: list[Note], notes: list[Note], search: Band, wider: Band, settings: Settings) -> list[Note]:
    """If a box holds little but the harmonics of a voice below it, that voice is the call."""
    stacks = [note for note in notes if np.median(note.f0) < search.low and note.f0.max() >= wider.low]
    stacks = [note for note in stacks if np.median(note.overtone_power) > 0.3 * np.median(note.power)]
    if sum(note.hop * len(note.f0) for note in stacks) <= 3 * sum(note.hop * len(note.f0) for note in inside):
        return inside
    return ranked(stacks, wider, None, None, settings) + inside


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
