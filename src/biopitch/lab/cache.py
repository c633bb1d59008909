"""Each recording's result, saved as soon as it is known, so that a rerun does only what is new.

A result is three files: ``KEY.rows`` with a line of JSON per row, ``KEY.frames`` with its lines of contours.csv,
and ``KEY.json``, which is written last and marks it complete. A recording that could not be measured leaves a note
instead, which lasts only until the next run: the cause may be the machine's.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

from biopitch.analysis.row import Cells, MeasuredCall
from biopitch.io.files import atomic_write, read_json, write_json, write_text
from biopitch.results.contour_table import Span, write_frames


@dataclass(frozen=True)
class Findings:
    """What measuring showed about a recording as a whole."""

    fingerprint: str | None = None
    duration_s: float | None = None
    rate: float | None = None
    warning: str = ""
    slowdown_chosen: bool = False  # for some call, by the biopitch tracker


class SavedRow(NamedTuple):
    cells: Cells
    frames: Span


class RowWriter:
    """Writes rows as they come, so that memory does not grow with the recording."""

    def __init__(self, rows: TextIO, frames: BinaryIO) -> None:
        self._rows = rows
        self._frames = frames

    def add_call(self, file: str, call: MeasuredCall) -> None:
        frames = write_frames(self._frames, file, call.box.name, call.contour)
        self._write(SavedRow(call.cells(), frames))

    def add_cells(self, cells: Cells) -> None:
        self._write(SavedRow(cells, Span(0, 0)))

    def _write(self, row: SavedRow) -> None:
        self._rows.write(json.dumps(row, default=float) + "\n")


class Cache:
    def __init__(self, work: Path) -> None:
        self.work = work
        self._results = work / "cache"
        self._failures = work / "failures"

    def begin_run(self) -> None:
        shutil.rmtree(self._failures, ignore_errors=True)
        self._failures.mkdir(parents=True, exist_ok=True)
        self._results.mkdir(exist_ok=True)

    def has(self, key: str) -> bool:
        return all((self._results / f"{key}.{suffix}").exists() for suffix in ("json", "rows", "frames"))

    def finished(self) -> set[str]:
        """The keys that have a result or have failed in this run."""
        names = [*os.listdir(self._results), *os.listdir(self._failures)]
        return {name.partition(".")[0] for name in names if name.endswith((".json", ".txt"))}

    @contextmanager
    def writing(self, key: str) -> Iterator[RowWriter]:
        with (
            atomic_write(self._results / f"{key}.rows") as rows_path,
            atomic_write(self.frames_path(key)) as frames_path,
            rows_path.open("w", encoding="utf-8") as rows,
            frames_path.open("wb") as frames,
        ):
            yield RowWriter(rows, frames)

    def complete(self, key: str, findings: Findings) -> None:
        write_json(self._results / f"{key}.json", asdict(findings))

    def findings(self, key: str) -> Findings:
        return Findings(**read_json(self._results / f"{key}.json"))

    def rows(self, key: str) -> Iterator[SavedRow]:
        with (self._results / f"{key}.rows").open(encoding="utf-8") as lines:
            for line in lines:
                cells, frames = json.loads(line)
                yield SavedRow(cells, Span(*frames))

    def frames_path(self, key: str) -> Path:
        return self._results / f"{key}.frames"

    def note_failure(self, key: str, reason: str) -> None:
        write_text(self._failures / f"{key}.txt", reason)

    def failure(self, key: str) -> str:
        """Why there is no result; empty if there is one."""
        if self.has(key):
            return ""
        note = self._failures / f"{key}.txt"
        return note.read_text(encoding="utf-8") if note.exists() else "its job did not finish; run the command again"

    def keep_only(self, keys: Collection[str], prefixes: tuple[str, ...]) -> None:
        """Drop every result but those with one of these keys, or with a key that begins with one of the prefixes."""
        for path in self._results.iterdir():
            if path.stem not in keys and not path.stem.startswith(prefixes):
                path.unlink()
