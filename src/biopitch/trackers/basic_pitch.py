"""basic-pitch (Bittner et al. 2022): the strongest bin of its contour output, from its ONNX model."""

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.trackers.compute import onnx_session, package_file
from biopitch.trackers.salience import restrict
from biopitch.trackers.slowed import Request, SlowedTracker

# The model reads a window of samples, and answers with a frame per hop. Frames near its edges lack context.
_WINDOW, _HOP = 43_844, 256
_FRAMES, _EDGE = 172, 15
_VOICED_ABOVE = 0.3  # basic-pitch's own threshold for a frame
# Each semitone has three bins, and the middle one is the note.
_BIN_HZ = 27.5 * 2 ** ((np.arange(264) - 1) / 36)


class BasicPitch(SlowedTracker):
    rate = 22_050

    def __init__(self) -> None:
        self._session = onnx_session(package_file("basic_pitch", "saved_models/icassp_2022/nmp.onnx"))

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        # Windows advance by whole frames, so that the clock cannot drift.
        advance = (_FRAMES - 2 * _EDGE) * _HOP
        padded = np.pad(samples, (0, _WINDOW))
        parts = []
        for start in range(0, len(samples) - 2 * _EDGE * _HOP, advance):
            window = padded[None, start : start + _WINDOW, None]
            (contour,) = self._session.run(["StatefulPartitionedCall:0"], {"serving_default_input_2:0": window})
            parts.append(contour[0, _EDGE:-_EDGE])
        salience = restrict(np.concatenate(parts), _BIN_HZ, request.fmin, request.fmax)
        confidence = salience.max(1)
        time_s = (_EDGE + np.arange(len(salience))) * _HOP / rate
        f0_hz = np.where(confidence > 0, _BIN_HZ[salience.argmax(1)], np.nan)
        return Contour(time_s, f0_hz, confidence, confidence > _VOICED_ABOVE)
