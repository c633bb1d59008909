"""What an output folder remembers of the run that filled it: ``DIR/.biopitch/run.json``.

Format 1 is release 0.1's folder, which has no such file. Format 2 adds it, with the tracker's own tables under
``DIR/.biopitch/tracked/``, and an index beside each contours.csv.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.io.files import WORK_FOLDER, read_json, write_text

FORMAT = 2
RUN_RECORD = f"{WORK_FOLDER}/run.json"
TRACKED = f"{WORK_FOLDER}/tracked"
CORRECTIONS = "corrections.jsonl"
BOUT_GAP_S = 1.0  # a common criterion for songs and bat passes; slower callers need a longer one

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
    bout_gap_s: float = BOUT_GAP_S

    def __post_init__(self) -> None:
        Hints(self.fmin, self.fmax, self.slowdown)  # which checks them
        check_positive("--time-expansion", self.time_expansion)
        check_positive("--resolution", self.resolution_s)
        check_positive("--bout-gap", self.bout_gap_s)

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
    warning: str = ""  # such as that it is cut short
    metadata: dict[str, str] = field(default_factory=dict)  # its cells from --metadata, by column of calls.csv


@dataclass(frozen=True)
class RunRecord:
    format: int
    version: str  # of the biopitch that tracked the calls
    settings: TrackSettings
    recordings: tuple[RecordingRecord, ...]
    metadata_columns: tuple[str, ...] = ()  # those of the user's columns that describe whole recordings
    exports: tuple[Export, ...] = ()  # those that follow the tables
    applied_bytes: int = 0  # how much of the corrections file the tables hold; -1 while they are being replaced


_RUN_RECORD = TypeAdapter(RunRecord)


def write_run_record(folder: Path, record: RunRecord) -> None:
    write_text(folder / RUN_RECORD, _RUN_RECORD.dump_json(record, indent=1).decode())


def read_run_record(folder: Path) -> RunRecord | None:
    """The folder's record, or None if it has none."""
    path = folder / RUN_RECORD
    if not path.exists():
        return None
    try:
        content = read_json(path)
        is_newer = content["format"] > FORMAT
        record = None if is_newer else _RUN_RECORD.validate_python(content)
    except (ValueError, KeyError, TypeError, ValidationError):
        raise InputError(f"{path} is damaged; delete it and run biopitch track again") from None
    if is_newer:
        raise InputError(f"{folder} was written by a later biopitch, in format {content['format']}; upgrade to open it")
    return record
