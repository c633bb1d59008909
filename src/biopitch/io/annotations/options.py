"""What a user may state about tables, where the tables themselves leave it open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from biopitch.core.errors import InputError

ROLES = ("file", "selection", "begin", "end", "duration", "offset", "low", "high", "channel")
_CHOICES = {
    "decimal": ("point", "comma"),
    "time_unit": ("s", "ms"),
    "frequency_unit": ("Hz", "kHz"),
    "table_units": ("real", "played"),
    "first_channel": (0, 1),
}


@dataclass(frozen=True)
class TableOptions:
    """Each field is an option of ``biopitch track``, and a key under a taxon's ``tables``. None leaves it open."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "use_attribute_docstrings": True}

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where numbers such as 1,500 leave it open."""
    time_unit: Literal["s", "ms"] | None = None
    """The unit of times whose headings name none."""
    frequency_unit: Literal["Hz", "kHz"] | None = None
    """The unit of frequencies whose headings name none."""
    table_units: Literal["real", "played"] | None = None
    """For time-expanded recordings: tables are in real seconds and hertz, or drawn on the file as it plays."""
    first_channel: Literal[0, 1] | None = None
    """The number that tables give to the first channel."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading for a role (file, selection, begin, end, duration, offset, low, high, channel); empty for none."""
    tier: str | None = None
    """The TextGrid tier that holds the calls."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                option = "--" + name.replace("_", "-")
                raise InputError(f"{option} must be {choices[0]} or {choices[1]}, not {getattr(self, name)!r}")
        if unknown := set(self.columns) - set(ROLES):
            raise InputError(f"--column: no role is named {min(unknown)!r}; choose from {', '.join(ROLES)}")


NO_OPTIONS = TableOptions()


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    """``TableOptions.columns`` from the values of ``--column ROLE=HEADING``."""
    columns = {}
    for pair in pairs or []:
        role, equals, heading = pair.partition("=")
        if not equals:
            raise InputError(f"--column takes ROLE=HEADING, such as low=F1, not {pair!r}")
        columns[role.strip().lower()] = heading.strip()
    return columns
