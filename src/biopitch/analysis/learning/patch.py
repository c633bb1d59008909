"""A call's patch: a spectrogram of one size, which depends on neither the gain nor the sample rate.

Every measured call keeps its patch as a line of text, so labels and types need no audio. Models hold what they learned
from patches, so a change here needs a new model format and a migration.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Band, Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import Analysis, analyse
from biopitch.dsp.scales import AUDIBLE, BINS_PER_OCTAVE, INFRASOUND, N_BINS, STRIDES, ULTRASOUND, Scale

PATCH = " patch"  # the column, which calls.csv does not show; no heading of a user's begins with a space
N_STEPS = 8  # in time, however long the call is
BINS_PER_CONTEXT_BIN = 4
# The bins of all three scales lie on one axis, on which each scale begins at this bin.
_FIRST_BIN = {
    scale: round(BINS_PER_OCTAVE * math.log2(scale.rate / INFRASOUND.rate))
    for scale in (INFRASOUND, AUDIBLE, ULTRASOUND)
}
N_AXIS_BINS = _FIRST_BIN[ULTRASOUND] + N_BINS
AXIS_HZ = INFRASOUND.hz_at(np.arange(N_AXIS_BINS) + 0.5)
_SCALE_LETTERS = {INFRASOUND: "i", AUDIBLE: "a", ULTRASOUND: "u"}

_WINDOW = 1  # the middle one, for every call, so that no two like calls are blurred differently
_SLOW_BELOW_HZ, _FAST_ABOVE_HZ = 50, 14_000  # a call's harmonics then lie within the slower or the faster scale
_ULTRASONIC_RATE = 100_000  # nobody records this fast for audible calls
_BAND_MARGIN = 2**0.25  # people and the finder draw limits a little differently
_NOISE_MARGIN = 2  # times the background, which is taken off
COMPRESSION = 0.4  # of power; with less the noise shows, and with more only the loudest partial
_CONTEXT_LENGTHS = 2.5  # of the call, on each side: its neighbours in a song
_CONTEXT_FRAMES = (60, 1500)  # the least and the most
_TOP_LEVEL = 15  # a cell is one hexadecimal digit
_DIGITS = np.frombuffer(b"0123456789abcdef", "u1")
_LENGTH_STEPS, _ONE_SECOND = 64, 0x800  # a call's length is kept in such steps to the octave, as three digits
# The text is a letter for the scale, then the length, the call's cells and those of its context.
_HEAD = 4
_LENGTH = _HEAD + N_STEPS * N_BINS + 2 * N_BINS // BINS_PER_CONTEXT_BIN
PATTERN = f"^[iau][0-9a-f]{{{_LENGTH - 1}}}$"


class Patches(NamedTuple):
    """Of several calls, from 0 to 1, over the frequencies ``AXIS_HZ``."""

    call: Floats  # by (call, step, bin), beside the call's own peak
    context: Floats  # by (call, side, coarser bin): what sounds before it and after it, beside the call
    length: Floats  # by call: of its box, in octaves from a second


def patch_of(sound: Sound, box: Box, pitch_hz: float) -> str:
    """``pitch_hz`` is the call's F0 or its strongest frequency, or NaN if neither is known."""
    scale = _scale_for(sound, pitch_hz if pitch_hz > 0 else math.sqrt(box.low_hz * box.high_hz))
    analysis = analyse(sound, scale)
    band = Band(box.band.low_hz / _BAND_MARGIN, box.band.high_hz * _BAND_MARGIN)

    reach_s = float(np.clip(_CONTEXT_LENGTHS * box.duration_s, *np.multiply(_CONTEXT_FRAMES, scale.hop_s)))
    edges_s = np.array([box.begin_s - reach_s, *np.linspace(box.begin_s, box.end_s, N_STEPS + 1), box.end_s + reach_s])
    power = _power_between(analysis, edges_s)
    call = power[1:-1] * scale.touches(band)
    context = power[[0, -1]].reshape(2, -1, BINS_PER_CONTEXT_BIN).sum(2)

    tiny = np.finfo(float).tiny
    call_levels = (call / (call.max() + tiny)) ** COMPRESSION
    context_levels = np.sqrt(context / (context.sum(1, keepdims=True) + call.sum() / N_STEPS + tiny))
    levels = np.rint(_TOP_LEVEL * np.append(call_levels, context_levels)).astype(int)
    length = _ONE_SECOND + round(_LENGTH_STEPS * math.log2(box.duration_s))
    return f"{_SCALE_LETTERS[scale]}{length:03x}{_DIGITS[levels].tobytes().decode()}"


def patch_of_row(sound: Sound, box: Box, contour: Contour) -> str:
    """A box that is the whole of a clip is narrowed to its voiced part."""
    if not contour.voiced.any():
        return patch_of(sound, box, math.nan)
    first_s, last_s = contour.time_s[contour.voiced][[0, -1]].tolist()
    is_clip = sound.span(box) == (0, sound.n_samples) and first_s < last_s
    own = replace(box, begin_s=first_s, end_s=last_s) if is_clip else box
    return patch_of(sound, own, float(np.median(contour.f0_hz[contour.voiced])))


def _scale_for(sound: Sound, pitch_hz: float) -> Scale:
    if not pitch_hz > 0:
        return ULTRASOUND if sound.rate > _ULTRASONIC_RATE else AUDIBLE
    return INFRASOUND if pitch_hz < _SLOW_BELOW_HZ else ULTRASOUND if pitch_hz > _FAST_ABOVE_HZ else AUDIBLE


def _power_between(analysis: Analysis, edges_s: Floats) -> Floats:
    """The mean power over the background between each two moments, by bin. Beyond the sound's ends is silence."""
    scale, stride = analysis.scale, STRIDES[_WINDOW]
    frames = analysis.frames(edges_s[0], edges_s[-1])
    density = analysis.spectra(frames, _WINDOW).mean
    steady = analysis.background_at((frames.start + frames.stop) / 2).steady[_WINDOW]
    edges = edges_s[:, None] / (stride * scale.hop_s) - frames.start // stride
    numbers = np.arange(len(density))
    shares = (np.minimum(edges[1:], numbers + 1) - np.maximum(edges[:-1], numbers)).clip(min=0) / np.diff(edges, axis=0)
    # Halfway between density, which favours a low whistle, and power per bin, which favours a high hiss.
    return (shares @ density - _NOISE_MARGIN * steady).clip(min=0) * np.sqrt(scale.width_hz)


def read_patches(texts: Sequence[str]) -> Patches:
    characters = np.frombuffer("".join(texts).encode(), "u1").reshape(len(texts), _LENGTH)
    digits = np.searchsorted(_DIGITS, np.arange(256)).astype("f4")[characters]
    length = (digits[:, 1:_HEAD] @ np.array([256, 16, 1], "f4") - _ONE_SECOND) / _LENGTH_STEPS
    levels = digits[:, _HEAD:] / _TOP_LEVEL
    call = np.zeros((len(texts), N_STEPS, N_AXIS_BINS), "f4")
    context = np.zeros((len(texts), 2, N_AXIS_BINS // BINS_PER_CONTEXT_BIN), "f4")
    for scale, letter in _SCALE_LETTERS.items():
        rows = characters[:, 0] == ord(letter)
        own_call, own_context = np.split(levels[rows], [N_STEPS * N_BINS], axis=1)
        call[rows, :, _bins(scale, 1)] = own_call.reshape(-1, N_STEPS, N_BINS)
        context[rows, :, _bins(scale, BINS_PER_CONTEXT_BIN)] = own_context.reshape(
            -1, 2, N_BINS // BINS_PER_CONTEXT_BIN
        )
    return Patches(call, context, length)


def _bins(scale: Scale, per_bin: int) -> slice:
    return slice(_FIRST_BIN[scale] // per_bin, (_FIRST_BIN[scale] + N_BINS) // per_bin)
