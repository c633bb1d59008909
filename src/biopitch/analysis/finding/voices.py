"""Give each of two animals that call at once a box of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.voice import Voice
from biopitch.dsp.regrid import on_grid

# A wrong split costs a false row, so a second voice has to be plain.
_QUIETER_DB = 12  # anything further below the main voice is background
_LEAST_PRESENCE = 0.55
_FEWEST_SHARED_CYCLES = 50  # of the lower voice; echoes and the scraps of a rough call overlap for fewer
_MOST_OCTAVE_DOUBT = 0.2
_LOCKED_RATIOS = np.log2([1, 3 / 2, 2, 3, 4, 5])
_LOCKED_OCTAVES = 0.025  # two animals do not hold one of those ratios to within 30 cents
_LOCKED_SHARE = 0.9  # of its time: a partial does not sound without its voice
_SAME_OCTAVES = 1 / 18
SAME_SHARE = 0.7  # of their frames, in which two contours that are one voice agree
_BAND_MARGIN = 1.06  # about the width of a partial on a spectrogram


def share_alike(contour: Contour, other: Contour, delay_s: float = 0) -> float:
    """The share of a contour's voiced frames that repeat the other's F0 of ``delay_s`` before."""
    if not contour.voiced.any():
        return 0.0
    other_hz = np.where(other.voiced, other.f0_hz, np.nan)
    before_hz = np.interp(contour.time_s[contour.voiced] - delay_s, other.time_s, other_hz, left=np.nan, right=np.nan)
    return float(np.mean(np.abs(np.log2(contour.f0_hz[contour.voiced] / before_hz)) < _SAME_OCTAVES))


def _is_echo(contour: Contour, main: Contour) -> bool:
    """Whether one is a delayed copy of the other."""
    longest_s = np.ptp(main.time_s[main.voiced]) / 2
    return any(share_alike(contour, main, delay) > SAME_SHARE for delay in np.linspace(-longest_s, longest_s, 41))


def _is_another_animal(voice: Voice, main: Voice) -> bool:
    contour = on_grid(voice.contour, main.contour.time_s)
    both = contour.voiced & main.contour.voiced
    is_near = voice.level_db > main.level_db - _QUIETER_DB
    is_plain = voice.presence > _LEAST_PRESENCE and voice.octave_doubt < _MOST_OCTAVE_DOUBT
    if not (is_near and is_plain) or both.sum() < 2:
        return False
    f0_hz, main_hz = contour.f0_hz[both], main.contour.f0_hz[both]
    shared_cycles = np.minimum(f0_hz, main_hz) @ np.gradient(contour.time_s)[both]
    off_ratio = np.abs(np.abs(np.log2(f0_hz / main_hz))[:, None] - _LOCKED_RATIOS).min(1)
    are_locked = np.median(off_ratio) < _LOCKED_OCTAVES and np.mean(both[contour.voiced]) > _LOCKED_SHARE
    return bool(shared_cycles > _FEWEST_SHARED_CYCLES and not are_locked and not _is_echo(contour, main.contour))


def _is_inside(voice: Voice, box: Box) -> bool:
    """The tracker also hears a little beyond a box, where a voice has a box of its own."""
    return bool(box.low_hz <= np.median(voice.contour.f0_hz[voice.contour.voiced]) <= box.high_hz)


def _box_around(voice: Voice, within: Box) -> Box:
    time_s, f0_hz, _, voiced = voice.contour
    heard = np.flatnonzero(voiced)
    return replace(
        within,
        begin_s=max(within.begin_s, float(time_s[max(heard[0] - 1, 0)])),
        end_s=min(within.end_s, float(time_s[min(heard[-1] + 1, len(time_s) - 1)])),
        low_hz=float(f0_hz[voiced].min()) / _BAND_MARGIN,
        high_hz=float(f0_hz[voiced].max()) * _BAND_MARGIN,
    )


def split_by_voice(box: Box, voices: Sequence[Voice]) -> list[Box]:
    """A box around the fundamental of each animal that the tracker heard in ``box``; or ``box`` alone, if there is one.

    ``voices`` are the tracker's, the main one first.
    """
    main, *others = voices
    others = [voice for voice in others if _is_another_animal(voice, main) and _is_inside(voice, box)]
    if not others:
        return [box]
    parts = [_box_around(voice, box) for voice in (main, *others)]
    # The finder's edges take in what has no pitch, so they go to the voices that begin first and end last.
    first = min(range(len(parts)), key=lambda number: parts[number].begin_s)
    parts[first] = replace(parts[first], begin_s=box.begin_s)
    last = max(range(len(parts)), key=lambda number: parts[number].end_s)
    parts[last] = replace(parts[last], end_s=box.end_s)
    return parts
