"""Move a line that was drawn by hand onto the ridge of the spectrogram beneath it."""

import numpy as np

from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import spectrogram_between

_ROWS = 1024
_RIDGE_DB = 10  # above the frame's median level; noise alone seldom reaches it within a few bins


def snap_to_ridge(sound: Sound, line: Contour, *, step_s: float, window_s: float, reach_hz: float) -> Contour:
    """``line`` has even frames. One with no clear peak within ``reach_hz`` moves as its neighbours do."""
    picture = spectrogram_between(
        sound,
        line.time_s[0] - step_s / 2,
        line.time_s[-1] + step_s / 2,
        window_s=window_s,
        top_hz=2 * (line.f0_hz.max() + reach_hz),
        columns=len(line.time_s),
        rows=_ROWS,
    )
    level_db, frequency_hz = picture.level_db, picture.frequency_hz
    is_near = np.abs(frequency_hz[:, None] - line.f0_hz) <= reach_hz
    row = np.where(is_near, level_db, -np.inf).argmax(axis=0).clip(1, len(frequency_hz) - 2)
    frame = np.arange(len(row))
    below, peak, above = (level_db[row + offset, frame] for offset in (-1, 0, 1))
    is_ridge = is_near[row, frame] & (peak > below) & (peak > above) & (peak > np.median(level_db, axis=0) + _RIDGE_DB)
    if not is_ridge.any():
        return line

    below, peak, above = below[is_ridge], peak[is_ridge], above[is_ridge]
    vertex = (above - below) / (2 * (2 * peak - below - above))  # of the parabola through the three, in rows
    ratio = (row[is_ridge] + vertex) * frequency_hz[1] / line.f0_hz[is_ridge]
    return line._replace(f0_hz=line.f0_hz * np.interp(line.time_s, line.time_s[is_ridge], ratio))
