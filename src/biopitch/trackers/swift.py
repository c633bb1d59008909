"""SwiftF0 (Nieradzik 2025)."""

import swift_f0

from biopitch.arrays import Floats
from biopitch.compute import threads
from biopitch.trackers.base import Estimate, Request, Tracker


class Swift(Tracker):
    rate = 16_000

    def __init__(self) -> None:
        self._model = swift_f0.SwiftF0(threads=threads(), spin=False)

    def estimate(self, samples: Floats, rate: float, request: Request) -> Estimate:
        found = self._model.detect(samples, rate, request.fmin, request.fmax)
        return Estimate(found.timestamps, found.pitch_hz, found.confidence, found.confidence >= 0.5)
