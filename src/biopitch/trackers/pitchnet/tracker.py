"""The ``biopitch`` tracker: the voices in a sound of any length and pitch, with no settings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.trackers.pitchnet.frames import Frames, frames_of
from biopitch.trackers.pitchnet.notes import Note, best_guesses, find_notes
from biopitch.trackers.pitchnet.reliability import reliability
from biopitch.trackers.pitchnet.salience import read_stretch
from biopitch.trackers.pitchnet.stretches import Stretch, sounding_stretches
from biopitch.trackers.pitchnet.voices import group_voices, within

MODEL = Path(__file__).parent  # the folder of weights.onnx and reliability.json
LOWEST_HZ = 9.0
BOX_SLACK = 1.1  # hand-drawn limits clip a call's extremes

_BELOW_THE_BOX = 6  # a box that misses the fundamental begins at one of the first few harmonics
_OWN_PARTIAL = 0.1  # of a voice's power; what is stronger, so far from its centre, may be a second voice
_ALIASING_FROM = 1 / 6  # of the sample rate; from here the third harmonic, which clipping makes, folds back
_CLIPPED_CYCLES = 25  # on each side of the loudest moment,
_CLIPPED_SHARE = 0.55  # in which so many samples lie at the peak; an unclipped tone has at most half there
_CLIPPED_REACH = 1.7  # below its centre, within which a clipped call sweeps
_ALIAS_SHARE = 0.4  # of its power; a square wave's harmonics have a ninth at most
_PIECE_S = 25.0  # the front end keeps the spectra of about this much audible sound


class TrackedVoice(NamedTuple):
    """One voice before it is judged."""

    frames: Frames
    others: list[Note]  # the notes of the other voices


def _band(hints: Hints) -> Band:
    return Band.between(hints.fmin, hints.fmax)


def search_limits(hints: Hints, box: Box | None, rate: float) -> Hints:
    """The hints, with ``fmin`` and ``fmax`` narrowed to a box's band."""
    if box is None:
        return hints
    low_hz, high_hz = _band(hints).within(Band(box.band.low_hz / BOX_SLACK, box.band.high_hz * BOX_SLACK))
    if low_hz >= high_hz:
        raise InputError("the selection lies outside --fmin and --fmax")
    return replace(hints, fmin=low_hz if low_hz > 0 else None, fmax=high_hz if high_hz < rate / 2 else None)


def _is_masked(stretch: Stretch, read: list[tuple[Stretch, list[Note]]]) -> bool:
    """Whether a much louder voice was found at its peak, in another register. It holds that voice's partials."""
    moment_s = stretch.strongest_s
    return any(
        note.time_s[0] <= moment_s <= note.time_s[-1] and _OWN_PARTIAL * note.power.max() > stretch.power
        for other, notes in read
        if other.begin_s <= moment_s <= other.end_s
        for note in notes
    )


def _has_aliases(sound: Sound, stretch: Stretch, band: Band) -> bool:
    """A high tone that clips the recorder has harmonics that fold back into a true stack."""
    if stretch.centre_hz < _ALIASING_FROM * sound.rate or not band.low_hz < stretch.centre_hz < band.high_hz:
        return False
    reach_s = _CLIPPED_CYCLES / stretch.centre_hz
    heights = np.abs(sound.read(*sound.span(Box(stretch.strongest_s - reach_s, stretch.strongest_s + reach_s))))
    return bool(heights.size and np.mean(heights > 0.99 * heights.max()) > _CLIPPED_SHARE)


def _read(sound: Sound, span: Box, allowed: Band, model: Path) -> tuple[list[Note], list[Note]]:
    """The notes in a span, and the best guesses of the most prominent stretch first.

    A long span is taken a piece at a time, so that the front end still holds each piece's spectra.
    """
    notes: list[Note] = []
    guesses: list[Note] = []
    n_pieces = math.ceil(span.duration_s / _PIECE_S)
    for begin_s, end_s in pairwise(np.linspace(span.begin_s, span.end_s, n_pieces + 1).tolist()):
        read: list[tuple[Stretch, list[Note]]] = []
        clipped: list[Stretch] = []
        stretches = sounding_stretches(sound, replace(span, begin_s=begin_s, end_s=end_s))
        for stretch in sorted(stretches, key=lambda stretch: -stretch.prominence):
            is_alias = any(loud.begin_s <= stretch.strongest_s <= loud.end_s for loud in clipped)
            if not (is_alias or _is_masked(stretch, read)):
                is_clipped = _has_aliases(sound, stretch, span.band)
                own = Band(stretch.centre_hz / _CLIPPED_REACH, math.inf) if is_clipped else EVERY_FREQUENCY
                salience = read_stretch(sound, stretch, span.band.within(own), model)
                found = within(find_notes(salience), allowed.within(own))
                if is_clipped:
                    clipped.append(stretch)
                    found = [note for note in found if note.power.max() > _ALIAS_SHARE * stretch.power]
                read.append((stretch, found))
                guesses.append(best_guesses(salience, span.band.within(own)))
        notes += [note for _, found in read for note in found]
    return [note for note in notes if note.time_s[0] < span.end_s and note.time_s[-1] >= span.begin_s], guesses


def track_frames(
    sound: Sound, box: Box | None, hints: Hints, model: Path = MODEL, *, neighbours: Sequence[Box] = ()
) -> list[TrackedVoice]:
    possible = Band(LOWEST_HZ, sound.rate / 2)
    search = _band(search_limits(hints, box, sound.rate)).within(possible)
    if search.low_hz >= search.high_hz:
        raise InputError(f"no frequencies lie between {search.low_hz:g} and {search.high_hz:g} Hz at {sound.rate:g} Hz")
    start, stop = sound.span(box) if box else (0, sound.n_samples)
    span = Box(start / sound.rate, max(stop, start + 1) / sound.rate, *search)
    allowed = Band(search.low_hz / _BELOW_THE_BOX, search.high_hz).within(_band(hints)).within(possible)

    notes, guesses = _read(sound, span, allowed, model)
    voices = group_voices(notes, box, neighbours, sound.duration_s) or [[]]
    return [
        TrackedVoice(
            frames_of(voice, guesses, span, search), [note for other in voices if other is not voice for note in other]
        )
        for voice in voices
    ]


def track_voices(
    sound: Sound, box: Box | None, hints: Hints, model: Path = MODEL, *, neighbours: Sequence[Box] = ()
) -> list[Voice]:
    """The call in a box, then any other voices there. Without a box, whatever is most prominent at each moment.

    There is always a first voice, though it may be wholly unvoiced. Times count from the start of the sound.
    ``neighbours`` are the boxes of nearby calls.
    """
    return [
        Voice(
            contour=frames.contour(),
            reliability=reliability(frames, others, model),
            voicing=frames.mean_voiced(frames.each.voicing),
            octave_doubt=frames.mean_voiced(frames.each.octave_doubt),
            level_db=10 * math.log10(frames.level) if np.any(frames.voiced) else math.nan,
        )
        for frames, others in track_frames(sound, box, hints, model, neighbours=neighbours)
    ]
