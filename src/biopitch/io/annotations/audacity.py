"""Audacity labels: start, end and text, each perhaps followed by a line of frequency limits."""

import math
from dataclasses import replace
from pathlib import Path

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call
from biopitch.io.numbers import MARKS, is_number, settle_mark, to_seconds
from biopitch.io.tables import Row, split_rows

_KIND = "Audacity label file"
_LIMITS_FOLLOW = "\\"


def read(path: Path, text: str, options: TableOptions) -> Annotation | None:
    if not text.strip():
        return Annotation(_KIND, []) if path.suffix.lower() == ".txt" else None  # a label track without labels
    first_line = text.strip().partition("\n")[0]
    for delimiter in "\t;,":
        cells = [cell.strip('" ') for cell in first_line.split(delimiter)]
        if len(cells) > 1 and is_number(cells[0]) and is_number(cells[1]):
            # A label may be a number, but more numbers than that make a table that has lost its header.
            if sum(map(is_number, cells[2:4])) > (1 if delimiter == "\t" else 0):
                raise InputError(
                    f"{path.name}: its columns have no headings; add a first line that names all {len(cells)} of them,"
                    " with begin_s, end_s, low_hz and high_hz over the times and limits"
                )
            return _labels(path, split_rows(text, delimiter), delimiter, options)
    return None


def _numbers_of(row: Row) -> list[str]:
    cells = [*row.cells, "", ""]
    return cells[1:3] if cells[0] == _LIMITS_FOLLOW else [cells[0], cells[1] or cells[0]]


def _labels(path: Path, rows: list[Row], delimiter: str, options: TableOptions) -> Annotation:
    try:
        numbers = ((row.line, cell) for row in rows for cell in _numbers_of(row))
        mark = MARKS[options.decimal] if options.decimal else settle_mark(numbers, delimiter)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    calls: list[Call] = []
    for row in rows:
        try:
            first, second = (to_seconds(cell, mark) for cell in _numbers_of(row))
            problem = ""
        except InputError as error:
            first, second, problem = math.nan, math.nan, f"{path.name}, line {row.line}: {error}"
        if row.cells[0] == _LIMITS_FOLLOW:
            low_hz, high_hz = (hz if hz >= 0 else math.nan for hz in (first, second))  # -1 is a limit not set
            box = replace(calls[-1].box, low_hz=low_hz, high_hz=high_hz)
            calls[-1] = replace(calls[-1], box=box, problem=calls[-1].problem or problem)
        else:
            box = Box(first, second, name=str(len(calls) + 1))
            calls.append(Call(box, problem=problem, columns=_own_cells(path, row.cells)))
    has_limits = any(row.cells[0] == _LIMITS_FOLLOW for row in rows)
    limits = "limits from the lines that begin with a backslash" if has_limits else "no frequency limits"
    return Annotation(_KIND, calls, ("times from the first two columns, in s", limits))


def _own_cells(path: Path, cells: list[str]) -> dict[str, str]:
    """The label and whatever follows it, which from BirdNET is a score."""
    own = {"label": cells[2] if len(cells) > 2 else ""}
    for position, cell in enumerate(cells[3:], 4):
        if cell:
            own["confidence" if position == 4 and "birdnet" in path.name.lower() else f"column_{position}"] = cell
    return own
