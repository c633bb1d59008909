"""Track audio of any length with any tracker, choosing whatever the caller leaves open."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.trackers import driver
from biopitch.trackers.base import Tracker
from biopitch.trackers.pitchnet.contour import Trace, trace

_BLOCK = 2**22
_SLOWED_STEP_S = 0.01


@dataclass
class Tracked:
    estimate: Contour
    reliability: float
    guide: Trace  # the biopitch tracker's reading, which judges any other tracker's


def fitting_slowdown(guide: Trace, best_range_hz: tuple[float, float], hints: Hints) -> float:
    """1 if the call suits a tracker as it is; otherwise the power of two that centres it in the tracker's range."""
    heard = guide.f0_hz[guide.estimate.voiced]
    if len(heard):
        low, high = np.percentile(heard, [10, 90])
    else:
        low, high = hints.fmin or hints.fmax or best_range_hz[0], hints.fmax or hints.fmin or best_range_hz[1]
    if best_range_hz[0] <= low and high <= best_range_hz[1]:
        return 1.0
    return float(2 ** np.round(np.log2(low * high / np.prod(best_range_hz)) / 2))


def track_span(
    tracker: Tracker,
    read: Callable[[int, int], Floats],
    n_samples: int,
    rate: float,
    span: tuple[int, int],
    hints: Hints,
) -> Tracked:
    """Track the samples in ``span``. Times count from sample 0."""
    native = tracker.chooses_scale
    guide = trace(
        read, n_samples, rate, span=span, fmin=hints.fmin, fmax=hints.fmax, slowdown=hints.slowdown if native else None
    )
    if native and not hints.step_s:
        return Tracked(guide.estimate, guide.reliability, guide)
    slowdown = hints.slowdown or tracker.slowdown or fitting_slowdown(guide, tracker.best_range_hz, hints)
    step_s = hints.step_s or _SLOWED_STEP_S / slowdown
    if step_s * rate < 1 and hints.step_s:
        raise InputError(f"step_s ({step_s:g} s) is shorter than one sample")
    first = np.ceil(span[0] / rate / step_s)
    time_s = np.arange(first, max(first + 1, span[1] / rate / step_s)) * step_s
    if native:
        return Tracked(driver.on_grid(guide.estimate, time_s), guide.reliability, guide)
    margin = round(tracker.context(hints.fmin and hints.fmin / slowdown, None) / slowdown * rate)
    parts = []
    for times in np.array_split(time_s, min(len(time_s), 1 + (span[1] - span[0]) // _BLOCK)):
        start = int(np.clip(round(times[0] * rate) - margin, 0, n_samples - 1))
        samples = read(start, min(n_samples, round(times[-1] * rate) + margin + 1))
        found = driver.run(
            tracker, samples, rate, times - start / rate, step_s, slowdown=slowdown, fmin=hints.fmin, fmax=hints.fmax
        )
        parts.append(found._replace(time_s=times))
    estimate = driver.join(parts)
    agrees = np.abs(np.log2(driver.on_grid(estimate, guide.time_s).f0_hz / guide.f0_hz)) < 1 / 24
    return Tracked(estimate, guide.reliability * guide.mean_over_call(agrees * 1.0), guide)
