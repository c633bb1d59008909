"""What a user may tell a tracker."""

import math
from dataclasses import dataclass

from biopitch.core.errors import InputError

# Enough to bring 250 kHz down to 250 Hz, or 1 Hz up to 1 kHz. A tracker's work grows with the factor.
_MOST_SLOWDOWN = 1000


@dataclass(frozen=True)
class Hints:
    """Limits on F0 in true hertz, a slow-down factor and the time between frames. None leaves the choice open."""

    fmin: float | None = None
    fmax: float | None = None
    slowdown: float | None = None
    step_s: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be above 0, not {value}")
        if self.slowdown and not 1 / _MOST_SLOWDOWN <= self.slowdown <= _MOST_SLOWDOWN:
            limits = f"{1 / _MOST_SLOWDOWN:g} and {_MOST_SLOWDOWN}"
            raise InputError(f"slowdown must lie between {limits}, not {self.slowdown:g}")
        if self.fmin and self.fmax and self.fmin >= self.fmax:
            raise InputError(f"fmin ({self.fmin:g} Hz) must be below fmax ({self.fmax:g} Hz)")
