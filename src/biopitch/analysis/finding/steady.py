"""Recognise a recording that holds nothing but one tone, which would otherwise be its own background."""

import math
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.candidates import Candidate
from biopitch.analysis.finding.foreground import estimate_background, silence_power
from biopitch.analysis.finding.scales import CHUNK_FRAMES, Scale, Stretch
from biopitch.analysis.finding.settings import Settings
from biopitch.core.arrays import Floats, Ints

_STEADY_DB = 15  # the tone stays this close to its usual peak
_UNBROKEN = 0.95  # for this share of its length,
_FILLING = 0.6  # and fills this share of the recording
_PURE_DB = 20  # above all the noise in its scale; a drone in the field is less clear
_CLIP_PURE_DB = 5  # in a clip, which is too short to have a background:
_CLIP_S = 1  # shorter than this, and than one chunk
_LOUDER_DB = 6  # a swell of the tone itself is less loud than this
_MAINS_HZ = (50, 60)
_MAINS_TOLERANCE = 0.015


class Tone(NamedTuple):
    """A steady sound that fills a recording."""

    begin_s: float
    end_s: float
    low_hz: float
    high_hz: float
    above_background_db: float
    level_db: float
    partials_hz: Floats  # the bins that it fills
    is_clip: bool

    def leaves_room_for(self, call: Candidate) -> bool:
        """Whether a call is clearly something else, so that the tone is only its background."""
        octaves_away = np.abs(np.log2(self.partials_hz / call.centre_hz)).min()
        is_elsewhere = octaves_away > (1 if self.is_clip else 0.1)  # a clipped-out call may end in a sweep
        is_clear = not self.is_clip or call.level_db > self.level_db - _PURE_DB
        is_louder = call.level_db > self.level_db + (0 if octaves_away > 0.1 else _LOUDER_DB)
        return bool(is_louder or (is_elsewhere and is_clear))


def steady_tone(stretch: Stretch, weights: Floats, settings: Settings) -> Tone | None:
    """The tone in a stretch that covers a whole recording, if it has been taken for background."""
    scale, power = stretch.scale, stretch.power
    loudness = power @ weights
    loud = np.flatnonzero(loudness > np.quantile(loudness, 0.9) * 10 ** (-_STEADY_DB / 10))
    if len(loud) < _FILLING * len(power) or len(loud) < _UNBROKEN * (loud[-1] - loud[0]):
        return None

    some = power[loud[:: math.ceil(len(loud) / 64)]]
    is_clip = len(power) < CHUNK_FRAMES and len(power) * scale.step_s < _CLIP_S
    noise = np.maximum(np.median(some, axis=1), silence_power(stretch, settings))
    over_noise_db = 10 * np.log10(np.median(some @ weights / noise) / weights.sum())
    spectrum = some.mean(axis=0) * (weights > 0)
    in_background = estimate_background(stretch, settings)[0] @ weights / (spectrum @ weights)
    if over_noise_db < (_CLIP_PURE_DB if is_clip else _PURE_DB) or in_background < 10 ** (-_STEADY_DB / 10):
        return None

    band = np.flatnonzero(spectrum > max(spectrum.max() * 10 ** (-settings.band_db / 10), 4 * np.median(noise)))
    if not len(band) or not _has_lines(some, weights) or _is_mains(spectrum, scale, band):
        return None
    return Tone(
        begin_s=0 if loud[0] == 0 else scale.time_s(int(loud[0])),
        end_s=math.inf if loud[-1] == len(power) - 1 else scale.time_s(int(loud[-1])),
        low_hz=float(scale.hz[band[0]] - scale.bin_hz / 2),
        high_hz=float(scale.hz[band[-1]] + scale.bin_hz / 2),
        above_background_db=float(10 * np.log10(spectrum.max() / np.median(noise))),
        level_db=10 * math.log10(spectrum @ weights),
        partials_hz=scale.hz[band],
        is_clip=is_clip,
    )


def _has_lines(power: Floats, weights: Floats) -> bool:
    """Whether the loudest bin of most frames stands 10 dB above both bins 3 away. In a band of noise it does not."""
    frames, peak = np.arange(len(power)), (power * weights).argmax(axis=1)
    padded = np.pad(power, ((0, 0), (3, 3)), mode="edge")
    flanks = np.maximum(padded[frames, peak], padded[frames, peak + 6])
    return bool(np.mean(power[frames, peak] > 10 * flanks) > 0.7)


def _is_mains(spectrum: Floats, scale: Scale, band: Ints) -> bool:
    """Whether one of the partials lies at a frequency of the mains."""
    if scale.hz[spectrum.argmax()] < 0.8 * min(_MAINS_HZ):
        return False  # a harmonic of a lower tone
    for mains_hz in _MAINS_HZ:
        line = np.abs(scale.hz - mains_hz) < 2 * scale.bin_hz
        if line[band].any():
            line_hz = np.average(scale.hz[line], weights=spectrum[line])
            if abs(line_hz / mains_hz - 1) < _MAINS_TOLERANCE:
                return True
    return False
