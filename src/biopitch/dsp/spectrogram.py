"""Spectrograms for looking at."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.core.sound import Sound
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.resample import resample

_OVERSAMPLING = 2.2  # samples per period of the top frequency, which leaves the resampler's roll-off out of sight
_WINDOW_SAMPLES = (8, 2**16)  # fewer resolve nothing; more resolve what no picture can show
_BLOCK_SAMPLES = 2**21  # read, or transformed, at a time
_SILENCE = 1e-30  # added to the power, so that digital silence has a level
_RANGE_DB = (15, 55)  # less would hide a faint call's weaker parts; more would show the window's side lobes


class Spectrogram(NamedTuple):
    """Rows are evenly spaced from 0 Hz to ``top_hz``. Columns share the stretch of time equally."""

    level_db: Floats  # by (frequency, time), with 0 for the strongest point
    top_hz: float

    @property
    def frequency_hz(self) -> Floats:
        return np.linspace(0, self.top_hz, len(self.level_db))


def window_limits_s(sample_rate: float, top_hz: float) -> tuple[float, float]:
    """The shortest and the longest window; others are brought within these."""
    rate = min(sample_rate, _OVERSAMPLING * top_hz)
    return _WINDOW_SAMPLES[0] / rate, _WINDOW_SAMPLES[1] / rate


def spectrogram_between(
    sound: Sound, begin_s: float, end_s: float, *, window_s: float, top_hz: float, columns: int, rows: int = 256
) -> Spectrogram:
    """Levels under a Hann window, in at least about ``rows`` rows. Memory does not grow with the stretch.

    Where a column is wider than half a window, it holds the strongest of several frames, so that no short note is
    missed. Time outside the sound counts as silence.
    """
    top_hz = min(top_hz, sound.rate / 2)
    rate = min(sound.rate, _OVERSAMPLING * top_hz)
    length = float(np.clip(window_s * rate, *_WINDOW_SAMPLES))  # in samples, which need not be whole
    window = np.cos(np.pi * np.arange(-int(length / 2), int(length / 2) + 1) / length) ** 2
    size = len(window)
    n_fft = fft.next_fast_len(max(size, round(rows * rate / top_hz)))
    n_rows = min(round(top_hz / rate * n_fft), n_fft // 2) + 1

    column_s = (end_s - begin_s) / columns
    frames_per_column = math.ceil(column_s * rate / (length / 2))
    samples_per_column = max(column_s * sound.rate, frames_per_column * n_fft)
    power = np.empty((n_rows, columns))
    for block in split_blocks(0, columns, max(1, int(_BLOCK_SAMPLES / samples_per_column))):
        frame_numbers = np.arange(block.start * frames_per_column, block.stop * frames_per_column)
        centres_s = begin_s + (frame_numbers + 0.5) * column_s / frames_per_column
        frames = _frames_at(sound, centres_s, rate, size)
        frame_power = np.abs(fft.rfft(frames * window, n_fft)[:, :n_rows]) ** 2
        power[:, block.start : block.stop] = frame_power.reshape(-1, frames_per_column, n_rows).max(axis=1).T
    power += _SILENCE
    return Spectrogram(10 * np.log10(power / power.max()), (n_rows - 1) * rate / n_fft)


def _frames_at(sound: Sound, centres_s: Floats, rate: float, size: int) -> Floats:
    """A frame of ``size`` samples at ``rate`` around each of the rising times."""
    reach_s = size / rate
    start = math.floor((centres_s[0] - reach_s) * sound.rate)
    stop = math.ceil((centres_s[-1] + reach_s) * sound.rate)
    samples = np.zeros(stop - start, dtype="f4")
    first, last = max(start, 0), min(stop, sound.n_samples)
    if first < last:
        heard = sound.read(first, last)
        samples[first - start :][: len(heard)] = heard - heard.mean()
    samples = resample(samples, sound.rate, rate)
    middles = np.rint((centres_s - start / sound.rate) * rate).astype(int)
    return sliding_window_view(samples, size)[middles - size // 2]


def pale_noise_range_db(level_db: Floats) -> float:
    """The decibels from black to white: white is the median level, so that the background shows, but pale."""
    sounding = level_db[
        :, level_db.max(axis=0) > level_db.max() - 200
    ]  # silence beyond a recording's ends is no background
    return float(np.clip(-np.median(sounding), *_RANGE_DB))


def spectrogram(
    samples: Floats, rate: float, window_s: float, top_hz: float, columns: int = 500
) -> tuple[Floats, float]:
    """Darkness from 0 to 1, linear in decibels, by (frequency, time); and the frequency at its top."""
    sound = Sound.from_samples(samples, rate)
    picture = spectrogram_between(sound, 0, sound.duration_s, window_s=window_s, top_hz=top_hz, columns=columns)
    return np.maximum(1 + picture.level_db / pale_noise_range_db(picture.level_db), 0), picture.top_hz
