"""One contour as a table of times and frequencies, as in the deposit of Best et al. 2025."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.columns import HERTZ_IN, frequency_unit, time_unit
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call
from biopitch.io.numbers import to_seconds
from biopitch.io.tables import parse_table

_TIME = ("time", "times", "timesec", "timeseconds", "timems")
_FREQUENCY = tuple(
    stem + unit for stem in ("freq", "f0", "frequency", "pitch", "peakfrequency") for unit in ("", "hz", "khz")
)
_CLOCK_TIME_S = 1e8  # three years, so a date and not a time in a recording


def _is_header(keys: Collection[str]) -> bool:
    return any(key in keys for key in _TIME) and any(key in keys for key in _FREQUENCY)


def read(path: Path, text: str, options: TableOptions) -> Annotation | None:
    table = parse_table(path, text, _is_header)
    if table is None:
        return None
    time, frequency, confidence = table.find(*_TIME) or 0, table.find(*_FREQUENCY) or 0, table.find("confidence")
    if len({(row[0], row[1]) for row in table.rows}) > 1 and table.keys[:2] == ["file", "selection"]:
        raise InputError(f"{path.name}: holds the contours of many calls; to measure them again, give calls.csv")
    mark = table.decimal_mark([time, frequency, confidence], options.decimal)
    seconds = time_unit(table.header[time]) or options.time_unit or "s"
    hertz = frequency_unit(table.header[frequency]) or options.frequency_unit or "Hz"
    time_s = table.values(time, mark, convert=to_seconds) / (1000 if seconds == "ms" else 1)
    f0_hz = table.values(frequency, mark) * HERTZ_IN[hertz]

    untimed = np.flatnonzero(np.isnan(time_s) & (f0_hz > 0))
    if len(untimed):
        raise InputError(f"{path.name}, line {table.lines[untimed[0]]}: a frequency without a time")
    if (time_s > _CLOCK_TIME_S).any():
        raise InputError(f"{path.name}: its times are clock times, as ROCCA writes; count them from the file's start")
    _, order = np.unique(time_s, return_index=True)
    order = order[np.isfinite(time_s[order])]
    call = Call(
        is_drawn=False,
        label_s=time_s[order],
        label_hz=np.where(f0_hz > 0, f0_hz, np.nan)[order],
        label_confidence=None if confidence is None else table.values(confidence, mark)[order],
    )
    reading = (f"times from {table.header[time]!r}, in {seconds}", f"F0 from {table.header[frequency]!r}, in {hertz}")
    return Annotation("contour", [call], reading)
