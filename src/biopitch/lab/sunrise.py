"""Where the recordings were made, and the sunrise and sunset there."""

import math
from collections.abc import Sequence
from datetime import date, timedelta, timezone

import numpy as np
import pandas as pd

from biopitch.analysis.daily_activity import sunrise_and_sunset
from biopitch.core.errors import InputError
from biopitch.io.clock import as_iso
from biopitch.io.numbers import MISSING
from biopitch.io.tables import heading_for
from biopitch.results.run_record import RunRecord

Position = tuple[float, float]  # degrees north and east

_POSITION_KEYS = (["latitude", "lat"], ["longitude", "lon", "long", "lng"])
_SAME_PLACE_DEGREES = 1  # over which sunrise moves by about four minutes
_DEGREES_PER_HOUR = 15
_FAR_FROM_SUN_H = 3.5  # no country's clocks are further from the sun than western China's


def read_position(text: str, source: str) -> Position:
    """From such text as ``51.5,-0.12``."""
    try:
        latitude, longitude = map(float, text.replace("\u2212", "-").replace(",", " ").split())
    except ValueError:
        raise InputError(
            f"{source} must be degrees north and east, as in --position 51.5,-0.12, not {text!r}"
        ) from None
    return checked_position((latitude, longitude), source)


def checked_position(position: Position, source: str) -> Position:
    if not (abs(position[0]) <= 90 and abs(position[1]) <= 180):
        raise InputError(f"{source} needs a latitude within ±90 degrees and a longitude within ±180, not {position}")
    return position


def positions_of(record: RunRecord) -> dict[str, Position]:
    """By ``file``, where known: from ``--metadata``, or else from the recorder."""
    headings = [heading_for(keys, record.metadata_columns) for keys in _POSITION_KEYS]
    positions = {}
    for recording in record.recordings:
        cells = [recording.metadata.get(heading, "").replace(",", ".") for heading in headings]
        if not any(cell.casefold() in MISSING for cell in cells):
            positions[recording.file] = read_position(" ".join(cells), f"the position of {recording.file}")
        elif recording.position:
            positions[recording.file] = recording.position
    return positions


def with_sun(hours: pd.DataFrame, places: Sequence[Position], zone: timezone | None) -> tuple[pd.DataFrame, list[str]]:
    """The table with the ``sunrise`` and ``sunset`` of each ``date``, empty if they cannot be known; and notices."""
    unmarked = hours.assign(sunrise="", sunset="")
    if not (places and zone):
        lacking = [option for option, known in (("--position", places), ("--utc-offset", zone)) if not known]
        return unmarked, [f"To mark sunrise and sunset, add {' and '.join(lacking)}."]
    if np.ptp(places, axis=0).max() > _SAME_PLACE_DEGREES:
        return unmarked, ["The recordings lie too far apart for one sunrise; split them with --by, or add --position."]

    latitude, longitude = np.mean(places, axis=0).tolist()
    sun = {}
    for day in hours["date"].unique():
        times = sunrise_and_sunset(date.fromisoformat(day), latitude, longitude, zone)
        sun[day] = [as_iso(time.replace(microsecond=0)) if time else "" for time in times]
    marked = hours.join(pd.DataFrame.from_dict(sun, "index", columns=["sunrise", "sunset"]), on="date")
    ahead_of_sun_h = zone.utcoffset(None) / timedelta(hours=1) - longitude / _DEGREES_PER_HOUR
    if abs(math.remainder(ahead_of_sun_h, 24)) > _FAR_FROM_SUN_H:
        return marked, [f"{zone} is not local time at longitude {longitude:g}. Check both, or add --utc-offset."]
    return marked, []
