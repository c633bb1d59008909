"""What every annotation format is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from biopitch.io.calls import Call


@dataclass(frozen=True)
class Annotation:
    """One file's calls, in the file's own terms, with what only its recordings can settle."""

    kind: str  # as the run names it, such as "Raven table"
    calls: list[Call]
    reading: tuple[str, ...] = ()  # how it was understood, in clauses for the run to print
    warnings: tuple[str, ...] = ()
    files_without_calls: tuple[str, ...] = ()  # recordings that a detector lists as searched in vain

    # For time-expanded recordings: the units that this kind of file has, unless its numbers prove otherwise.
    usual_units: Literal["real", "played"] | None = "played"
    time_expansions: Mapping[str, float] = field(default_factory=dict)  # by recording, where the file states them
    open_frequency_heading: str = ""  # names no unit, and its numbers would suit hertz and kilohertz alike
    may_run_across_files: bool = False  # Raven's clock, with no File Offset
    first_channel: int | None = 1  # None unless the kind of file says how it counts
