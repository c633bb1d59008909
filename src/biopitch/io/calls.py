"""One annotated call, as the stages of the benchmark pass it on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from biopitch.core.arrays import Floats
from biopitch.core.reference import frame_times, reference_f0
from biopitch.io.audio import Recording
from biopitch.io.files import StrPath


@dataclass
class Call:
    """A clip of a recording. Label times count from the start of the recording."""

    file: str
    selection: str = ""
    status: str = "ok"  # or "unlabelled", or "failed" with a reason
    reason: str = ""
    path: str = ""
    audio_digest: str = ""
    time_expansion: float = 1.0
    channel: int = 0  # 0 for the loudest
    rate: float = np.nan
    start: int = 0
    stop: int = 0
    begin_s: float = np.nan  # of the labels
    end_s: float = np.nan
    label_s: Floats = field(default_factory=lambda: np.empty(0))
    label_hz: Floats = field(default_factory=lambda: np.empty(0))

    def samples(self) -> Floats:
        return Recording(self.path, self.time_expansion).read(self.start, self.stop, self.channel or None)[0]

    @property
    def origin_s(self) -> float:
        return self.start / self.rate

    def grid(self, window_ms: float, step: float) -> Floats:
        """Frame centres, counted from the start of the clip."""
        return frame_times((self.stop - self.start) / self.rate, window_ms / 1000, step * window_ms / 1000)

    def reference(self, time_s: Floats) -> Floats:
        """Annotated F0 at times counted from the start of the clip."""
        return reference_f0(self.label_s, self.label_hz, time_s + self.origin_s)


COLUMNS = [item.name for item in fields(Call)]
WITHOUT_LABELS = [name for name in COLUMNS if not name.startswith("label_")]


def to_table(calls: list[Call]) -> pd.DataFrame:
    return pd.DataFrame([vars(call) for call in calls], columns=COLUMNS)


def from_row(row: dict[Any, Any]) -> Call:
    return Call(**{name: row[name] for name in COLUMNS if name in row})


def readable_calls(shard: StrPath) -> Iterator[tuple[int, Call]]:
    """Row number and call, for each call of a shard that has usable audio."""
    for number, row in enumerate(pd.read_parquet(shard).to_dict("records")):
        if row["status"] != "failed":
            yield number, from_row(row)
