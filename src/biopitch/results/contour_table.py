"""contours.csv: write a call's frames quickly, and find them again without reading the rest."""

import csv
import io
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.dsp.blocks import split_blocks
from biopitch.io.files import WORK_FOLDER, read_json, write_json
from biopitch.io.fingerprint import fingerprint
from biopitch.io.output import as_text, unguard

CONTOURS = "contours.csv"
COLUMNS = ("file", "selection", "time_s", "f0_hz", "candidate_hz", "confidence")
HEADER = (",".join(COLUMNS) + "\n").encode()
CONTOUR_INDEX = f"{WORK_FOLDER}/contours.json"

_LINE = "%.14g,%.10g,%.10g,%.4g\n"
_FRAMES_AT_ONCE = 50_000
_BYTES_AT_ONCE = 2**22


class Span(NamedTuple):
    """Where a call's lines lie in a file, in bytes."""

    start: int
    stop: int


ContourIndex = dict[tuple[str, str], Span]  # by file and selection


def write_frames(table: BinaryIO, file: str, selection: str, contour: Contour) -> Span:
    """Append one call's lines. Through pandas this would cost a tenth of what tracking the call does."""
    names = io.StringIO()
    csv.writer(names).writerow([as_text(file), as_text(selection), ""])
    prefix = names.getvalue().removesuffix("\r\n")

    start = table.tell()
    for block in split_blocks(0, len(contour.time_s), _FRAMES_AT_ONCE):
        time_s, candidate_hz, confidence, voiced = (array[block.start : block.stop] for array in contour)
        candidate_hz = candidate_hz.astype(float).round(3)
        f0_hz = np.where(voiced, candidate_hz, np.nan)
        numbers = np.column_stack([time_s.round(8), f0_hz, candidate_hz, confidence.astype(float).round(4)])
        lines = (_LINE * len(numbers) % tuple(numbers.ravel().tolist())).replace("nan", "").splitlines(keepends=True)
        table.write(prefix.join(["", *lines]).encode(errors="backslashreplace"))
    return Span(start, table.tell())


def copy_frames(source: BinaryIO, span: Span, table: BinaryIO) -> Span:
    """Append lines that are already written elsewhere."""
    start = table.tell()
    source.seek(span.start)
    for block in split_blocks(span.start, span.stop, _BYTES_AT_ONCE):
        table.write(source.read(block.stop - block.start))
    return Span(start, table.tell())


def read_frames(path: Path, span: Span) -> Contour:
    with path.open("rb") as table:
        table.seek(span.start)
        content = io.BytesIO(table.read(span.stop - span.start))
    lines = csv.reader(io.TextIOWrapper(content, encoding="utf-8", errors="replace", newline=""))
    try:
        numbers = np.fromiter((float(cell or "nan") for line in lines for cell in line[2:]), float)
        time_s, f0_hz, candidate_hz, confidence = numbers.reshape(-1, 4).T.copy()
    except ValueError as error:
        raise InputError(f"{path}: not as biopitch wrote it ({error})") from None
    voiced = np.isfinite(f0_hz)
    candidate_hz[voiced] = f0_hz[voiced]
    return Contour(time_s, candidate_hz, confidence, voiced)


def write_index(folder: Path, index: ContourIndex) -> None:
    """Save the index of ``folder/contours.csv``."""
    calls = [[*call, *span] for call, span in index.items()]
    write_json(folder / CONTOUR_INDEX, {"fingerprint": fingerprint(folder / CONTOURS), "calls": calls})


def read_index(folder: Path) -> ContourIndex:
    """The index of ``folder/contours.csv``. The table is read through if no saved index matches it."""
    if (folder / CONTOUR_INDEX).exists():
        saved = read_json(folder / CONTOUR_INDEX)
        if saved["fingerprint"] == fingerprint(folder / CONTOURS):
            return {(file, selection): Span(start, stop) for file, selection, start, stop in saved["calls"]}
    return _scan(folder / CONTOURS)


def _scan(path: Path) -> ContourIndex:
    bytes_read = 0

    def lines(table: BinaryIO) -> Iterator[str]:
        nonlocal bytes_read
        for line in table:
            bytes_read += len(line)
            yield line.decode(errors="replace")

    index: ContourIndex = {}
    with path.open("rb") as table:
        rows = csv.reader(lines(table))
        if tuple(name.lstrip("\ufeff") for name in next(rows, ())) != COLUMNS:
            raise InputError(f"{path}: its columns are not {', '.join(COLUMNS)}")
        start = bytes_read
        row_ends = ((row[0], row[1], bytes_read) for row in rows if len(row) > 1)
        for (file, selection), frames in groupby(row_ends, key=lambda row: row[:2]):
            call = (unguard(file), unguard(selection))
            if call in index:
                raise InputError(f"{path}: the frames of {file}, selection {selection} are no longer together")
            stop = max(end for _, _, end in frames)
            index[call] = Span(start, stop)
            start = stop
    return index
