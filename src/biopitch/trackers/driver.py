"""Run a tracker: the one place for slow-down, resampling, padding, blocks and the clock."""

import numpy as np

from biopitch.core.arrays import Floats, neighbours, peak_of
from biopitch.core.contour import Contour
from biopitch.dsp.resample import resample
from biopitch.trackers.base import Request, Tracker

_BLOCK_S = 60.0  # slowed seconds
_BLOCK_FRAMES = 20_000
_LARGEST_GLIDE_OCTAVES = 0.5


def on_grid(estimate: Contour, time_s: Floats) -> Contour:
    """Resample an estimate. F0 is interpolated along a contour, but never across a gap or a leap."""
    if len(estimate.time_s) == 0:
        return Contour(time_s, np.full(len(time_s), np.nan), np.zeros(len(time_s)), np.zeros(len(time_s), bool))
    position, before, after, nearest = neighbours(time_s, estimate.time_s)
    octaves = np.log2(np.where(estimate.f0_hz > 0, estimate.f0_hz, np.nan))
    change = octaves[after] - octaves[before]
    joined = (np.abs(change) < _LARGEST_GLIDE_OCTAVES) & (estimate.voiced[before] >= estimate.voiced[nearest])
    joined &= estimate.voiced[after] >= estimate.voiced[nearest]
    f0_hz = 2 ** np.where(joined, octaves[before] + (position - before) * change, octaves[nearest])
    confidence = np.interp(time_s, estimate.time_s, np.clip(np.nan_to_num(estimate.confidence), 0, 1))
    return Contour(time_s, f0_hz, confidence, estimate.voiced[nearest] & np.isfinite(f0_hz))


def join(parts: list[Contour]) -> Contour:
    return Contour(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def mute_silence(estimate: Contour, samples: Floats, rate: float, reach_s: float) -> Contour:
    """Unvoice frames in digital silence, which trackers were never shown and answer at random."""
    changes = np.flatnonzero(np.diff(samples))
    reach = max(reach_s * rate, 2)
    first, last = (np.searchsorted(changes, estimate.time_s * rate + side * reach) for side in (-1, 1))
    # A low call in a quiet, coarsely quantised file holds one value for a good part of a period.
    period = rate / np.where(estimate.f0_hz > 0, estimate.f0_hz, np.inf) / 2
    around = [np.searchsorted(changes, estimate.time_s * rate + side * period) for side in (-1, 1)]
    at = np.clip(np.rint(estimate.time_s * rate).astype(int), 0, len(samples) - 1)
    sound = (last > first) | ((around[1] > around[0]) & (samples[at] != 0))
    return estimate._replace(confidence=estimate.confidence * sound, voiced=estimate.voiced & sound)


def run(
    tracker: Tracker,
    samples: Floats,
    rate: float,
    time_s: Floats,
    step_s: float,
    *,
    slowdown: float = 1.0,
    window_s: float | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
) -> Contour:
    """Track at the evenly spaced ``time_s``. Arguments and result are in true seconds and hertz."""
    if tracker.chooses_scale:
        found = tracker.estimate(samples, rate, Request(time_s, step_s, None, fmin, fmax))
        return mute_silence(on_grid(found, time_s), samples, rate, step_s / 2)
    slow_rate = rate / slowdown
    low, high = (hz / slowdown if hz else None for hz in (fmin, fmax))
    window = window_s * slowdown if window_s else None
    margin = int(np.ceil(tracker.context(low, window) * slow_rate))
    gain = 0.9 / peak_of(samples)
    per_block = int(np.clip(_BLOCK_S / (step_s * slowdown), 1, _BLOCK_FRAMES))
    parts = []
    for first in range(0, len(time_s), per_block):
        times = time_s[first : first + per_block]
        start, stop = round(times[0] * rate) - margin, round(times[-1] * rate) + margin + 1
        block = np.pad(samples[max(start, 0) : stop] * gain, (max(-start, 0), max(stop - len(samples), 0)))
        block = resample(block.astype("f4"), slow_rate, tracker.rate or slow_rate)
        origin = start / rate
        request = Request((times - origin) * slowdown, step_s * slowdown, window, low, high)
        found = tracker.estimate(block, tracker.rate or slow_rate, request)
        parts.append(
            on_grid(found._replace(time_s=origin + found.time_s / slowdown, f0_hz=found.f0_hz * slowdown), times)
        )
    estimate = join(parts)
    outside = (estimate.f0_hz < (fmin or 0)) | (estimate.f0_hz > min(fmax or np.inf, rate / 2))
    estimate = estimate._replace(voiced=estimate.voiced & ~outside)
    return mute_silence(estimate, samples, rate, step_s / 2)
