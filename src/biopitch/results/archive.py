"""One recording's calls in one zip file, which ends with a checksum of itself.

The calls lie in numbered blocks, so that neither writing nor reading needs more memory for a long recording.
``N.rows`` has a line for each column, ``N.patches`` one for the long column that few readers want, and ``N.frames`` the
contours. Columns are known by name, so a release may add some without a change of format. ``findings.json`` is about
the recording as a whole.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.row import Cells, MeasuredCall
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.io.files import atomic_write
from biopitch.io.output import NUMBER_FORMAT
from biopitch.results.contour_table import FRAME_DECIMALS

NO_FRAMES = unvoiced_contour(np.empty(0))
SPAN = "span"  # a column that calls.csv does not show

_CALLS_PER_BLOCK = 128  # enough to compress well, and few enough to unpack in a millisecond or two
_SEAL_LENGTH = 8  # a CRC-32 in hexadecimal, as the zip file's comment
_BYTES_AT_ONCE = 2**22
_MISSING = -1  # stands for NaN among the frames' numbers, none of which is otherwise below 0
_FINDINGS = "findings.json"
_ROWS, _PATCHES = "rows", "patches"


class DamagedArchiveError(InputError):
    """An archive is gone, or is not as it was written."""


@dataclass(frozen=True)
class Findings:
    """What measuring showed about a recording as a whole."""

    fingerprint: str | None = None
    audio_checksum: str = ""  # of every byte, by which a copy of the recording is known
    duration_s: float | None = None
    rate: float | None = None
    n_channels: int | None = None
    warning: str = ""
    slowdown_chosen: bool = False  # for some call, by the biopitch tracker
    n_rows: int = 0
    n_measured: int = 0  # rows that did not fail


_NO_FINDINGS = Findings()


class Row(NamedTuple):
    cells: Cells
    contour: Contour


class ArchiveWriter:
    """Takes the rows as they come. ``finish`` completes the file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._zip = zipfile.ZipFile(file, "w")
        self._rows: list[Cells] = []
        self._contours: list[Contour] = []
        self._n_rows = 0
        self._n_measured = 0

    def __enter__(self) -> "ArchiveWriter":
        return self

    def __exit__(self, *error: object) -> None:
        self._zip.close()

    def add_call(self, call: MeasuredCall, span: int | None = None) -> None:
        """Numbers keep the digits that calls.csv gives them, so that every reader sees the same.

        ``span`` is the position of the call's span among those of ``--inside``.
        """
        cells = {
            name: cell if isinstance(cell, str) else float(NUMBER_FORMAT % cell) for name, cell in call.cells().items()
        }
        self.add_row(cells if span is None else cells | {SPAN: span}, call.contour)

    def add_row(self, cells: Cells, contour: Contour = NO_FRAMES) -> None:
        self._rows.append(cells)
        self._contours.append(contour)
        self._n_rows += 1
        self._n_measured += cells.get("status") != "failed"
        if len(self._rows) == _CALLS_PER_BLOCK:
            self._write_block()

    def finish(self, findings: Findings = _NO_FINDINGS) -> None:
        if self._rows:
            self._write_block()
        counted = replace(findings, n_rows=self._n_rows, n_measured=self._n_measured)
        self._write(_FINDINGS, json.dumps(asdict(counted)).encode())
        self._zip.comment = bytes(_SEAL_LENGTH)
        self._zip.close()
        self._file.write(_checksum(self._file).encode())

    def _write_block(self) -> None:
        block = (self._n_rows - 1) // _CALLS_PER_BLOCK
        names = dict.fromkeys(name for row in self._rows for name in row)
        columns = {name: [row.get(name) for row in self._rows] for name in names}
        for member, own in ((_ROWS, [name for name in columns if name != PATCH]), (_PATCHES, columns.keys() & {PATCH})):
            lines = [f"{name}\t{json.dumps(columns[name], default=float, separators=(',', ':'))}" for name in own]
            self._write(f"{block}.{member}", "\n".join(lines).encode())
        self._write(f"{block}.frames", _pack(self._contours))
        self._rows, self._contours = [], []

    def _write(self, name: str, content: bytes) -> None:
        # A bare ZipInfo has a fixed date, so that the same calls give the same bytes.
        self._zip.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=4)


@contextmanager
def writing_archive(path: Path) -> Iterator[ArchiveWriter]:
    """The archive takes its name only if all goes well."""
    with atomic_write(path) as partial, partial.open("w+b") as file, ArchiveWriter(file) as writer:
        yield writer


class Archive:
    """Reads an archive on disk, which it does not hold open, or one in memory."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        self._last_block: tuple[int, list[Contour]] = (-1, [])

    def _open(self) -> BinaryIO:
        return io.BytesIO(self._source) if isinstance(self._source, bytes) else self._source.open("rb")

    @cached_property
    def checksum(self) -> str:
        """Of the whole file; empty if it is gone or damaged."""
        try:
            with self._open() as file:
                checksum = _checksum(file)
                return checksum if file.read() == checksum.encode() else ""
        except FileNotFoundError:
            return ""

    @contextmanager
    def _unzipped(self) -> Iterator[zipfile.ZipFile]:
        if self.checksum:
            try:
                with self._open() as file, zipfile.ZipFile(file) as members:
                    yield members
                return
            except (FileNotFoundError, zipfile.BadZipFile, zlib.error):  # since the checksum was taken
                pass
        raise DamagedArchiveError(f"{self._source!s} is missing or damaged")

    @cached_property
    def findings(self) -> Findings:
        with self._unzipped() as members:
            return Findings(**json.loads(members.read(_FINDINGS)))

    def columns(self, names: Collection[str]) -> dict[str, list[Any]]:
        """Each of these columns that any row has, with None in the rows that lack it."""
        columns: dict[str, list[Any]] = {}
        with self._unzipped() as members:
            n_rows = json.loads(members.read(_FINDINGS))["n_rows"]
            for block, first in enumerate(range(0, n_rows, _CALLS_PER_BLOCK)):
                for name, cells in _column_texts(members, block, with_patches=PATCH in names).items():
                    if name in names:
                        column = columns.setdefault(name, [None] * n_rows)
                        column[first : first + _CALLS_PER_BLOCK] = json.loads(cells)
        return columns

    def rows(self) -> Iterator[Row]:
        """Every row in turn. The file is open only while a block is read."""
        for block, first in enumerate(range(0, self.findings.n_rows, _CALLS_PER_BLOCK)):
            with self._unzipped() as members:
                columns = {
                    name: json.loads(cells) for name, cells in _column_texts(members, block, with_patches=True).items()
                }
            for position, cells in enumerate(zip(*columns.values(), strict=True), start=first):
                yield Row(dict(zip(columns, cells, strict=True)), self.contour(position))

    def contour(self, position: int) -> Contour:
        """The frames of the row at this position, in fresh arrays."""
        wanted, within = divmod(position, _CALLS_PER_BLOCK)
        block, contours = self._last_block
        if block != wanted:
            with self._unzipped() as members:
                contours = _unpack(members.read(f"{wanted}.frames"))
            self._last_block = (wanted, contours)
        return Contour._make(values.copy() for values in contours[within])


def _column_texts(members: zipfile.ZipFile, block: int, *, with_patches: bool) -> dict[str, str]:
    """Each column of a block, as JSON."""
    texts = [members.read(f"{block}.{member}").decode() for member in ((_ROWS, _PATCHES) if with_patches else (_ROWS,))]
    return dict(line.split("\t", 1) for text in texts for line in text.split("\n") if line)


def _checksum(file: BinaryIO) -> str:
    """Of all that comes before the seal, at whose start it leaves the file."""
    left = file.seek(0, io.SEEK_END) - _SEAL_LENGTH
    file.seek(0)
    checksum = 0
    while left > 0 and (content := file.read(min(left, _BYTES_AT_ONCE))):
        checksum = zlib.crc32(content, checksum)
        left -= len(content)
    file.seek(file.tell())  # a file may turn from reading to writing only after a seek
    return f"{checksum:08x}"


def _pack(contours: Sequence[Contour]) -> bytes:
    """Contours in a form that compresses to about 4 bytes a frame, where contours.csv takes 50.

    Each number becomes a whole count of its last decimal, and is stored as its step from the one before. Steps are
    small, so their high bytes are mostly zero, and like bytes are put together. Parquet's encodings do the same.
    """
    time_s, f0_hz, confidence, voiced = (np.concatenate(arrays).astype(float) for arrays in zip(*contours, strict=True))
    counts = [
        np.where(np.isfinite(values), np.rint(values * 10**decimals), _MISSING)
        for values, decimals in zip((time_s, f0_hz, confidence), FRAME_DECIMALS, strict=True)
    ]
    lengths = [len(contour.time_s) for contour in contours]
    numbers = np.concatenate([[len(lengths)], lengths, *counts, voiced]).astype("<i8")
    steps = np.diff(numbers, prepend=0)
    unsigned = (steps << 1) ^ (steps >> 63)  # 0, -1, 1, -2 become 0, 1, 2, 3
    return unsigned.astype("<i8").view("u1").reshape(-1, 8).T.tobytes()


def _unpack(packed: bytes) -> list[Contour]:
    unsigned = np.frombuffer(packed, "u1").reshape(8, -1).T.copy().view("<i8").ravel()
    numbers = np.cumsum((unsigned >> 1) ^ -(unsigned & 1))
    lengths, frames = np.split(numbers[1:], [numbers[0]])
    *counts, voiced = frames.reshape(4, len(frames) // 4)
    time_s, f0_hz, confidence = (count / 10**decimals for count, decimals in zip(counts, FRAME_DECIMALS, strict=True))
    f0_hz[counts[1] == _MISSING] = np.nan
    confidence[counts[2] == _MISSING] = np.nan
    whole = Contour(time_s, f0_hz, confidence, (voiced == 1) & np.isfinite(f0_hz))
    stops = np.cumsum(lengths).tolist()
    return [
        Contour._make(values[start:stop] for values in whole) for start, stop in zip([0, *stops], stops, strict=False)
    ]
