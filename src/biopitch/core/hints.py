"""What a user may tell a tracker."""

import math
from dataclasses import dataclass

from biopitch.core.errors import InputError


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
        if self.fmin and self.fmax and self.fmin >= self.fmax:
            raise InputError(f"fmin ({self.fmin:g} Hz) must be below fmax ({self.fmax:g} Hz)")
