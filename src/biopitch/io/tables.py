"""Read tables as spreadsheets, R and annotation tools save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from bs4 import UnicodeDammit

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError

MAX_BYTES = 200 * 2**20
MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "null", "none", "-", "--undefined--"})
_HEADER_WITHIN_LINES = 50
_NUMERAL = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACING = re.compile(r"^'|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")

csv.field_size_limit(MAX_BYTES)


def read_text(path: Path) -> str:
    """A user's text file, with ``\\n`` line ends."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name}: larger than the limit of {MAX_BYTES >> 20} MB for a table")
        text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}") from None
    if text is None or "\0" in text:
        raise InputError(f"{path.name}: not a text file; save it as CSV or tab-separated text")
    return io.StringIO(text, newline=None).read()


def key_of(name: str) -> str:
    """A column name without case or punctuation: ``Begin.Time..s.`` and ``Begin Time (s)`` agree."""
    return re.sub(r"[\W_]", "", name.casefold())


def _bare(cell: str) -> str:
    return _SPACING.sub("", cell).replace("\u2212", "-")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells prove, if any: ``1,234`` alone proves nothing."""
    votes: Counter[str] = Counter()
    for cell in map(_bare, cells):
        if _NUMERAL.fullmatch(cell) and not any(pattern.fullmatch(cell) for pattern in _GROUPED.values()):
            votes.update(re.findall(r"[.,]", cell)[-1:])
    return votes.most_common(1)[0][0] if votes else None


def to_number(cell: str, mark: str | None) -> float:
    """A cell's value, or NaN if it is empty; ``mark`` is the table's decimal mark."""
    if cell.casefold() in MISSING:
        return np.nan
    bare = _bare(cell)
    mark = decimal_mark([bare]) or mark
    if not _NUMERAL.fullmatch(bare):
        raise InputError(f"{cell!r} is not a number")
    if mark is None and "," in bare:
        raise InputError(f"{cell!r} could hold a decimal comma or a thousands separator; save with decimal points")
    whole_part, _, fraction = bare.partition(mark or ".")
    separator = "." if mark == "," else ","
    try:
        if _GROUPED[separator].fullmatch(whole_part):
            whole_part = whole_part.replace(separator, "")
        return float(f"{whole_part}.{fraction}" if fraction else whole_part)
    except ValueError:
        raise InputError(f"{cell!r} is not a number") from None


@dataclass
class Table:
    """Cells as text, with the line that each row came from."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def find(self, *keys: str) -> int | None:
        """Position of the column with the first of these keys that is present."""
        present = [key_of(name) for name in self.header]
        return next((present.index(key) for key in keys if key in present), None)

    def text(self, *keys: str) -> list[str]:
        """A column's cells; empty ones if it is absent."""
        column = self.find(*keys)
        return ["" if column is None or row[column] == "NA" else row[column] for row in self.rows]

    @cached_property
    def mark(self) -> str | None:
        return decimal_mark(cell for row in self.rows for cell in row)

    def numbers(self, *keys: str, problems: dict[int, str] | None = None) -> Floats:
        """A column's values. A bad cell is an error, unless ``problems`` collects it by row."""
        cells = self.text(*keys)
        mark = decimal_mark(cells[:200]) or self.mark
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                values[row] = to_number(cell, mark)
            except InputError as error:
                message = f"{self.path.name}, line {self.lines[row]}, {self.header[self.find(*keys) or 0]}: {error}"
                if problems is None:
                    raise InputError(message) from None
                problems.setdefault(row, message)
        return values


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Line number and cells of each row that holds anything but a comment."""
    # Raven and Audacity write quotes as they are, so there a quote never runs past its line.
    if delimiter == "\t" and any(line.count('"') % 2 for line in text.split("\n")) and '\t"' not in text[:200]:
        rows: Iterable[tuple[int, list[str]]] = enumerate((line.split("\t") for line in text.split("\n")), 1)
    else:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        rows = ((reader.line_num, row) for row in reader)
    for line, row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells) and not (cells[0].startswith("#") and not any(cells[1:])):
            yield line, cells


def parse_table(path: Path, text: str, is_header: Callable[[Collection[str]], bool]) -> Table | None:
    """The table under the first row whose column keys satisfy ``is_header``, or None."""
    opening = "\n".join(text.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES])
    for delimiter in "\t,;| ":
        for line, header in split_rows(opening, delimiter):
            if is_header({key_of(name) for name in header}):
                body = [(at, row) for at, row in split_rows(text, delimiter) if at > line and row != header]
                return _tidy(path, header, body)
    return None


def _tidy(path: Path, header: list[str], body: list[tuple[int, list[str]]]) -> Table:
    # R's write.table puts row names, 1, 2, 3 unless rows were removed, under no heading.
    if body and all(len(row) == len(header) + 1 and row[0].isdigit() for _, row in body):
        names = [row[0] for _, row in body]
        if len(set(names)) == len(names) and any(row[-1] for _, row in body):
            header = ["", *header]
    for line, row in body:
        if any(row[len(header) :]):
            raise InputError(f"{path.name}, line {line}: {len(row)} cells under {len(header)} headings")
        row += [""] * (len(header) - len(row))
    first = next(index for index, name in enumerate(header) if name)
    keep = [i for i in range(first, len(header)) if header[i] or any(row[i] for _, row in body)]
    rows = [[row[i] for i in keep] for _, row in body]
    return Table(path, [header[i] or f"column_{i + 1}" for i in keep], rows, [line for line, _ in body])


def read_table(path: Path, *required: str) -> Table:
    """A table that must have the named columns."""
    text = read_text(path)
    table = parse_table(path, text, lambda keys: all(key_of(name) in keys for name in required))
    if table is None:
        found = text.strip().partition("\n")[0][:600]
        raise InputError(f"{path.name}: needs the columns {', '.join(required)}; its first line is {found!r}")
    return table
