"""The lines of corrections.jsonl. docs/review.md describes them for users.

Nothing here refers to a row or depends on a selection's number, since a rerun may change both.
Times and frequencies are true ones, under the time expansion that ``RecordingId`` states.
"""

import math
import secrets
from datetime import UTC, datetime
from typing import Annotated, Final, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from biopitch.analysis.learning.labeller import Labeller
from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.lab.corrections.contours import voiced_hz

FORMAT_NAME = "biopitch corrections"
FORMAT_VERSION = 1
# The file is only ever added to, so its first line cannot speak for later ones. Each correction states its own version.
CORRECTION_VERSION: Final = 2

Verdict = Literal["accepted", "corrected", "rejected"]
DRAWN = "drawn"  # in place of a tracker's name, for a contour that no tracker began
MERGED = "merged into another call"  # the reason on the row that a merge leaves behind

# A contour's numbers are kept as text and parsed when wanted, so that 10,000 reviewed calls open in a moment.
Numbers = Annotated[str, Field(pattern=r"^[-+0-9.ena ]*$")]


def new_id() -> str:
    return secrets.token_hex(6)


def or_none(value: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(value) else float(value)


def or_nan(value: float | None) -> float:
    return math.nan if value is None else value


class Record(BaseModel):
    # Validators are built when first used, since every run of ``biopitch track`` imports these.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Header(Record):
    format: str
    version: int


class RecordingId(Record):
    file: str  # its name in calls.csv at the time; the fingerprint decides
    fingerprint: str
    time_expansion: float


class StoredBox(Record):
    begin_s: float
    end_s: float
    low_hz: float | None = None
    high_hz: float | None = None
    channel: int | None = None

    @classmethod
    def of(cls, box: Box) -> Self:
        return cls(
            begin_s=box.begin_s,
            end_s=box.end_s,
            low_hz=or_none(box.low_hz),
            high_hz=or_none(box.high_hz),
            channel=box.channel,
        )

    def load(self, speed_up: float = 1.0, name: str = "") -> Box:
        """``speed_up`` is today's time expansion over the stored one."""
        low_hz, high_hz = or_nan(self.low_hz) * speed_up, or_nan(self.high_hz) * speed_up
        return Box(self.begin_s / speed_up, self.end_s / speed_up, low_hz, high_hz, self.channel, name)


def _as_text(values: Floats, decimals: int) -> str:
    return " ".join(map(repr, np.round(values.astype(float), decimals).tolist()))


def _as_array(text: str) -> Floats:
    return np.array(text.split(), dtype=float)


class StoredContour(Record):
    """Numbers apart by spaces, one a frame, with the digits of contours.csv."""

    time_s: Numbers
    f0_hz: Numbers  # nan where unvoiced
    confidence: Numbers  # the tracker's; nan where a person placed the frame

    @model_validator(mode="after")
    def _has_whole_frames(self) -> Self:
        if not self.time_s.count(" ") == self.f0_hz.count(" ") == self.confidence.count(" "):
            raise ValueError("time_s, f0_hz and confidence differ in length")
        return self

    @classmethod
    def of(cls, contour: Contour) -> Self:
        return cls(
            time_s=_as_text(contour.time_s, 8),
            f0_hz=_as_text(voiced_hz(contour), 3),
            confidence=_as_text(contour.confidence, 4),
        )

    def load(self, speed_up: float = 1.0) -> Contour:
        f0_hz = _as_array(self.f0_hz) * speed_up
        return Contour(_as_array(self.time_s) / speed_up, f0_hz, _as_array(self.confidence), np.isfinite(f0_hz))


class TrackedCall(Record):
    """A call as the tracker left it: enough to know it again after a rerun."""

    box: StoredBox
    selection: str  # only tells apart calls that are otherwise alike
    f0_median_hz: float | None
    reliability: float | None
    was_found: bool  # by the call finder, rather than given in a table or as a clip

    def sped_up(self, speed_up: float) -> Self:
        """The same call under a time expansion ``speed_up`` times the stored one."""
        median_hz = or_none(or_nan(self.f0_median_hz) * speed_up)
        return self.model_copy(update={"box": StoredBox.of(self.box.load(speed_up)), "f0_median_hz": median_hz})


class Shape(Record):
    box: StoredBox
    contour: StoredContour

    def sped_up(self, speed_up: float) -> Self:
        if speed_up == 1:
            return self
        return type(self)(
            box=StoredBox.of(self.box.load(speed_up)), contour=StoredContour.of(self.contour.load(speed_up))
        )


class MergedInto(Record):
    """Where a merged call went, and the verdict that it gets back if the merge is undone."""

    call: str
    review: Verdict | None  # None if it had no verdict


class Correction(Record):
    """The whole state of one reviewed call. It replaces any earlier one with the same ``call``."""

    version: Literal[1, 2] = 1  # version 1 had no such field
    call: str = Field(default_factory=new_id)
    revision: str = Field(default_factory=new_id)
    recording: RecordingId
    review: Verdict
    reason: str = ""  # for rejecting it
    is_edited: bool  # whether a person changed the box or contour, which counts if a rejection is taken back
    box: StoredBox
    contour: StoredContour
    f0_median_hz: float | None
    began_from: str  # the tracker and release that made the first contour
    original: TrackedCall | None  # None for a call that was added; the parts of a split call share one
    beside: tuple[TrackedCall, ...] = ()  # other calls at the same time, which must never be taken for this one
    # Since version 2:
    selection: str = ""  # the number given to a call that has no row of the tracker's
    split_from: str | None = None  # of a later part, the ``call`` of the first
    merged_into: MergedInto | None = None
    as_added: Shape | None = None  # of an added call that was changed since, its first box and contour
    replaces: TrackedCall | None = None  # the row of a later run whose place it took
    pieces: tuple[TrackedCall, ...] = ()  # further rows of that run which were pieces of it

    @property
    def first_part(self) -> str:
        """The ``call`` that all parts of a split call have in common."""
        return self.split_from or self.call


class SampledCall(Record):
    recording: RecordingId
    original: TrackedCall
    call: str | None = None  # of its correction, if it had been reviewed before the sample was drawn


class Sample(Record):
    """The random sample behind the error estimate, in the order in which it is served."""

    seed: int
    cut_off: float  # of reliability
    n_calls: int  # that it was drawn from
    batch: str  # a digest of those calls, which shows whether a rerun has changed them
    tracker: str
    calls: tuple[SampledCall, ...]


class GivenType(Record):
    """A person's type for the call in a box. It is no verdict on the call or its contour."""

    recording: RecordingId
    box: StoredBox
    call_type: str | None  # empty for a call without a type; None withdraws what was given

    @property
    def place(self) -> str:
        return self.box.model_dump_json()


class TypeEdit(Record):
    sorting: Labeller | None = None  # from ``biopitch types``; it does away with all earlier names and given types
    names: dict[str, str] = {}  # for types of the sorting; two of one name are merged
    given: tuple[GivenType, ...] = ()


class Edit(Record):
    """One line: one action, which holds wholly or not at all."""

    id: str = Field(default_factory=new_id)
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    action: str  # for people who read the file
    corrections: tuple[Correction, ...] = ()
    withdrawn: tuple[str, ...] = ()  # calls that are no longer reviewed
    sample: Sample | None = None
    types: TypeEdit | None = None
    imported: dict[str, str] = {}  # a digest of each PitchTier by name, so that none is taken twice
