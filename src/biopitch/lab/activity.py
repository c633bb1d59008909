"""``biopitch plot --activity``: put a folder's recordings on one clock, and count their calls by hour and by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timezone
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.comparing.comparison import column_as_names, natural_order
from biopitch.analysis.daily_activity import hourly_counts, sunrise_and_sunset
from biopitch.core.errors import InputError
from biopitch.io.clock import as_iso
from biopitch.io.numbers import MISSING
from biopitch.io.output import free_names
from biopitch.io.tables import heading_for
from biopitch.results.folder import Results
from biopitch.results.run_record import RecordingRecord

Position = tuple[float, float]  # degrees north and east

_NO_NAME = "(none)"
_SAME_PLACE_DEGREES = 1  # over which sunrise moves by about four minutes
_TRIGGERED_S = 20  # bat detectors end a triggered file after 15 s at most, and schedules seldom ask for less than this


@dataclass(frozen=True)
class ActivityChoices:
    by: str | None = None  # a column of the rows that are counted, or ``folder``
    position: Position | None = None  # in place of the recordings' own
    zone: timezone | None = None  # of the figure's clock, and of any recording that states none

    def __post_init__(self) -> None:
        if self.position:
            _checked(self.position, "--position")


def activity_table(results: Results, choices: ActivityChoices) -> tuple[pd.DataFrame, list[str]]:
    """A row for each group and recorded hour, and what to tell the user. docs/seasons.md defines the columns."""
    recordings, notices = _timed_recordings(results)
    by, noun = choices.by, results.noun
    is_about_recordings = by is None or _describes_recordings(results, by)
    rows = results.source.table(
        list(dict.fromkeys(["file", "status", "begin_s", *([] if is_about_recordings else [str(by)])]))
    )
    rows = rows[counts_as_call(rows) & rows["file"].isin([each.file for each in recordings])]

    tables = []
    for name, own_recordings, events in (_by_recording if is_about_recordings else _by_row)(recordings, rows, by):
        table, about_sun = _of_one_group(own_recordings, events, choices)
        tables.append((name, table.rename(columns={"n": f"n_{noun}s", "per_hour": f"{noun}s_per_hour"})))
        notices += about_sun
    if not tables:
        raise InputError(f"there are no {noun}s to split by {by}")
    if not is_about_recordings and by != "channel":
        notices.append(
            f"Each {by} is counted over the time of all the recordings. If it describes whole recordings, as a site "
            "does, give it to biopitch track with --metadata instead."
        )
    tables.sort(key=lambda named: natural_order(named[0]))
    table = pd.concat([table for _, table in tables], ignore_index=True)
    if by:
        table.insert(
            0,
            free_names([by], table.columns)[0],
            np.repeat([name for name, _ in tables], [len(each) for _, each in tables]),
        )
    return table, list(dict.fromkeys(notices))


def _timed_recordings(results: Results) -> tuple[list[RecordingRecord], list[str]]:
    """Those that were measured and have a start time, and notices about what counts as recorded."""
    measured = [each for each in results.record.recordings if not each.problem]
    timed = [each for each in measured if each.start_time and each.duration_s]
    if not timed:
        raise InputError(
            "no recording has a start time. Run biopitch track again: it reads them from the recorders' headers, from "
            "names such as SM4_20260503_235950.wav, or from a start_time column of --metadata"
        )
    notices = []
    if untimed := [each.file for each in measured if not each.start_time]:
        notices.append(f"{len(untimed)} recording(s) without a start time are left out, such as {untimed[0]}.")
    if n_failed := len(results.record.recordings) - len(measured):
        notices.append(f"{n_failed} recording(s) failed, and their time counts as not recorded.")
    if results.settings.boxes == "table" or results.settings.inside:
        notices.append(
            "The rates hold only if the tables mark every call; for recordings without any, see --all-covered."
        )
    if np.median([each.duration_s or 0 for each in timed]) < _TRIGGERED_S:
        notices.append("Most recordings are short. If sounds triggered them, report the counts and not the rates.")
    return timed, notices


def _describes_recordings(results: Results, by: str) -> bool:
    if by not in [*results.source.columns, "folder"]:
        theirs = ", ".join(["folder", "channel", *results.user_columns])
        raise InputError(f"--by: {results.noun}s.csv has no column {by!r}; choose one such as {theirs}")
    return by in ("file", *results.record.metadata_columns) or by not in results.source.columns


_Group = tuple[str, list[RecordingRecord], pd.DataFrame]  # its name, the recordings that could hold it, and its rows


def _by_recording(recordings: list[RecordingRecord], rows: pd.DataFrame, by: str | None) -> Iterator[_Group]:
    """Each group has the time of its own recordings."""
    groups: dict[str, list[RecordingRecord]] = {}
    for recording in recordings:
        facts = {"folder": PurePosixPath(recording.file).parts[:-1][:1], "file": [recording.file]}
        name = "".join(recording.metadata.get(by or "", facts.get(by or "", ""))).strip()
        groups.setdefault(name or _NO_NAME, []).append(recording)
    name_of = rows["file"].map({each.file: name for name, own in groups.items() for each in own})
    positions = rows.groupby(name_of).indices
    return ((name, own, rows.iloc[positions.get(name, [])]) for name, own in groups.items())


def _by_row(recordings: list[RecordingRecord], rows: pd.DataFrame, by: str | None) -> Iterator[_Group]:
    """Any recording could have held any group, but a channel only if it has that channel."""
    for name, own in rows.groupby(column_as_names(rows, by).replace("", _NO_NAME)):
        channel = own["channel"].iloc[0] if by == "channel" else 1
        yield str(name), [each for each in recordings if (each.n_channels or channel) >= channel], own


def _of_one_group(
    recordings: list[RecordingRecord], events: pd.DataFrame, choices: ActivityChoices
) -> tuple[pd.DataFrame, list[str]]:
    starts = {each.file: datetime.fromisoformat(each.start_time) for each in recordings}
    zone = choices.zone or _shared_zone(starts)
    clocks = [(start.astimezone(zone) if start.tzinfo else start).replace(tzinfo=None) for start in starts.values()]
    table = hourly_counts(
        pd.DataFrame({"start": clocks, "duration_s": [each.duration_s for each in recordings]}, list(starts)), events
    )
    table.insert(2, "time_zone", str(zone or ""))

    notices = []
    if choices.zone and (unstated := [file for file, start in starts.items() if not start.tzinfo]):
        notices.append(f"Clocks that state no zone, as that of {unstated[0]}, are taken to be at {zone}.")
    places = [choices.position] if choices.position else list(filter(None, map(_position_of, recordings)))
    sun = {}
    if not (places and zone):
        lacking = [option for option, known in (("--position", places), ("--utc-offset", zone)) if not known]
        notices.append(f"To mark sunrise and sunset, add {' and '.join(lacking)}.")
    elif np.ptp(places, axis=0).max() > _SAME_PLACE_DEGREES:
        notices.append("The recordings lie too far apart for one sunrise; split them with --by, or add --position.")
    else:
        latitude, longitude = np.mean(places, axis=0).tolist()
        sun = {
            day: sunrise_and_sunset(date.fromisoformat(day), latitude, longitude, zone) for day in set(table["date"])
        }
    for position, name in enumerate(["sunrise", "sunset"]):
        texts = {day: as_iso(time.replace(microsecond=0)) for day, both in sun.items() if (time := both[position])}
        table[name] = [texts.get(day, "") for day in table["date"]]
    return table, notices


def _shared_zone(starts: dict[str, datetime]) -> timezone | None:
    """The one offset that all these state; None if none states any."""
    file_by_offset = {start.utcoffset(): file for file, start in starts.items()}
    if len(file_by_offset) > 1:
        one, other, *_ = (f"{file} starts at {as_iso(starts[file])}" for file in file_by_offset.values())
        raise InputError(
            f"the recordings are not on one clock: {one}, and {other}. Give the figure's with --utc-offset, such as "
            "+01:00; a clock that states no offset is then taken to be that one"
        )
    (offset,) = file_by_offset
    return None if offset is None else timezone(offset)


def _position_of(recording: RecordingRecord) -> Position | None:
    """From ``--metadata``, or else from the recorder."""
    headings = (
        heading_for(keys, recording.metadata) for keys in (["latitude", "lat"], ["longitude", "lon", "long", "lng"])
    )
    cells = [recording.metadata.get(heading, "") for heading in headings]
    if any(cell.casefold() in MISSING for cell in cells):
        return recording.position
    return read_position(" ".join(cell.replace(",", ".") for cell in cells), f"the position of {recording.file}")


def read_position(text: str, source: str) -> Position:
    """From such text as ``51.5,-0.12``."""
    try:
        latitude, longitude = map(float, text.replace("\u2212", "-").replace(",", " ").split())
    except ValueError:
        raise InputError(
            f"{source} must be degrees north and east, as in --position 51.5,-0.12, not {text!r}"
        ) from None
    return _checked((latitude, longitude), source)


def _checked(position: Position, source: str) -> Position:
    if not (abs(position[0]) <= 90 and abs(position[1]) <= 180):
        raise InputError(f"{source} needs a latitude within ±90 degrees and a longitude within ±180, not {position}")
    return position
