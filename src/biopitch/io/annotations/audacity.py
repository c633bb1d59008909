"""Audacity labels: start, end and text, each perhaps followed by a line of frequency limits."""

from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection
from biopitch.io.tables import decimal_mark, split_rows, to_number


def read(path: Path, text: str) -> list[Selection] | None:
    if not text.strip():
        return [] if path.suffix.lower() == ".txt" else None  # a label track without labels
    for delimiter in "\t;,":
        rows = list(split_rows(text, delimiter))
        mark = decimal_mark(cell for _, row in rows for cell in row[:2])
        try:
            if rows and to_number(rows[0][1][1], mark) >= to_number(rows[0][1][0], mark) and not any(rows[0][1][3:]):
                return _labels(path, rows, mark)
        except (InputError, IndexError):
            continue
    return None


def _labels(path: Path, rows: list[tuple[int, list[str]]], mark: str | None) -> list[Selection]:
    labels: list[Selection] = []
    for line, row in rows:
        first, second, third = [*row, "", ""][:3]
        if first != "\\":
            labels.append(Selection(name=str(len(labels) + 1), columns={"label": third}))
        try:
            if first == "\\":  # -1 stands for a limit that was not set
                limits = (to_number(second, mark), to_number(third, mark))
                labels[-1].low_hz, labels[-1].high_hz = (hz if hz >= 0 else float("nan") for hz in limits)
            else:
                labels[-1].begin_s, labels[-1].end_s = to_number(first, mark), to_number(second or first, mark)
        except InputError as error:
            labels[-1].problem = f"{path.name}, line {line}: {error}"
    return labels
