"""The project's own tracker behind the common interface."""

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers.base import Request, Tracker
from biopitch.trackers.pitchnet.contour import trace_samples


class Native(Tracker):
    chooses_scale = True

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        return trace_samples(samples, rate, fmin=request.fmin, fmax=request.fmax).estimate
