"""Give each of two animals that call at once a box of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biopitch.core.box import Box
from biopitch.core.voice import Voice
from biopitch.dsp.regrid import on_grid

# A wrong split costs two false rows, so both voices have to be plain.
_QUIETER_DB = 12  # anything further below the main voice is background
_SURE_PRESENCE = 0.7
_FEWEST_FRAMES = 12
_LEAST_SHARED = 0.2  # of the main voice's time, during which the other must sound too
_LOCKED_RATIOS = np.log2([1, 3 / 2, 2, 3, 4, 5])
_LOCKED_OCTAVES = 0.025  # two animals do not hold one of those ratios to within 30 cents
_BAND_MARGIN = 1.04  # about the width of a partial on a spectrogram


def _is_another_animal(voice: Voice, main: Voice) -> bool:
    contour = on_grid(voice.contour, main.contour.time_s)
    both = contour.voiced & main.contour.voiced
    is_plain = voice.level_db > main.level_db - _QUIETER_DB and voice.presence > _SURE_PRESENCE
    if not is_plain or both.sum() < max(_FEWEST_FRAMES, _LEAST_SHARED * main.contour.voiced.sum()):
        return False
    octaves_apart = np.abs(np.log2(contour.f0_hz[both] / main.contour.f0_hz[both]))
    off_ratio = np.abs(octaves_apart[:, None] - _LOCKED_RATIOS).min(1)
    return bool(np.median(off_ratio) > _LOCKED_OCTAVES)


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
    others = [voice for voice in others if _is_another_animal(voice, main)]
    return [_box_around(voice, box) for voice in (main, *others)] if others else [box]
