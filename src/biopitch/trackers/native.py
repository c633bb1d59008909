"""The project's own tracker behind the common interface."""

from biopitch.arrays import Floats
from biopitch.pitchnet.contour import trace_samples
from biopitch.trackers.base import Estimate, Request, Tracker


class Native(Tracker):
    chooses_scale = True

    def estimate(self, samples: Floats, rate: float, request: Request) -> Estimate:
        return trace_samples(samples, rate, fmin=request.fmin, fmax=request.fmax).estimate
