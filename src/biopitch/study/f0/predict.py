"""Run one tracker over a shard's calls, on each call's frame grid."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import describe, is_machine_failure
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.io.calls import Call
from biopitch.trackers.base import FrameGrid, Tracker
from biopitch.trackers.runner import track

log = logging.getLogger(__name__)

Predictor = Callable[[Call, Floats], list[Contour]]  # the estimate, then perhaps its Viterbi-decoded twin
_TYPES = {
    "call": "i4",
    "time_s": "f8",
    "reference_hz": "f4",
    "candidate_hz": "f4",
    "viterbi_hz": "f4",
    "confidence": "f4",
    "voiced": "?",
}


def with_trackers(choose: Callable[[Call], list[Tracker]], taxon: Mapping[str, Any]) -> Predictor:
    """Predict through the runner, with the taxon's window and slow-down."""
    window_s = taxon["window_ms"] / 1000

    def predict(call: Call, time_s: Floats) -> list[Contour]:
        sound = Sound.from_samples(call.samples(), call.rate)
        box, grid = Box(0, sound.duration_s), FrameGrid(time_s, taxon["step"] * window_s, window_s)
        return [
            track(t, sound, box, Hints(slowdown=t.slowdown or taxon["slowdown"]), grid=grid, judge=False).voice.contour
            for t in choose(call)
        ]

    return predict


def predict_calls(calls: Iterable[tuple[int, Call]], predict: Predictor, window_ms: float, step: float) -> pd.DataFrame:
    """A row per frame. A call on which the tracker fails keeps its frames, empty, with the ``error``."""
    columns: dict[str, list[np.ndarray]] = {name: [np.empty(0, kind)] for name, kind in _TYPES.items()}
    names = {}
    for number, call in calls:
        time_s, error = call.grid(window_ms, step), ""
        nothing = np.full(len(time_s), np.nan)
        try:
            estimate, *others = predict(call, time_s)
        except Exception as problem:
            if is_machine_failure(problem):
                raise
            log.exception("%s failed", call.file)
            estimate, others = Contour(time_s, nothing, np.zeros(len(time_s)), np.zeros(len(time_s), bool)), []
            error = describe(problem)
        names[number] = (call.file, call.selection, error)
        values = (
            np.full(len(time_s), number),
            time_s + call.origin_s,
            call.reference(time_s),
            estimate.f0_hz,
            others[0].f0_hz if others else nothing,
            estimate.confidence,
            estimate.voiced,
        )
        for (name, kind), array in zip(_TYPES.items(), values, strict=True):
            columns[name].append(np.asarray(array, dtype=kind))
    frames = pd.DataFrame({name: np.concatenate(parts) for name, parts in columns.items()})
    text = pd.DataFrame.from_dict(names, orient="index", columns=["file", "selection", "error"]).astype("category")
    return frames.join(text, on="call")
