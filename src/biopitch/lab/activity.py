"""``biopitch plot --activity``: put a folder's recordings on one clock, and count their calls by hour and by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.comparing.comparison import column_as_names, natural_order
from biopitch.analysis.comparing.question import MOST_GROUPS
from biopitch.analysis.daily_activity import hourly_counts
from biopitch.core.errors import InputError
from biopitch.io.clock import as_iso
from biopitch.io.output import free_names
from biopitch.lab.sunrise import Position, checked_position, positions_of, with_sun
from biopitch.results.folder import Results
from biopitch.results.run_record import RecordingRecord

_NO_NAME = "(none)"
_TRIGGERED_S = 20  # bat detectors commonly end a triggered file after 15 s, and schedules seldom ask for so little


@dataclass(frozen=True)
class ActivityChoices:
    by: str | None = None  # a column of the rows that are counted, or ``folder``
    position: Position | None = None  # in place of the recordings' own
    zone: timezone | None = None  # of the figure's clock, and of any recording that states none

    def __post_init__(self) -> None:
        if self.position:
            checked_position(self.position, "--position")


class _Group(NamedTuple):
    name: str
    recordings: list[RecordingRecord]  # those in which it could have been heard
    rows: pd.DataFrame


def activity_table(results: Results, choices: ActivityChoices) -> tuple[pd.DataFrame, list[str]]:
    """A row for each group and recorded hour, and what to tell the user. docs/seasons.md defines the columns."""
    recordings, notices = _timed_recordings(results)
    by, noun = choices.by, results.noun
    by_row = [by] if by and not _describes_recordings(results, by) else []
    rows = results.source.table(list(dict.fromkeys(["file", "status", "begin_s", *by_row])))
    if n_failed := int(((rows["status"] == "failed") & rows["begin_s"].notna()).sum()):
        notices.append(f"{n_failed} failed row(s) of calls.csv are not counted.")
    rows = rows[counts_as_call(rows) & rows["file"].isin([each.file for each in recordings])]

    groups = list(_by_row(recordings, rows, *by_row) if by_row else _by_recording(recordings, rows, by))
    if by_row and by != "channel":
        notices.append(
            f"Each {by} is counted over the time of all the recordings. If it describes whole recordings, as a site "
            "does, give it to biopitch track with --metadata instead."
        )

    positions = (
        {each.file: choices.position for each in recordings} if choices.position else positions_of(results.record)
    )
    tables = {}
    for group in sorted(groups, key=lambda group: natural_order(group.name)):
        hours, zone, about_clock = _on_one_clock(group, choices.zone)
        places = [positions[each.file] for each in group.recordings if each.file in positions]
        tables[group.name], about_sun = with_sun(hours, places, zone)
        notices += about_clock + about_sun
    table = pd.concat(tables).rename(columns={"n": f"n_{noun}s", "per_hour": f"{noun}s_per_hour"})
    if by:
        table.insert(0, free_names([by], table.columns)[0], table.index.get_level_values(0))
    return table.reset_index(drop=True), list(dict.fromkeys(notices))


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


def _by_recording(recordings: list[RecordingRecord], rows: pd.DataFrame, by: str | None) -> Iterator[_Group]:
    """Each group has the time of its own recordings."""
    groups: dict[str, list[RecordingRecord]] = {}
    for recording in recordings:
        groups.setdefault(_group_of(recording, by) or _NO_NAME, []).append(recording)
    name_of = rows["file"].map({each.file: name for name, own in groups.items() for each in own})
    positions = rows.groupby(name_of).indices
    return (_Group(name, own, rows.iloc[positions.get(name, [])]) for name, own in groups.items())


def _group_of(recording: RecordingRecord, by: str | None) -> str:
    if by in recording.metadata:
        return recording.metadata[by].strip()
    if by == "folder" and "/" in recording.file:
        return recording.file.partition("/")[0]
    return recording.file if by == "file" else ""


def _by_row(recordings: list[RecordingRecord], rows: pd.DataFrame, by: str) -> Iterator[_Group]:
    """Any recording could have held any group, but a channel only if it has that channel."""
    names = column_as_names(rows, by).replace("", _NO_NAME)
    if not 0 < names.nunique() <= MOST_GROUPS:
        raise InputError(f"--by: {by} has {names.nunique():,} values, and must have from 1 to {MOST_GROUPS}")
    for name, own in rows.groupby(names):
        channel = own["channel"].iloc[0] if by == "channel" else 1
        yield _Group(str(name), [each for each in recordings if (each.n_channels or channel) >= channel], own)


def _on_one_clock(group: _Group, stated: timezone | None) -> tuple[pd.DataFrame, timezone | None, list[str]]:
    """A group's hourly counts, the zone of their clock if it is known, and notices."""
    starts = {each.file: datetime.fromisoformat(each.start_time) for each in group.recordings}
    zone = stated or _shared_zone(starts)
    clocks = [(start.astimezone(zone) if start.tzinfo else start).replace(tzinfo=None) for start in starts.values()]
    durations_s = [each.duration_s for each in group.recordings]
    hours = hourly_counts(pd.DataFrame({"start": clocks, "duration_s": durations_s}, list(starts)), group.rows)
    hours.insert(2, "time_zone", str(zone or ""))
    unstated = [file for file, start in starts.items() if stated and not start.tzinfo]
    return (
        hours,
        zone,
        [f"Clocks that state no zone, as that of {file}, are taken to be at {zone}." for file in unstated[:1]],
    )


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
