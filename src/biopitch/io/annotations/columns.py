"""Which column of a table of boxes plays which role, and which program wrote it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from biopitch.core.errors import InputError
from biopitch.io.annotations.options import TableOptions
from biopitch.io.files import AUDIO_SUFFIXES, suffix_of
from biopitch.io.numbers import is_number
from biopitch.io.tables import Table, key_of

_MILLISECONDS = ("ms", "msec", "milliseconds")
_SECONDS = ("sec", "secs", "seconds")
_TIME_UNITS = ("s", *_SECONDS, *_MILLISECONDS)
_ENDS_IN_LONE_S = re.compile(r"([\W_][sS]|[a-z]S)[\W_]*$")
_ENDS_IN_KHZ = re.compile(r"(khz|[\W_]k[\W_]hz)[\W_]*$", re.IGNORECASE)
_FREQUENCY_UNITS = ("hz", "khz")
HERTZ_IN = {"Hz": 1, "kHz": 1000}


def _tiers(stems: str, units: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Headings that name a unit, then those that do not."""
    return [tuple(stem + unit for stem in stems.split() for unit in units), tuple(stems.split())]


# Keys of headings, in tiers: the first tier that a table has a column in decides.
_BEGIN = [
    ("begins",),
    ("begintimes",),
    *_tiers("begintime begin starttime start onset onsettime tmin tstart timestart", _TIME_UNITS),
]
_END = [("ends",), ("endtimes",), *_tiers("endtime end stoptime stop offsettime tmax tend timeend", _TIME_UNITS)]
_OFFSET = _tiers("offset", _TIME_UNITS)  # the end of a call after an onset, but its start before a duration
_DURATION = _tiers("duration deltatime calllength", _TIME_UNITS) + _tiers("dur length", _TIME_UNITS)
_FILE_OFFSET: list[tuple[str, ...]] = [("fileoffsets", "fileoffset")]
_LOW = _tiers("lowfreq low lowfrequency lowf bottomfreq flow freqlow lowerfreq lowerfrequency", _FREQUENCY_UNITS)
_HIGH = _tiers("highfreq high highfrequency highf topfreq fhigh freqhigh upperfreq upperfrequency", _FREQUENCY_UNITS)
# Only as a pair, since Raven's "Max Freq (Hz)" is the loudest frequency and not a limit.
_MIN = _tiers("fmin minfreq freqmin minf minfrequency minimumfrequency frequencymin", _FREQUENCY_UNITS)
_MAX = _tiers("fmax maxfreq freqmax maxf maxfrequency maximumfrequency frequencymax", _FREQUENCY_UNITS)
_FILE = (
    *("beginfile", "soundfiles", "infile", "file", "filename", "soundfile", "recording", "audiofile", "wav"),
    *("wavfile", "sourcefile", "beginpath", "filepath", "audiopath", "path"),
)
_LIKE_A_LIMIT = re.compile(r"freq|hz|^f\d?$|^f?(lo|hi|low|high|min|max)f?$|^(bottom|top|lower|upper|floor|ceiling)")


@dataclass(frozen=True)
class Tool:
    """A program whose tables are known by some of their headings, and what its tables leave unsaid."""

    name: str
    keys: tuple[str, ...]
    usual_units: Literal["real", "played"] | None = None
    first_channel: int | None = 1
    frequency_unit: Literal["Hz", "kHz"] | None = None
    selection_key: str = "selection"


OUR_CALLS = Tool("calls.csv", ("file", "selection", "status", "begins", "ends", "timeexpansion"), "real")
OUR_RAVEN = Tool("Raven table from biopitch", ("view", "begintimes", "status", "reason", "f0medianhz"), "played")
WARBLER = Tool("warbleR table", ("soundfiles", "selec"), "played", frequency_unit="kHz", selection_key="selec")
DEEPSQUEAK = Tool("DeepSqueak table", ("id", "accepted", "score", "begintimes"), "played", selection_key="id")
KALEIDOSCOPE = Tool("Kaleidoscope table", ("infile", "offset", "duration"), "real", first_channel=0)
BIRDNET = Tool("BirdNET table", ("commonname", "confidence"), "played")
USVSEG = Tool("USVSEG table", ("start", "end", "duration", "maxfreq", "maxamp"), "played")
_TOOLS = (
    OUR_CALLS,
    OUR_RAVEN,
    WARBLER,
    DEEPSQUEAK,
    KALEIDOSCOPE,
    Tool("batdetect2 table", ("detprob", "starttime", "lowfreq"), "real", frequency_unit="Hz"),
    Tool("OpenSoundscape table", ("starttime", "lowf", "highf"), "played", frequency_unit="Hz"),
    BIRDNET,
    USVSEG,
    Tool("Raven table", ("selection", "begintimes"), "played"),
)
_PLAIN = Tool("table", (), first_channel=None)


@dataclass(frozen=True)
class Columns:
    """Positions in the table; None for a role that no column plays."""

    tool: Tool
    file: int | None
    folder: int | None  # Kaleidoscope's
    path: int | None  # Raven's, beside the file's bare name
    selection: int | None
    begin: int
    end: int | None
    duration: int | None  # only in place of an end
    offset: int | None  # the begin time within the file, where the table's clock runs across files
    low: int | None
    high: int | None
    channel: int | None


def is_header(keys: Collection[str], options: TableOptions) -> bool:
    def has(role: str, tiers: list[tuple[str, ...]]) -> bool:
        if options.columns.get(role):
            return key_of(options.columns[role]) in keys
        return any(key in keys for tier in tiers for key in tier)

    has_end, has_duration = has("end", _END + _OFFSET), has("duration", _DURATION)
    return (has("begin", _BEGIN) and (has_end or has_duration)) or (has("begin", _OFFSET) and has_duration)


def time_unit(heading: str) -> str | None:
    """The unit that a heading names, if any: ``onset_s`` does, and the plural ``onsets`` does not."""
    key = key_of(heading)
    if key.endswith(_MILLISECONDS):
        return "ms"
    return "s" if key.endswith(_SECONDS) or _ENDS_IN_LONE_S.search(heading) else None


def frequency_unit(heading: str) -> str | None:
    """The unit that a heading names, if any. The k of ``bark_hz`` or ``PeakHz`` is no kilo."""
    key = key_of(heading)
    if _ENDS_IN_KHZ.search(heading) and not key.endswith("peakhz"):
        return "kHz"
    return "Hz" if key.endswith("hz") else None


def _one_of(table: Table, candidates: list[int], role: str) -> int | None:
    """The first of these columns, which must not disagree."""
    for other in candidates[1:]:
        if table.cells(other) != table.cells(candidates[0]):
            first, second = table.header[candidates[0]], table.header[other]
            raise InputError(
                f"{table.path.name}: both {first!r} and {second!r} could be the {role} column;"
                f' choose one, as in --column "{role}={second}"'
            )
    return candidates[0] if candidates else None


def _by_heading(table: Table, role: str, tiers: list[tuple[str, ...]]) -> int | None:
    for tier in tiers:
        if candidates := [column for column, key in enumerate(table.keys) if key in tier]:
            return _one_of(table, candidates, role)
    return None


def _names_audio(table: Table, column: int) -> bool:
    cells = set(filter(None, table.cells(column)))
    return bool(cells) and all(suffix_of(cell) in AUDIO_SUFFIXES for cell in cells)


def file_column(table: Table) -> int | None:
    """The column that names recordings: by its heading, or else by holding only the names of audio files."""
    known = [column for key in _FILE if (column := table.find(key)) is not None and any(table.cells(column))]
    if known:
        return next((column for column in known if _names_audio(table, column)), known[0])
    return _one_of(table, [column for column in range(len(table.header)) if _names_audio(table, column)], "file")


def find_columns(table: Table, options: TableOptions) -> Columns:
    tool = next((tool for tool in _TOOLS if set(tool.keys) <= set(table.keys)), _PLAIN)

    def find(role: str, tiers: list[tuple[str, ...]]) -> int | None:
        heading = options.columns.get(role)
        if heading is None:
            return _by_heading(table, role, tiers)
        column = table.find(key_of(heading)) if heading else None
        if heading and column is None:
            raise InputError(f"{table.path.name}: --column names {heading!r}, but it has {', '.join(table.header)}")
        return column

    # warbleR's own columns are the ones that its functions keep up to date.
    begin = find("begin", [("start",), *_BEGIN] if tool is WARBLER else _BEGIN)
    end = find("end", [("end",), *_END] if tool is WARBLER else _END + ([] if begin is None else _OFFSET))
    begin = find("begin", _OFFSET) if begin is None else begin
    duration = find("duration", _DURATION) if end is None or options.columns.get("duration") else None
    if begin is None or (end is None and duration is None):
        raise InputError(f"{table.path.name}: needs a begin time, and an end time or a duration")

    low, high = find("low", _LOW), find("high", _HIGH)
    # In Kaleidoscope's tables of bats, Fmin and Fmax are means over pulses.
    if low is None and high is None and not (tool is KALEIDOSCOPE and "fc" in table.keys):
        low, high = find("low", _MIN), find("high", _MAX)
        low = None if high is None else low
        high = None if low is None else high

    is_file_chosen = "file" in options.columns
    file = find("file", []) if is_file_chosen else file_column(table)
    if tool in (OUR_CALLS, OUR_RAVEN) and not is_file_chosen:  # any other was carried over from the user's table
        file = table.find("file") if tool is OUR_CALLS else None
    is_in_file_time = tool in (OUR_CALLS, OUR_RAVEN)
    return Columns(
        tool=tool,
        file=file,
        folder=table.find("folder") if tool is KALEIDOSCOPE and not is_file_chosen else None,
        path=None if is_file_chosen or is_in_file_time else table.find("beginpath"),
        selection=find("selection", [(tool.selection_key,), ("selection",), ("selec",)]),
        begin=begin,
        end=end if duration is None else None,
        duration=duration,
        offset=find("offset", [] if is_in_file_time else _FILE_OFFSET),
        low=low,
        high=high,
        channel=find("channel", [("channel",), ("chan", "ch")]),
    )


def unread_limits(table: Table, columns: Columns) -> list[str]:
    """Headings of columns that were not read, but look as if they could hold a missing frequency limit."""
    if columns.low is not None and columns.high is not None:
        return []
    if columns.tool is USVSEG:  # its maxfreq is the frequency of the loudest moment
        return []
    return [
        table.header[column]
        for column, key in enumerate(table.keys)
        if column not in (columns.low, columns.high)
        and _LIKE_A_LIMIT.search(key)
        and any(map(is_number, table.cells(column)))
    ]
