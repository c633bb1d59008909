"""What an output folder remembers of the run that filled it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from json import JSONDecodeError
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from biopitch.analysis.bouts.rule import USUAL_GAP_S, BoutRule
from biopitch.analysis.row import COLUMNS
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.io.files import WORK_FOLDER, read_json
from biopitch.io.output import free_names
from biopitch.results.catalogue import DamagedFolderError, read_documents

FORMAT = 3
RUN_FILE = f"{WORK_FOLDER}/run.json"  # release 0.2 kept the record here; it now holds only the format
CORRECTIONS = "corrections.jsonl"

BoxSource = Literal["table", "found", "clips"]
Export = Literal["raven", "pitchtiers"]  # each is an option, and a subfolder
EXPORTS: tuple[Export, ...] = ("raven", "pitchtiers")


@dataclass(frozen=True)
class TrackSettings:
    """The options of ``biopitch track`` that decide its numbers."""

    tracker: str = "biopitch"  # a name, or a saved model's absolute path
    boxes: BoxSource = "found"
    fmin: float | None = None
    fmax: float | None = None
    slowdown: float | None = None
    time_expansion: float | None = None
    resolution_s: float | None = None
    bout_gap_s: float | None = None  # None to take it from the gaps themselves
    channel: int | None = None  # from 1; None for all
    inside: bool = False  # calls are found only in the spans of a table
    bout_above_db: float | None = None  # fainter calls are in no bout

    def __post_init__(self) -> None:
        Hints(self.fmin, self.fmax, self.slowdown)  # which checks them
        check_positive("--time-expansion", self.time_expansion)
        check_positive("--resolution", self.resolution_s)
        check_positive("--bout-gap", self.bout_gap_s)
        check_positive("--bout-above", self.bout_above_db)
        if self.bout_above_db and self.boxes != "found":
            raise InputError("--bout-above chooses among found calls, so it cannot go with --selections or --clips")
        if self.channel is not None and self.channel < 1:
            raise InputError(f"--channel counts from 1, so it cannot be {self.channel}")

    @property
    def hints(self) -> Hints:
        return Hints(self.fmin, self.fmax, self.slowdown)


def check_positive(option: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise InputError(f"{option} must be above 0, not {value:g}")


@dataclass(frozen=True)
class RecordingRecord:
    """One recording, as it was when it was tracked."""

    file: str  # as calls.csv names it
    path: str = ""  # absolute
    relative_path: str = ""  # from the output folder, for when both move together
    time_expansion: float = 1.0
    fingerprint: str | None = None
    duration_s: float | None = None
    rate: float | None = None
    problem: str = ""  # why none of it was measured
    n_measured: int = 1  # rows that did not fail; release 0.2 did not count them
    warning: str = ""  # such as that it is cut short
    metadata: dict[str, str] = field(default_factory=dict)  # its cells from --metadata, by column of calls.csv
    n_channels: int | None = None
    start_time: str = ""  # ISO 8601, with an offset only if its source states one
    start_time_from: str = ""
    position: tuple[float, float] | None = None  # degrees north and east, as the recorder noted them
    searched_s: tuple[tuple[float, float], ...] = ()  # with --inside, the spans, apart and in order


@dataclass(frozen=True)
class RunRecord:
    format: int
    version: str  # of the biopitch that tracked the calls
    settings: TrackSettings
    recordings: tuple[RecordingRecord, ...]
    user_columns: tuple[str, ...] = ()  # from the user's tables, and then from --metadata
    metadata_columns: tuple[str, ...] = ()  # those of the user's columns that describe whole recordings
    exports: tuple[Export, ...] = ()  # those that follow the tables
    applied_bytes: int = 0  # how much of the corrections file the tables hold; -1 while they are being replaced
    bouts_apart: tuple[str, ...] = ()  # calls that differ in one of these columns share no bout
    were_chosen: bool = False  # the found calls, by ``--like`` or a model
    learned_columns: tuple[str, ...] = ()  # those of ours that only a model or ``biopitch types`` gives
    break_in_gaps_s: float | None = None  # where the gaps between the reviewed calls show one

    @property
    def bout_rule(self) -> BoutRule:
        gap_s = self.settings.bout_gap_s or self.break_in_gaps_s or USUAL_GAP_S
        return BoutRule(gap_s, self.bouts_apart, self.settings.bout_above_db)

    @property
    def our_columns(self) -> list[str]:
        """Those of calls.csv that come before the user's."""
        place = COLUMNS.index("review")
        return [*COLUMNS[:place], *self.learned_columns, *COLUMNS[place:]]

    def with_learned_columns(self, names: Sequence[str]) -> "RunRecord":
        """A column of the user's gives way to one of ours, such as one that we have added since."""
        record = replace(self, learned_columns=tuple(names))
        free = free_names(self.user_columns, record.our_columns)
        return record if free == list(self.user_columns) else record.with_user_columns(free)

    def start_times(self) -> dict[str, str]:
        """By ``file``."""
        return {recording.file: recording.start_time for recording in self.recordings}

    def with_user_columns(self, names: list[str]) -> "RunRecord":
        """The same record, with the user's columns under other names."""
        new = dict(zip(self.user_columns, names, strict=True))
        recordings = tuple(
            replace(recording, metadata={new[name]: cell for name, cell in recording.metadata.items()})
            for recording in self.recordings
        )
        metadata_columns = tuple(new[name] for name in self.metadata_columns)
        apart = tuple(new.get(name, name) for name in self.bouts_apart)
        return replace(
            self, recordings=recordings, user_columns=tuple(names), metadata_columns=metadata_columns, bouts_apart=apart
        )


_RUN_RECORD = TypeAdapter(RunRecord)


def as_document(record: RunRecord) -> dict[str, Any]:
    return _RUN_RECORD.dump_python(record, mode="json")


def from_document(folder: Path, content: dict[str, Any]) -> RunRecord:
    if content["format"] > FORMAT:
        raise InputError(f"{folder} was written by a later biopitch, in format {content['format']}; upgrade to open it")
    return _RUN_RECORD.validate_python(content)


def read_run_record(folder: Path) -> RunRecord | None:
    """The folder's record, or None if it has none, as in release 0.1."""
    if content := read_documents(folder, "run").get("run"):
        return from_document(folder, content)
    path = folder / RUN_FILE
    if not path.exists():
        return None
    try:
        return from_document(folder, read_json(path))
    except (JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, ValidationError):
        raise DamagedFolderError(f"{path.parent} has lost its record of the run") from None
