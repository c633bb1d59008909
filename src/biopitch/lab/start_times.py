"""When and where each recording began, and which source says so."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import NamedTuple

from biopitch.core.errors import InputError
from biopitch.io.clock import as_iso, date_order, name_before_time, read_time, time_in_name
from biopitch.io.metadata import Metadata
from biopitch.io.numbers import MISSING
from biopitch.io.recorders import RecorderNotes
from biopitch.io.tables import heading_for

FROM_METADATA, FROM_NAME = "--metadata", "file name"
_TRIGGERED = re.compile(r"\d{8}_\d{6}T$")  # AudioMoth's name for a file whose silences are squeezed out
_TIME_OF_DAY = re.compile(r"'?\d{1,2}:")
_AGREEMENT = timedelta(minutes=1)  # between a name and a header, which recorders write a moment apart


class Start(NamedTuple):
    time: str = ""  # ISO 8601; empty if it is not known
    source: str = ""
    position: tuple[float, float] | None = None  # from the recorder


def find_starts(
    notes: Mapping[str, RecorderNotes | None], metadata: Metadata, *, from_names: bool = False
) -> tuple[dict[str, Start], list[str]]:
    """Each recording's start, by ``file``, and notices. ``from_names`` passes over the times in the files' headers.

    The first source that speaks decides. If it cannot be read, the time stays empty: a later one may be the very
    clock that it was meant to correct.
    """
    typed = _typed_times(metadata)
    order = date_order(typed.values())
    starts = {}
    remarks: dict[str, list[str]] = defaultdict(list)  # for each kind, one about each recording
    for file, noted in notes.items():
        stated = {FROM_METADATA: typed[file]} if file in typed else {}
        stated |= noted.start_times if noted and not from_names else {}
        start = Start(position=noted.position if noted else None)
        source = next(iter(stated), FROM_NAME)
        try:
            if _TRIGGERED.search(PurePosixPath(file).stem):
                raise InputError("AudioMoth left out its silences; expand it in the AudioMoth Configuration App")
            if text := stated.get(source) or time_in_name(file):
                time = read_time(text, order if source == FROM_METADATA else None)
                start = start._replace(time=as_iso(time), source=source)
                if source not in (FROM_METADATA, FROM_NAME) and _name_disagrees(file, time):
                    remarks["disagrees"].append(
                        f"{file}: its name gives another time than its {source}, {start.time}, which is used. "
                        "If the names are right, add --times-from-names"
                    )
        except InputError as error:
            remarks[f"unread {source}"].append(f"{file} has no start time ({source}): {error}")
        starts[file] = start
    return starts, [*_summary(starts), *map(_first_of, remarks.values())]


def _typed_times(metadata: Metadata) -> dict[str, str]:
    """The column ``start_time``, after the column ``date`` where it holds only a time of day."""
    times, dates = (heading_for(keys, metadata.columns) for keys in (["starttime"], ["startdate", "date"]))
    return {
        file: f"{cells[dates]} {time}" if dates and _TIME_OF_DAY.match(time) else time
        for file, cells in metadata.rows.items()
        if (time := cells.get(times, "")).casefold() not in MISSING
    }


def _name_disagrees(file: str, time: datetime) -> bool:
    """A name without a zone may be in the header's, or in UTC as older AudioMoths' are."""
    try:
        named = read_time(time_in_name(file))
    except InputError:
        return False
    zones = [named.tzinfo or time.tzinfo, named.tzinfo or UTC] if time.tzinfo else [None]
    return all(abs(named.replace(tzinfo=zone) - time) > _AGREEMENT for zone in zones)


def _summary(starts: Mapping[str, Start]) -> Iterator[str]:
    counts = Counter(start.source for start in starts.values() if start.time)
    if not counts:
        return
    sources = ", ".join(f"{source} ({count})" for source, count in counts.items())
    lacking = [file for file, start in starts.items() if not start.time]
    yield f"Start times are from: {sources}." + (f" {len(lacking)} have none, such as {lacking[0]}." if lacking else "")

    namesakes = defaultdict(list)
    for file, start in starts.items():
        if start.time and start.source != FROM_METADATA:
            namesakes[name_before_time(file), start.time].append(file)
    if pieces := next((files for files in namesakes.values() if len(files) > 1), None):
        yield (
            f"{pieces[0]} and {pieces[1]} get the same start time. If they are pieces of one recording, give each its "
            "own in a start_time column of --metadata."
        )


def _first_of(remarks: list[str]) -> str:
    return f"{remarks[0]}." + (f" Likewise {len(remarks) - 1} more." if len(remarks) > 1 else "")
