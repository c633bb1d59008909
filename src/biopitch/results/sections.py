"""The table of calls, put together from the recordings' archives."""

import bisect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.grouping import gaps_and_bouts
from biopitch.analysis.clock_time import clock_times
from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.row import CALL_TYPE, Cells
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.io.files import digest
from biopitch.results.archive import NO_FRAMES, SPAN, Archive, ArchiveWriter, DamagedArchiveError
from biopitch.results.run_record import RunRecord

# Of our own columns, those that hold text. Any other is a number.
TEXT_COLUMNS: tuple[str, ...] = (
    "file",
    "selection",
    "status",
    "reason",
    "also_on",
    "begin_time",
    "review",
    "reviewed_from",
    "table",
)
TEXT_COLUMNS += ("predicted", CALL_TYPE)
BOX_COLUMNS = ["begin_s", "end_s", "low_hz", "high_hz", "channel"]
_BOUT_COLUMNS = ["gap_before_s", "bout"]
_OPEN_ARCHIVES = 8  # each holds one block of contours
_ROWS_AT_ONCE = 10_000  # a few megabytes, and enough to hide what pandas costs for each table


def user_key(position: int) -> str:
    """A user's column is stored by its position, since a later release may take its name for one of ours."""
    return f"user {position}"


@dataclass(frozen=True)
class Section:
    """The rows of calls.csv that are about one recording, or about a table that found none."""

    file: str
    n_rows: int
    archive: str = ""  # its path within the working folder; empty if nothing was measured
    checksum: str = ""  # of the archive
    shared: Cells = field(default_factory=dict)  # the same in every row, such as metadata
    # For each row of the user's table, its own cells. One that has a status failed before it could be measured;
    # the others take the archive's rows in turn.
    given: list[Cells] = field(default_factory=list)
    spans: list[Cells] = field(default_factory=list)  # the cells of each span of --inside, which its calls take
    warning: str = ""  # joins the reason of each measured row
    labels: dict[str, str] = field(default_factory=dict)  # further archives, with learned columns: path and checksum

    def digest(self) -> str:
        """Changes if any cell or frame does."""
        return digest(vars(self))

    def positions(self) -> Sequence[int | None]:
        """Each row's position in the archive."""
        if not self.given:
            return range(self.n_rows)
        measured = iter(range(self.n_rows))
        return [None if "status" in cells else next(measured) for cells in self.given]


class StoredCalls:
    """Reads the rows and contours of some sections."""

    def __init__(self, sections: Sequence[Section], record: RunRecord, find_archive: Callable[[str], Archive]) -> None:
        self.sections = sections
        self.find_archive = find_archive
        self._record = record
        self._starts = list(accumulate((section.n_rows for section in sections), initial=0))
        self._archive = lru_cache(_OPEN_ARCHIVES)(
            lambda number: self._checked(sections[number], sections[number].archive, sections[number].checksum)
        )
        self._positions = lru_cache(_OPEN_ARCHIVES)(lambda number: sections[number].positions())

    def with_sections(self, sections: Sequence[Section]) -> "StoredCalls":
        return StoredCalls(sections, self._record, self.find_archive)

    def in_parts(self) -> Iterator["StoredCalls"]:
        """The same calls, a few whole recordings at a time."""
        part: list[Section] = []
        n_rows = 0
        for section in self.sections:
            if n_rows >= _ROWS_AT_ONCE and section.file != part[-1].file:
                yield self.with_sections(part)
                part, n_rows = [], 0
            part.append(section)
            n_rows += section.n_rows
        if part:
            yield self.with_sections(part)

    @cached_property
    def _keys(self) -> dict[str, str]:
        """What each column of calls.csv is stored under."""
        theirs = {name: user_key(position) for position, name in enumerate(self._record.user_columns)}
        return {name: name for name in self._record.our_columns} | theirs

    @property
    def columns(self) -> list[str]:
        return list(self._keys)

    def selections(self) -> list[str]:
        """The ``selection`` column, without the cost of a table."""
        sections = (self._cells(number, ["selection"]) for number in range(len(self.sections)))
        return [selection for cells in sections for selection in cells.get("selection", [])]

    def table(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """These columns of calls.csv, or all. One that did not exist when the calls were measured is empty."""
        columns = self.columns if columns is None else columns
        record = self._record
        for_bouts = record.bout_rule.needs if any(name in columns for name in _BOUT_COLUMNS) else []
        needed = [*for_bouts, *(("file", "begin_s") if "begin_time" in columns else ())]
        keys = {name if name == PATCH else self._keys[name]: name for name in [*columns, *needed]}
        n_rows = self._starts[-1]
        texts = {key: [""] * n_rows for key in keys if key in TEXT_COLUMNS or key not in record.our_columns}
        numbers = {key: np.full(n_rows, np.nan) for key in keys if key not in texts}
        for number, (start, stop) in enumerate(zip(self._starts, self._starts[1:], strict=False)):
            for key, cells in self._cells(number, keys).items():
                if key in texts:
                    texts[key][start:stop] = [cell or "" for cell in cells]
                else:
                    numbers[key][start:stop] = cells

        values = {keys[key]: pd.Series(texts.pop(key), dtype=str) for key in list(texts)}
        values |= {keys[key]: pd.Series(column, copy=False) for key, column in numbers.items()}
        if "begin_time" in columns:
            values["begin_time"] = clock_times(values["file"], values["begin_s"], record.start_times())
        if for_bouts:
            timing = pd.DataFrame({name: values[name] for name in for_bouts})
            values |= dict(gaps_and_bouts(timing, record.bout_rule).items())
        return pd.DataFrame({name: values[name] for name in columns}, copy=False)

    def _cells(self, number: int, keys: Collection[str]) -> dict[str, list[Any]]:
        """One section's columns, with None in an empty cell."""
        section = self.sections[number]
        columns = self._archive(number).columns({*keys, SPAN}) if section.archive else {}
        if positions_of_spans := columns.pop(SPAN, None):
            for key in {key for span in section.spans for key in span} & set(keys):
                columns[key] = [section.spans[at].get(key) for at in positions_of_spans]
        if section.warning and "reason" in columns:
            columns["reason"] = ["; ".join(filter(None, [reason, section.warning])) for reason in columns["reason"]]
        if section.given:
            positions = self._positions(number)
            columns = {key: [None if at is None else cells[at] for at in positions] for key, cells in columns.items()}
            for row, given in enumerate(section.given):
                for key in given.keys() & keys:
                    columns.setdefault(key, [None] * section.n_rows)[row] = given[key]
        for name, checksum in section.labels.items() if set(self._record.learned_columns) & set(keys) else ():
            columns |= self._checked(section, name, checksum).columns(keys)
        shared = section.shared | {"file": section.file}
        return columns | {key: [cell] * section.n_rows for key, cell in shared.items() if key in keys}

    def contour(self, row: int) -> Contour:
        number = bisect.bisect_right(self._starts, row) - 1
        position = self._positions(number)[row - self._starts[number]]
        try:
            return NO_FRAMES if position is None else self._archive(number).contour(position)
        except DamagedArchiveError:
            raise _lost(self.sections[number], self.sections[number].archive) from None

    def _checked(self, section: Section, name: str, checksum: str) -> Archive:
        archive = self.find_archive(name)
        if archive.checksum != checksum:
            raise _lost(section, name)
        return archive


def _lost(section: Section, archive: str) -> InputError:
    return InputError(
        f"the saved calls of {section.file} (.biopitch/{archive}) are missing or damaged, or were written anew "
        "just now. Run the same biopitch track command again: it measures that recording anew, and keeps the verdicts."
    )


def write_rows(
    archive: ArchiveWriter, calls: pd.DataFrame, user_columns: Sequence[str], contours: Iterable[Contour]
) -> None:
    """Fill and finish an archive with whole rows of calls.csv, such as reviewed ones."""
    stored = calls.rename(columns={name: user_key(position) for position, name in enumerate(user_columns)})
    for cells, contour in zip(stored.drop(columns="file").to_dict("records"), contours, strict=True):
        archive.add_row(cells, contour)
    archive.finish()
