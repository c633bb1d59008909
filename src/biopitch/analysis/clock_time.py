"""From seconds in a recording to the time on the clock."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_CLOCK_LENGTH = len("2026-05-04T00:00:05.000")  # any offset from UTC follows


def clock_times(file: "pd.Series[str]", time_s: "pd.Series[float]", start_times: Mapping[str, str]) -> "pd.Series[str]":
    """ISO 8601 text with the offset of each recording's start, or empty. ``time_s`` are real seconds, never slowed."""
    position, files = pd.factorize(file)
    starts = [start_times.get(name, "") for name in files]
    clocks = np.array([start[:_CLOCK_LENGTH] for start in starts], "datetime64[ms]")[position]
    offsets = np.array([start[_CLOCK_LENGTH:] for start in starts], object)[position]
    times = clocks + np.rint(1000 * time_s.to_numpy(float)).astype("timedelta64[ms]")
    is_known = ~np.isnat(times)
    texts = np.full(len(times), "", object)
    texts[is_known] = np.datetime_as_string(times[is_known]).astype(object) + offsets[is_known]
    return pd.Series(texts, file.index, dtype=str)
