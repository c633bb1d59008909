"""One contour as a table of times and frequencies, as in the deposit of Best et al. 2025."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection
from biopitch.io.tables import key_of, parse_table

_TIME = ("time", "times", "timesec", "timeseconds", "timems")
_FREQUENCY = tuple(
    stem + unit for stem in ("freq", "f0", "frequency", "pitch", "peakfrequency") for unit in ("", "hz", "khz")
)
_CLOCK_TIME_S = 1e8


def _is_header(keys: Collection[str]) -> bool:
    return any(key in keys for key in _TIME) and any(key in keys for key in _FREQUENCY)


def read(path: Path, text: str) -> list[Selection] | None:
    table = parse_table(path, text, _is_header)
    if table is None:
        return None
    time_key, frequency_key = (key_of(table.header[table.find(*keys) or 0]) for keys in (_TIME, _FREQUENCY))
    time_s = table.numbers(*_TIME) / (1000 if time_key == "timems" else 1)
    f0_hz = table.numbers(*_FREQUENCY) * (1000 if frequency_key.endswith("khz") else 1)
    untimed = np.flatnonzero(np.isnan(time_s) & (f0_hz > 0))
    if len(untimed):
        raise InputError(f"{path.name}, line {table.lines[untimed[0]]}: a frequency without a time")
    if (time_s > _CLOCK_TIME_S).any():
        raise InputError(f"{path.name}: its times are clock times, as ROCCA writes; count them from the file's start")
    _, order = np.unique(time_s, return_index=True)
    order = order[np.isfinite(time_s[order])]
    confidence = None if table.find("confidence") is None else table.numbers("confidence")[order]
    f0_hz = np.where(f0_hz > 0, f0_hz, np.nan)
    return [Selection(time_s=time_s[order], f0_hz=f0_hz[order], confidence=confidence, is_box=False)]
