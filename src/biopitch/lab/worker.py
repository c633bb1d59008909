"""Measure a shard's recordings. Each result is saved at once, so an interrupted job loses only one file's work."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biopitch.analysis.call import measure_call
from biopitch.analysis.fm.recordings import measure
from biopitch.analysis.fm.settings import Analysis
from biopitch.core.errors import InputError, describe
from biopitch.core.hints import Hints
from biopitch.io.annotations.selection import Selection
from biopitch.io.audio import Recording
from biopitch.io.files import write_json
from biopitch.io.output import concat, frame_table, write_parquet
from biopitch.trackers import registry

log = logging.getLogger(__name__)

CACHE = Path("cache")  # within the batch's working folder
_tracker = cache(registry.load)


def _overlaps(box: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    apart = box["low_hz"] >= other["high_hz"] > 0 or other["low_hz"] >= box["high_hz"] > 0
    return not apart and box["channel"] == other["channel"]


def track_recording(task: Mapping[str, Any], settings: Mapping[str, Any]) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """A row per box, or one for the file, and the frames with each row's number as ``call``."""
    tracker, hints = _tracker(settings["tracker"]), Hints(settings["fmin"], settings["fmax"], settings["slowdown"])
    boxes = task["boxes"] or [None]
    spans = np.array([(b["begin_s"], b["end_s"]) if b and not b["problem"] else (np.nan, np.nan) for b in boxes])
    recording, rows, frames = None, [], []
    for number, box in enumerate(boxes):
        try:
            recording = recording or Recording(task["path"], task["time_expansion"])
            if box and (fault := Selection(**box).fault(recording.duration_s, recording.rate)):
                raise InputError(fault)
            (begin, end), others = spans[number], np.arange(len(boxes)) != number
            near = others & (spans[:, 0] < 3 * end - 2 * begin) & (spans[:, 1] > 3 * begin - 2 * end)
            row, estimate = measure_call(tracker, recording, box, spans[near], hints)
            during = np.flatnonzero(others & (spans[:, 0] < end) & (spans[:, 1] > begin))
            if box and any(_overlaps(box, boxes[other]) for other in during):
                row["reason"] = "; ".join(filter(None, (row["reason"], "overlapping another box")))
            frames.append(frame_table(estimate).assign(call=number))
        except MemoryError:
            raise
        except Exception as error:
            log.exception("%s failed", task["file"])
            row = {"status": "failed", "reason": describe(error)}
        rows.append(row)
    return rows, concat([pd.DataFrame(columns=["call"], dtype=int), *frames])


def measure_all(tasks: Sequence[Mapping[str, Any]], settings: Mapping[str, Any]) -> None:
    for task in tasks:
        result = CACHE / f"{task['key']}.json"
        if result.exists():
            continue
        if settings["command"] == "fm":
            analysis = Analysis(**settings["analysis"])
            rows = measure(
                task["path"], task["file"], settings["methods"], analysis, time_expansion=task["time_expansion"]
            )
        else:
            rows, frames = track_recording(task, settings)
            write_parquet(result.with_suffix(".parquet"), frames)
        write_json(result, rows)
