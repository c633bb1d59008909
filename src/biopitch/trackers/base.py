"""The interface that a tracker implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour


@dataclass(frozen=True)
class Request:
    """What is asked of a tracker, in the seconds and hertz of the audio that it is given."""

    time_s: Floats  # a tracker may answer at other times; the driver interpolates
    step_s: float
    window_s: float | None
    fmin: float | None
    fmax: float | None


class Tracker(ABC):
    """Estimates F0 from audio that is already slowed, resampled and padded."""

    rate: int | None = None  # the sample rate it needs; None for any
    context_s: float = 0.25  # audio it needs on each side of a frame
    best_range_hz: tuple[float, float] = (60.0, 1800.0)  # where an automatic slow-down puts the call
    slowdown: float | None = None  # the factor it was trained with
    chooses_scale = False  # True: it takes the whole audio as recorded, neither slowed nor padded

    def context(self, fmin: float | None, window_s: float | None) -> float:
        """Seconds of padding, which grow with the longest period and window asked for."""
        return max(self.context_s, 3 / fmin if fmin else 0, window_s or 0)

    @abstractmethod
    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        """Track one block; its first sample is at time 0."""
