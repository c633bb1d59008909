"""pYIN (Mauch & Dixon 2014), through librosa."""

from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

import librosa
import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.dsp.viterbi import sparse_viterbi
from biopitch.trackers.slowed import Request, SlowedTracker

_LIBROSA = version("librosa")
_FLOOR_HZ = 27.5
_OCTAVES_PER_S = 35.92


def _quick_decoding() -> AbstractContextManager[Any]:
    """librosa 0.11 spends nearly all of pYIN's time on transitions that cannot happen; 1.0 prunes them itself."""
    if not _LIBROSA.startswith("0."):
        return nullcontext()
    return patch("librosa.sequence.viterbi", lambda prob, *rest, **named: sparse_viterbi(prob[0], *rest, **named)[None])


class Pyin(SlowedTracker):
    context_s = 0.05

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        frame = max(16, round((request.window_s or 3 / (request.fmin or _FLOOR_HZ * 1.5)) * rate))
        hop = max(1, round(request.step_s * rate))
        fmin = max(request.fmin or _FLOOR_HZ, 2 * rate / (frame - 4))  # two periods must fit
        fmax = min(request.fmax or np.inf, rate / 2)
        # Decoding is costly, so only the padding that the frames reach is kept.
        start = max(0, round(request.time_s[0] * rate) - frame // 2)
        stop = round(request.time_s[-1] * rate) + frame + hop
        # librosa refuses a transition band wider than the range of pitches.
        widest = max(0.0, np.log2(fmax / fmin) - 0.1) * rate / hop
        with _quick_decoding():
            f0, voiced, probability = librosa.pyin(
                samples[start:stop],
                fmin=fmin,
                fmax=fmax,
                sr=rate,
                frame_length=frame,
                hop_length=hop,
                center=False,
                max_transition_rate=min(_OCTAVES_PER_S, widest),
            )
        time_s = (start + frame // 2 + np.arange(len(f0)) * hop) / rate
        return Contour(time_s, f0, probability, voiced & (probability > 0.1))
