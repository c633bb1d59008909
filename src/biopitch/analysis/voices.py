"""Two voices at once: two animals, which each get a box, or one animal's two sound sources (biphonation)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Bools, frame_lengths
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.voice import Voice
from biopitch.dsp.regrid import on_grid

_QUIETER_DB = 12  # anything further below the main voice is background
_LEAST_VOICING = 0.6
_FEWEST_SHARED_CYCLES = 65  # of the lower voice; echoes and the scraps of a rough call overlap for fewer
_LOCKED_RATIOS = np.log2([1, 3 / 2, 2, 3, 4, 5])
_LOCKED_OCTAVES = 0.025  # two sources do not hold one of those ratios to within 30 cents
_SAME_OCTAVES = 1 / 18
_ECHO_SHARE = 0.7  # of its frames, in which an echo repeats the F0 of a moment before
_BAND_MARGIN = 1.06  # about the width of a partial on a spectrogram


class SecondVoice(NamedTuple):
    share: float  # of the call's voiced time
    f0_hz: float  # its median there


def _is_echo(contour: Contour, main: Contour) -> bool:
    """Whether it is a delayed copy of the main voice."""
    delays_s = np.linspace(0, np.ptp(main.time_s[main.voiced]) / 2, 24)[:, None]
    main_hz = np.where(main.voiced, main.f0_hz, np.nan)
    before_hz = np.interp(contour.time_s[contour.voiced] - delays_s, main.time_s, main_hz, left=np.nan)
    return bool(
        np.mean(np.abs(np.log2(contour.f0_hz[contour.voiced] / before_hz)) < _SAME_OCTAVES, 1).max() > _ECHO_SHARE
    )


def _sounds_with(voice: Voice, main: Voice) -> tuple[Bools, Contour] | None:
    """The main voice's frames in which an independent voice sounds too, and that voice on those frames."""
    if not (voice.level_db > main.level_db - _QUIETER_DB and voice.voicing > _LEAST_VOICING):
        return None
    contour = on_grid(voice.contour, main.contour.time_s)
    both = contour.voiced & main.contour.voiced
    if both.sum() < 2:
        return None
    f0_hz, main_hz = contour.f0_hz[both], main.contour.f0_hz[both]
    shared_cycles = np.minimum(f0_hz, main_hz) @ frame_lengths(contour.time_s)[both]
    off_ratio = np.abs(np.abs(np.log2(f0_hz / main_hz))[:, None] - _LOCKED_RATIOS).min(1)
    is_independent = shared_cycles > _FEWEST_SHARED_CYCLES and np.median(off_ratio) > _LOCKED_OCTAVES
    return (both, contour) if is_independent and not _is_echo(contour, main.contour) else None


def second_voice(main: Voice, others: Sequence[Voice], box: Box) -> SecondVoice:
    """The most prominent independent voice in a call's box; a share of 0 if there is none."""
    for voice in others:
        if shared := _sounds_with(voice, main):
            both, contour = shared
            f0_hz = float(np.median(contour.f0_hz[both]))
            if box.band.low_hz <= f0_hz <= box.band.high_hz:  # beyond the box, a harmonic may pass for an F0
                return SecondVoice(float(both.sum() / main.contour.voiced.sum()), f0_hz)
    return SecondVoice(0.0, math.nan)


def _box_around(voice: Voice, within: Box) -> Box:
    time_s, f0_hz, _, voiced = voice.contour
    frames = np.flatnonzero(voiced)
    return replace(
        within,
        begin_s=max(within.begin_s, float(time_s[max(frames[0] - 1, 0)])),
        end_s=min(within.end_s, float(time_s[min(frames[-1] + 1, len(time_s) - 1)])),
        low_hz=float(f0_hz[voiced].min()) / _BAND_MARGIN,
        high_hz=float(f0_hz[voiced].max()) * _BAND_MARGIN,
    )


def split_by_voice(box: Box, voices: Sequence[Voice]) -> list[tuple[Box, Voice]]:
    """A box around the fundamental of each animal that calls in ``box``, with its voice; none if there is only one."""
    main, *others = voices
    animals = [(_box_around(voice, box), voice) for voice in others if _sounds_with(voice, main)]
    if not animals:
        return []
    own = _box_around(main, box)

    def is_another(part: Box) -> bool:
        is_inside = box.low_hz <= math.sqrt(part.low_hz * part.high_hz) <= box.high_hz  # else it has a box of its own
        return is_inside and not own.is_in_step_with(part)

    animals = [(own, main), *((part, voice) for part, voice in animals if is_another(part))]
    # The finder's edges take in what has no pitch, so they go to the voices that begin first and end last.
    first_s, last_s = min(part.begin_s for part, _ in animals), max(part.end_s for part, _ in animals)
    parts = []
    for part, voice in animals:
        part = replace(part, begin_s=box.begin_s) if part.begin_s == first_s else part
        part = replace(part, end_s=box.end_s) if part.end_s == last_s else part
        frames = slice(*np.searchsorted(voice.contour.time_s, [part.begin_s, part.end_s + 1e-9]))
        parts.append((part, replace(voice, contour=Contour._make(array[frames] for array in voice.contour))))
    return parts if len(parts) > 1 else []
