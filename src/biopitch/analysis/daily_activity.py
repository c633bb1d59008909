"""Calls per recorded hour, by date and hour of the day; and when the sun rose and set."""

from collections.abc import Callable
from datetime import date, datetime, timezone

import numpy as np
import pandas as pd
from astral import Observer, sun

HOUR_S = 3600
_EPOCH = pd.Timestamp(0)


def hourly_counts(recordings: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Count events and recorded time in each hour of the clock.

    Parameters
    ----------
    recordings
        Indexed by ``file``, with the ``start`` of each on one clock, without a zone, and its ``duration_s``.
        Two that run at once both count, as two recorders' effort does.
    events
        The ``file`` and ``begin_s`` of each call or bout. It counts in the hour in which it begins.

    Returns
    -------
    pandas.DataFrame
        ``date``, ``hour``, ``recorded_s``, ``n`` and ``per_hour``. An hour of which nothing was recorded has no row.
    """
    start_s = (recordings["start"] - _EPOCH).dt.total_seconds()
    end_s = (start_s + recordings["duration_s"]).round(3)  # or rounding errors would reach into the next hour
    first_hour, last_hour = start_s // HOUR_S, np.maximum(np.ceil(end_s / HOUR_S) - 1, start_s // HOUR_S)

    pieces = pd.DataFrame({"start_s": start_s, "end_s": end_s, "hour": first_hour})
    pieces = pieces.loc[pieces.index.repeat((last_hour - first_hour + 1).astype(int))]
    hour = pieces["hour"] + pieces.groupby(level=0).cumcount()
    within_s = np.minimum(pieces["end_s"], (hour + 1) * HOUR_S) - np.maximum(pieces["start_s"], hour * HOUR_S)
    recorded_s = within_s.groupby(hour.to_numpy()).sum().round(3)

    in_recording_s = events["begin_s"].clip(lower=0).to_numpy(float)  # a table's box may begin a hair before it
    event_hour = (start_s.loc[events["file"]] + in_recording_s) // HOUR_S
    n = event_hour.value_counts().reindex(recorded_s.index, fill_value=0)
    clock = pd.to_datetime(recorded_s.index * HOUR_S, unit="s")
    columns = {"date": clock.strftime("%Y-%m-%d"), "hour": clock.hour, "recorded_s": recorded_s, "n": n}
    return pd.DataFrame(columns | {"per_hour": (HOUR_S * n / recorded_s).round(3)}).reset_index(drop=True)


def sunrise_and_sunset(day: date, latitude: float, longitude: float, zone: timezone) -> list[datetime | None]:
    """When the sun's upper edge crosses a level horizon on that date of the zone. None if it does not."""

    def crossing(find: Callable[..., datetime]) -> datetime | None:
        try:
            return find(Observer(latitude, longitude), day, zone)
        except ValueError:
            return None

    return [crossing(sun.sunrise), crossing(sun.sunset)]
