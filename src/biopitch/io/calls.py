"""One call, as tables, a lab's batches and the stages of a study pass it on."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.reference import frame_times, reference_f0
from biopitch.core.sound import Sound
from biopitch.io.audio import Recording
from biopitch.io.files import StrPath

NO_BOX = Box(math.nan, math.nan)
_NOT_LABELLED = "no annotation"
_FEWEST_SAMPLES = 16  # a shorter box is a stray click, not a call
_TIME_SLACK_S = 1e-3  # tables round their times
_OVERHANG_SHARE = 0.1  # of a box, that may be drawn past the recording's end


@dataclass(frozen=True)
class Call:
    """A box in a recording, with whatever else is known of it. Times count from the start of the recording."""

    box: Box = NO_BOX
    file: str = ""  # the recording: as its table names it until paired, then as results do
    problem: str = ""  # why it cannot be measured; empty if it can

    # From an annotation.
    table: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # the user's own cells, as typed
    is_drawn: bool = True  # someone drew the box around the call; False for a contour alone
    channels: tuple[int, ...] = ()  # for a box drawn across several, from 1
    label_s: Floats = field(default_factory=lambda: np.empty(0))  # a traced contour
    label_hz: Floats = field(default_factory=lambda: np.empty(0))  # NaN where unvoiced
    label_confidence: Floats | None = None

    # The clip that a study tracks, which holds the box and some context.
    path: str = ""
    audio_digest: str = ""
    time_expansion: float = 1.0
    rate: float = math.nan
    start: int = 0
    stop: int = 0

    @property
    def selection(self) -> str:
        return self.box.name

    @property
    def begin_s(self) -> float:
        return self.box.begin_s

    @property
    def end_s(self) -> float:
        return self.box.end_s

    @property
    def status(self) -> str:
        """In a study: ``ok``, ``unlabelled`` or ``failed``."""
        if self.problem:
            return "failed"
        return "unlabelled" if math.isnan(self.box.begin_s) else "ok"

    @property
    def reason(self) -> str:
        return _NOT_LABELLED if self.status == "unlabelled" else self.problem

    @property
    def origin_s(self) -> float:
        """Where the clip starts."""
        return self.start / self.rate

    def samples(self) -> Floats:
        """The clip, from one channel."""
        recording = Recording(self.path, self.time_expansion, overrule=True)
        return recording.read(self.start, self.stop, self.box.channel)[0]

    def sound(self) -> Sound:
        """The clip, whose times count from its own start."""
        return Sound.from_samples(self.samples(), self.rate)

    def grid(self, window_ms: float, step: float) -> Floats:
        """Frame centres, counted from the start of the clip."""
        return frame_times((self.stop - self.start) / self.rate, window_ms / 1000, step * window_ms / 1000)

    def reference(self, time_s: Floats) -> Floats:
        """Annotated F0 at times counted from the start of the clip."""
        return reference_f0(self.label_s, self.label_hz, time_s + self.origin_s)


# A study's table of calls. There the box spans the voiced labels, and channel 0 stands for the loudest.
WITHOUT_LABELS = [
    *("file", "selection", "status", "reason", "path", "audio_digest", "time_expansion", "channel"),
    *("rate", "start", "stop", "begin_s", "end_s"),
]
COLUMNS = [*WITHOUT_LABELS, "label_s", "label_hz"]
_PLAIN_FIELDS = ("file", "path", "audio_digest", "time_expansion", "rate", "start", "stop", "label_s", "label_hz")


def to_table(calls: list[Call]) -> pd.DataFrame:
    def cell(call: Call, name: str) -> object:
        return (call.box.channel or 0) if name == "channel" else getattr(call, name)

    return pd.DataFrame([[cell(call, name) for name in COLUMNS] for call in calls], columns=COLUMNS)


def from_row(row: Mapping[Any, Any]) -> Call:
    """The call in a row of ``to_table``, which may lack the labels."""
    box = Box(row["begin_s"], row["end_s"], channel=row["channel"] or None, name=row["selection"])
    problem = row["reason"] if row["status"] == "failed" else ""
    return Call(box, problem=problem, **{name: row[name] for name in _PLAIN_FIELDS if name in row})


def readable_calls(shard: StrPath) -> Iterator[tuple[int, Call]]:
    """Row number and call, for each call of a shard that has usable audio."""
    for number, row in enumerate(pd.read_parquet(shard).to_dict("records")):
        if row["status"] != "failed":
            yield number, from_row(row)


def box_fault(box: Box, duration_s: float, rate: float) -> str:
    """Why a box cannot hold a call in a recording of this length and rate; empty if it can."""
    overhang_s = max(_TIME_SLACK_S, _OVERHANG_SHARE * box.duration_s)
    faults = {
        "it has no begin or end time": math.isnan(box.duration_s),
        "it ends before it begins": box.duration_s < 0,
        "it begins before the recording": box.begin_s < -_TIME_SLACK_S,
        f"it runs past the end of the recording ({duration_s:.6g} s)": (
            box.begin_s >= duration_s or box.end_s > duration_s + overhang_s
        ),
        f"it is shorter than {_FEWEST_SAMPLES} samples": box.duration_s * rate < _FEWEST_SAMPLES,
        "its low frequency is not below its high frequency": box.low_hz >= box.high_hz > 0,
        f"it lies above the recording's Nyquist frequency ({rate / 2:g} Hz)": box.low_hz >= rate / 2,
    }
    return next((f"impossible selection: {why}" for why, applies in faults.items() if applies), "")
