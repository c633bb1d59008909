"""Read tables as spreadsheets, R and annotation tools save them."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.numbers import MARKS, is_number, settle_mark, to_number

MAX_BYTES = 200 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets and annotation tools write
_DELIMITERS = "\t,;| "
_HEADER_WITHIN_LINES = 50
_NEEDS_ITS_QUOTES = re.compile(r'(?:^|\t)"[^"\t\n]*(?:[,;\t\n]|"")', re.MULTILINE)
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_SUMMARY = re.compile(r"(totals?|sum|mean|average|median|count)\b[^.]*", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d]")
_PLAIN_NUMBERS = re.compile(r"[-+\d.eE]*")

csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    """A user's text file, with ``\\n`` line ends."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name}: larger than the limit of {MAX_BYTES >> 20} MB for a table")
        decoded = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10).best()
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}") from error
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path.name}: not a text file; save it as CSV (UTF-8) or tab-separated text")
    return io.StringIO(str(decoded), newline=None).read()


def key_of(name: str) -> str:
    """A column name without case or punctuation: ``Begin.Time..s.`` and ``Begin Time (s)`` agree."""
    return re.sub(r"[\W_]", "", name.casefold())


def heading_for(keys: Sequence[str], headings: Iterable[str]) -> str:
    """The heading with the first of these keys; empty for none."""
    by_key = {key_of(heading): heading for heading in headings}
    return next((by_key[key] for key in keys if key in by_key), "")


@dataclass
class Table:
    """Cells as text, with the line that each row came from."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str = ","
    footer: list[Row] = field(default_factory=list)  # totals and remarks under the table, which are not rows

    def __post_init__(self) -> None:
        self.keys = [key_of(name) for name in self.header]

    def find(self, *keys: str) -> int | None:
        """Position of the column with the first of these keys that is present."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def cells(self, column: int | None) -> list[str]:
        """A column's cells, with R's ``NA`` as empty; all empty for None."""
        return ["" if column is None or row[column] == "NA" else row[column] for row in self.rows]

    def text(self, *keys: str) -> list[str]:
        return self.cells(self.find(*keys))

    def decimal_mark(self, columns: Iterable[int | None], stated: str | None = None) -> str:
        """The table's one decimal mark: as ``stated`` (point or comma), or else from these columns."""
        if stated:
            return MARKS[stated]
        cells = (cell for column in columns for cell in zip(self.lines, self.cells(column), strict=True))
        try:
            return settle_mark(cells, self.delimiter)
        except InputError as error:
            raise InputError(f"{self.path.name}: {error}") from None

    def values(
        self,
        column: int | None,
        mark: str,
        problems: dict[int, str] | None = None,
        convert: Callable[[str, str], float] = to_number,
    ) -> Floats:
        """A column's numbers, NaN where empty. A bad cell is an error, unless ``problems`` collects it by row."""
        cells = self.cells(column)
        if mark == "." and _PLAIN_NUMBERS.fullmatch("".join(cells)):
            with suppress(ValueError):
                return np.array([cell or "nan" for cell in cells], dtype=float)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                values[row] = convert(cell, mark)
            except InputError as error:
                message = f"{self.path.name}, line {self.lines[row]}, {self.header[column or 0]}: {error}"
                if problems is None:
                    raise InputError(message) from None
                problems.setdefault(row, message)
        return values

    def numbers(self, *keys: str) -> Floats:
        """A column's numbers, for a table that a program wrote, where one column shows its decimal mark."""
        column = self.find(*keys)
        return self.values(column, self.decimal_mark([column]))


def _csv_rows(lines: Iterable[str], delimiter: str, *, strict: bool) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)
    return [Row(reader.line_num, cells) for cells in reader]


def _quoted_rows(text: str, delimiter: str) -> list[Row] | None:
    """Rows as CSV's rules give them, or None if a stray quotation mark breaks those rules or swallows a row."""
    try:
        rows = _csv_rows(io.StringIO(text), delimiter, strict=True)
    except csv.Error:
        return None
    for row in rows:
        if any("\n" in cell and cell.count(delimiter) >= max(2, len(row.cells) - 1) for cell in row.cells):
            return None
    return rows


def _split_line(line: str, delimiter: str) -> list[str]:
    if line.count('"') % 2:
        return line.split(delimiter)
    return [cell for row in _csv_rows([line], delimiter, strict=False) for cell in row.cells]


def split_rows(text: str, delimiter: str) -> list[Row]:
    """Each row that holds anything but a comment. Whether quotation marks are syntax is decided once."""
    lines = text.split("\n")
    rows = _quoted_rows(text, delimiter)
    # Raven and Audacity write quotation marks as typed. R quotes its headings, and a spreadsheet only what needs it.
    is_from_r = re.search(r'^"[^"\n]*"\t"', text, re.MULTILINE)
    if delimiter == "\t" and not is_from_r and not (rows and _NEEDS_ITS_QUOTES.search(text)):
        rows = [Row(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    elif rows is None:
        rows = [Row(number, _split_line(line, delimiter)) for number, line in enumerate(lines, 1)]
    stripped = (Row(line, [cell.strip() for cell in cells]) for line, cells in rows)
    return [row for row in stripped if any(row.cells) and not _is_comment(row.cells)]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def parse_table(path: Path, text: str, is_header: Callable[[Collection[str]], bool]) -> Table | None:
    """The table under the first row whose column keys satisfy ``is_header``, or None."""
    opening = "\n".join(text.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES])
    for delimiter in (delimiter for delimiter in _DELIMITERS if delimiter in opening or delimiter == ","):
        for line, header in split_rows(opening, delimiter):
            if _LETTER.search("".join(header)) and is_header({key_of(name) for name in header}):
                # Tables that were joined end to end repeat their header.
                body = [row for row in split_rows(text, delimiter) if row.line > line and row.cells != header]
                return _tidy(path, header, body, delimiter)
    return None


def _is_total(cells: list[str]) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, cells))))


def _is_footer(cells: list[str], n_columns: int) -> bool:
    """A row of sums or means, or a remark on its own."""
    first, *others = filter(None, cells)
    is_remark = n_columns > 2 and not others and " " in first and not re.search(r"\.\w{2,4}$", first)
    return is_remark or bool(_SUMMARY.fullmatch(first) and all(map(is_number, others)))


def _has_row_names(header: list[str], body: list[Row]) -> bool:
    """R's write.table puts row names, 1, 2, 3 unless rows were removed, under no heading."""
    if not body or not all(len(cells) == len(header) + 1 and cells[0].isdigit() for _, cells in body):
        return False
    return len({cells[0] for _, cells in body}) == len(body) and any(cells[-1] for _, cells in body)


def _tidy(path: Path, header: list[str], body: list[Row], delimiter: str) -> Table:
    """Drop footers, row names and empty columns, and give every row a cell under each heading."""
    footer = [row for row in body if _is_total(row.cells)]
    body = [row for row in body if not _is_total(row.cells)] if footer else body
    while len(body) > 1 and _is_footer(body[-1].cells, len(header)):
        footer.append(body.pop())
    if _has_row_names(header, body):
        header = ["", *header]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"{path.name}, line {line}: {len(cells)} cells under {len(header)} headings")
        cells += [""] * (len(header) - len(cells))
    first = next(column for column, name in enumerate(header) if name)
    kept = [column for column in range(first, len(header)) if header[column] or any(row.cells[column] for row in body)]
    names = [header[column] or f"column_{column + 1}" for column in kept]
    rows = [[row.cells[column] for column in kept] for row in body]
    return Table(path, names, rows, [row.line for row in body], delimiter, sorted(footer))


def read_table(path: Path, *required: str) -> Table:
    """A table that must have the named columns."""
    text = read_text(path)
    table = parse_table(path, text, lambda keys: all(key_of(name) in keys for name in required))
    if table is None:
        found = text.strip().partition("\n")[0][:600]
        raise InputError(f"{path.name}: needs the columns {', '.join(required)}; its first line is {found!r}")
    return table


def unique_headings(table: Table, columns: Iterable[int]) -> dict[str, int]:
    """Columns by heading. One that repeats an earlier heading gets its position after it."""
    headings: dict[str, int] = {}
    for column in columns:
        name = table.header[column]
        headings[f"{name}_{column + 1}" if name in headings else name] = column
    return headings
