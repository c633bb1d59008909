"""SwiftF0 (Nieradzik 2025)."""

import swift_f0

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers.compute import threads
from biopitch.trackers.slowed import Request, SlowedTracker


class Swift(SlowedTracker):
    rate = 16_000

    def __init__(self) -> None:
        self._model = swift_f0.SwiftF0(threads=threads(), spin=False)

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        found = self._model.detect(samples, rate, request.fmin, request.fmax)
        return Contour(found.timestamps, found.pitch_hz, found.confidence, found.confidence >= 0.5)
