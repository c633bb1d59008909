"""What trackers made for speech and music share: they hear a call slowed into their range, a block at a time."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from biopitch.core.arrays import Floats, peak_of
from biopitch.core.contour import Contour
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.regrid import on_grid
from biopitch.dsp.resample import resample
from biopitch.trackers.base import Answer, FrameGrid, Task, Tracker

BLOCK_SAMPLES = 2**22  # of the recording in memory at once
_BLOCK_SLOWED_S = 60.0  # bounds the resampled audio
_BLOCK_FRAMES = 20_000  # bounds a tracker's own arrays
_SLOWED_STEP_S = 0.01  # the usual hop for speech and music
_CONTEXT_PERIODS = 3  # what Praat's and pYIN's windows span
_USEFUL_GUESS = 0.1  # confidence; a call too faint to voice is still better placed by a guess than not at all
_PEAK = 0.9  # the networks were trained on loud audio; this leaves room for resampling to overshoot


@dataclass(frozen=True)
class Request:
    """What is asked about one block, in the seconds and hertz of the slowed audio."""

    time_s: Floats  # a tracker may answer at other times
    step_s: float
    window_s: float | None
    fmin: float | None
    fmax: float | None


class SlowedTracker(Tracker):
    """A subclass gives ``estimate``, and gets audio that is already slowed, resampled, levelled and padded."""

    rate: int | None = None  # the sample rate that it needs; None for any
    context_s: float = 0.25  # audio that it needs on each side of a frame
    best_range_hz: tuple[float, float] = (60.0, 1800.0)  # where an automatic slow-down puts the call

    @abstractmethod
    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        """Track one block, whose first sample is at time 0."""

    def follow(self, task: Task) -> Answer:
        given = task.hints.slowdown or self.slowdown
        slowdown = given or fitting_slowdown(task, self.best_range_hz)
        grid = task.grid or FrameGrid.covering(*task.span_s, _SLOWED_STEP_S / slowdown)

        block_s = min(_BLOCK_SLOWED_S / slowdown, BLOCK_SAMPLES / task.sound.rate)
        frames_per_block = int(np.clip(block_s / grid.step_s, 1, _BLOCK_FRAMES))
        parts = [
            self._follow_block(task, grid._replace(time_s=grid.time_s[block.start : block.stop]), slowdown)
            for block in split_blocks(0, len(grid.time_s), frames_per_block)
        ]
        contour = Contour(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
        return Answer(unvoice_outside(contour, task.limits.fmin, task.limits.fmax), slowdown, slowdown_chosen=not given)

    def _follow_block(self, task: Task, grid: FrameGrid, slowdown: float) -> Contour:
        sound, limits = task.sound, task.limits
        fmin = limits.fmin / slowdown if limits.fmin else None
        fmax = limits.fmax / slowdown if limits.fmax else None
        window_s = grid.window_s * slowdown if grid.window_s else None
        slowed_rate = sound.rate / slowdown

        context_s = max(self.context_s, _CONTEXT_PERIODS / fmin if fmin else 0, window_s or 0)
        margin = math.ceil(context_s * slowed_rate)
        start = round(grid.time_s[0] * sound.rate) - margin
        stop = round(grid.time_s[-1] * sound.rate) + margin + 1
        samples = sound.read_padded(start, stop)
        samples = (samples * (_PEAK / peak_of(samples))).astype("f4")
        rate = self.rate or (task.resample_hz or sound.rate) / slowdown

        origin_s = start / sound.rate
        request = Request((grid.time_s - origin_s) * slowdown, grid.step_s * slowdown, window_s, fmin, fmax)
        slowed = self.estimate(resample(samples, slowed_rate, rate), rate, request)
        true = slowed._replace(time_s=origin_s + slowed.time_s / slowdown, f0_hz=slowed.f0_hz * slowdown)
        return on_grid(true, grid.time_s)


def unvoice_outside(contour: Contour, fmin: float | None, fmax: float | None) -> Contour:
    """Unvoice the frames whose F0 lies beyond the limits. Their F0 stays, as a guess."""
    outside = (contour.f0_hz < (fmin or 0)) | (contour.f0_hz > (fmax or np.inf))
    return contour._replace(voiced=contour.voiced & ~outside)


def fitting_slowdown(task: Task, best_range_hz: tuple[float, float]) -> float:
    """1 if the call suits a tracker as it is; otherwise the power of two that centres it in the tracker's range.

    The call's pitch is taken from the biopitch tracker or, where that hears nothing, from the limits.
    """
    best_low, best_high = best_range_hz
    ours, limits = task.voices[0].contour, task.limits
    is_guessed = (ours.confidence >= _USEFUL_GUESS) & np.isfinite(ours.f0_hz)
    frames = ours.voiced if ours.voiced.any() else is_guessed
    if frames.any():
        low, high = np.percentile(ours.f0_hz[frames], [10, 90])
    else:
        low = limits.fmin or limits.fmax or best_low
        high = limits.fmax or limits.fmin or best_high
    if best_low <= low and high <= best_high:
        return 1.0
    octaves_too_high = math.log2(math.sqrt(low * high) / math.sqrt(best_low * best_high))
    return 2.0 ** round(octaves_too_high)
