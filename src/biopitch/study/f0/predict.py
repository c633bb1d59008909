"""Run one tracker over a shard's calls, on each call's frame grid."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import describe, is_machine_failure
from biopitch.core.hints import Hints
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.io.calls import Call
from biopitch.study.f0.settings import Tracking
from biopitch.study.f0.tracker_choice import CallTracker, ChooseTracker
from biopitch.trackers.base import FrameGrid, Tracker
from biopitch.trackers.runner import track

log = logging.getLogger(__name__)

_COLUMN_TYPES = {
    "call": "i4",
    "time_s": "f8",
    "reference_hz": "f4",
    "candidate_hz": "f4",
    "viterbi_hz": "f4",
    "confidence": "f4",
    "voiced": "?",
}


class Prediction(NamedTuple):
    contour: Contour
    viterbi: Contour  # without any F0, unless the tracker has such a twin
    error: str = ""


def _predict(chosen: CallTracker, call: Call, grid: FrameGrid, job: Tracking) -> Prediction:
    """Track a clip as one call, as a lab would with ``--clips``. Nothing of its labels reaches the tracker."""
    sound = call.sound()
    box = Box(0, sound.duration_s)

    def contour_of(tracker: Tracker | None) -> Contour:
        if tracker is None:
            return unvoiced_contour(grid.time_s)
        hints = Hints(slowdown=tracker.slowdown or job.slowdown)
        return track(tracker, sound, box, hints, grid=grid, resample_hz=job.resample_hz, judge=False).voice.contour

    return Prediction(contour_of(chosen.tracker), contour_of(chosen.viterbi))


def predict_calls(calls: Iterable[tuple[int, Call]], choose: ChooseTracker, job: Tracking) -> pd.DataFrame:
    """A row per frame of the numbered calls.

    A call on which the tracker fails keeps its frames, empty, with the ``error``, and so scores 0. A failure of the
    machine is raised instead, so that the job fails and is run again.
    """
    window_s = job.window_ms / 1000
    columns: dict[str, list[np.ndarray]] = {name: [np.empty(0, kind)] for name, kind in _COLUMN_TYPES.items()}
    texts = {}
    for number, call in calls:
        time_s = call.grid(job.window_ms, job.step)
        try:
            prediction = _predict(choose(call), call, FrameGrid(time_s, job.step * window_s, window_s), job)
        except Exception as error:
            if is_machine_failure(error):
                raise
            log.exception("%s failed", call.file)
            prediction = Prediction(unvoiced_contour(time_s), unvoiced_contour(time_s), describe(error))

        texts[number] = (call.file, call.selection, prediction.error)
        values = {
            "call": np.full(len(time_s), number),
            "time_s": time_s + call.origin_s,
            "reference_hz": call.reference(time_s),
            "candidate_hz": prediction.contour.f0_hz,
            "viterbi_hz": prediction.viterbi.f0_hz,
            "confidence": prediction.contour.confidence,
            "voiced": prediction.contour.voiced,
        }
        for name, kind in _COLUMN_TYPES.items():
            columns[name].append(np.asarray(values[name], dtype=kind))
    frames = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
    text = pd.DataFrame.from_dict(texts, orient="index", columns=["file", "selection", "error"]).astype("category")
    return frames.join(text, on="call")
