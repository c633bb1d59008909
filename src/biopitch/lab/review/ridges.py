"""The ridges that a person sees in a spectrogram, for where the tracker fails: snap a line to one, or trace one."""

import math

import numpy as np

from biopitch.core.arrays import Bools, Floats, runs
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import spectrogram_between
from biopitch.lab.corrections.contours import placed

_ROWS = 512
_RIDGE_DB = 10  # above the frame's median level; noise alone seldom reaches it within a few bins
_FADE_DB = 20  # under its strongest point so far, where a traced ridge has ended and its echo begun
_FRAMES_PER_WINDOW = 4
_MOST_FRAMES = 2000  # traced on each side of a click


class _Peaks:
    """The spectral peaks of evenly spaced frames."""

    def __init__(self, sound: Sound, time_s: Floats, *, step_s: float, window_s: float, top_hz: float) -> None:
        begin_s, end_s = time_s[0] - step_s / 2, time_s[-1] + step_s / 2
        picture = spectrogram_between(
            sound, begin_s, end_s, window_s=window_s, top_hz=top_hz, columns=len(time_s), rows=_ROWS
        )
        below, self._level_db, above = picture.level_db[:-2], picture.level_db[1:-1], picture.level_db[2:]
        is_clear = self._level_db > np.median(self._level_db, axis=0) + _RIDGE_DB
        self._is_peak: Bools = is_clear & (self._level_db > below) & (self._level_db >= above)
        curvature = np.where(self._is_peak, 2 * self._level_db - below - above, 1)
        vertex = (above - below) / (2 * curvature)  # of the parabola through three rows
        self._hz = picture.frequency_hz[1:-1, None] + vertex * picture.frequency_hz[1]

    def strongest(self, frame: int, near_hz: float, reach_hz: float) -> tuple[float, float]:
        """The frequency and level of the strongest peak within reach; NaN if there is none."""
        rows = np.flatnonzero(self._is_peak[:, frame] & (np.abs(self._hz[:, frame] - near_hz) <= reach_hz))
        if not len(rows):
            return math.nan, math.nan
        row = rows[self._level_db[rows, frame].argmax()]
        return float(self._hz[row, frame]), float(self._level_db[row, frame])


def snap_to_ridge(sound: Sound, line: Contour, *, step_s: float, window_s: float, reach_hz: float) -> Contour:
    """``line`` has even frames. One without a ridge moves as its neighbours do, so none by over ``reach_hz``."""
    peaks = _Peaks(sound, line.time_s, step_s=step_s, window_s=window_s, top_hz=2 * (line.f0_hz.max() + reach_hz))
    ridge_hz = np.array([peaks.strongest(frame, drawn_hz, reach_hz)[0] for frame, drawn_hz in enumerate(line.f0_hz)])
    # Noise has peaks too, but they do not outlast the window.
    fewest_frames = min(window_s / step_s, len(ridge_hz) / 2)
    on_ridge = np.zeros(len(ridge_hz), bool)
    for start, stop in runs(np.isfinite(ridge_hz)):
        on_ridge[start:stop] = stop - start >= fewest_frames
    if not on_ridge.any():
        return line
    moves_hz = np.interp(line.time_s, line.time_s[on_ridge], (ridge_hz - line.f0_hz)[on_ridge])
    return line._replace(f0_hz=line.f0_hz + moves_hz)


def trace_ridge(sound: Sound, box: Box, click: Box, window_s: float) -> Contour:
    """Follow the peak under a click both ways through a box's time, until it fades or breaks off."""
    click_s, click_hz = (click.begin_s + click.end_s) / 2, math.sqrt(click.low_hz * click.high_hz)
    step_s = min(window_s / _FRAMES_PER_WINDOW, box.duration_s / 100)
    n_before = min(_MOST_FRAMES, math.floor((click_s - box.begin_s) / step_s))
    n_after = min(_MOST_FRAMES, math.floor((box.end_s - click_s) / step_s))
    time_s = click_s + step_s * np.arange(-n_before, n_after + 1)
    peaks = _Peaks(sound, time_s, step_s=step_s, window_s=window_s, top_hz=3 * click_hz)

    f0_hz = np.full(len(time_s), np.nan)
    f0_hz[n_before], click_db = peaks.strongest(n_before, click_hz, click.high_hz - click_hz)
    reach_hz = 1.5 / window_s  # within the window's main lobe, so that the next harmonic is out of reach
    for frames in (range(n_before + 1, len(time_s)), range(n_before - 1, -1, -1)):
        last_hz, change_hz, loudest_db = f0_hz[n_before], 0.0, click_db
        for frame in frames:
            peak_hz, level_db = peaks.strongest(frame, last_hz + change_hz, reach_hz)
            if not level_db > loudest_db - _FADE_DB:
                break
            f0_hz[frame], change_hz = peak_hz, (change_hz + peak_hz - last_hz) / 2
            last_hz, loudest_db = peak_hz, max(loudest_db, level_db)
    # Noise has ridges too, but none that outlast the window.
    is_lasting = np.isfinite(f0_hz).sum() * step_s > min(2 * window_s, box.duration_s / 4)
    return placed(time_s, f0_hz if is_lasting else np.full(len(time_s), np.nan))
