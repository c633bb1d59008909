"""A notebook's samples and DataFrames, read and checked by the same code as files."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from biopitch.core.errors import InputError
from biopitch.io.annotations import boxes
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.audio import Recording, Samples
from biopitch.io.files import StrPath
from biopitch.io.fingerprint import fingerprint
from biopitch.io.metadata import Metadata, parse_metadata
from biopitch.io.recorders import RecorderNotes
from biopitch.lab.inputs import Reader


@dataclass
class MemoryReader(Reader):
    """Gives samples and DataFrames a path that stands for them, and reads any other path as a file."""

    samples: Samples | None = None
    _tables: dict[Path, str] = field(default_factory=dict)

    def add_samples(self, samples: ArrayLike, sample_rate: float) -> Path:
        self.samples = Samples(samples, sample_rate)
        return Path(Samples.name).absolute()

    def add_table(self, name: str, table: pd.DataFrame) -> Path:
        """Its cells become text, since the readers settle units, headings and numbers from text."""
        path = Path(f"{name} (DataFrame)").absolute()
        self._tables[path] = table.to_csv(index=False, lineterminator="\n")
        return path

    def find(self, paths: Sequence[Path], suffixes: Collection[str]) -> dict[str, Path]:
        if paths and (paths[0] in self._tables or (self.samples and paths[0] == Path(Samples.name).absolute())):
            return {paths[0].name: paths[0]}
        return super().find(paths, suffixes)

    def open(self, path: StrPath, time_expansion: float | None, *, overrule: bool = True) -> Recording:
        return Recording(self.samples or path, time_expansion, overrule=overrule)

    def fingerprint(self, path: str) -> str:
        return hashlib.sha256(self.samples.array.data).hexdigest() if self.samples else fingerprint(path)

    def recorder_notes(self, path: StrPath) -> RecorderNotes | None:
        return None if self.samples else super().recorder_notes(path)

    def metadata(self, path: Path, files: Mapping[str, str]) -> Metadata:
        if path in self._tables:
            return parse_metadata(path, self._tables[path], files)
        return super().metadata(path, files)

    def tables_in_memory(self, paths: Collection[Path], options: TableOptions) -> dict[Path, Annotation]:
        return {path: self._boxes(path, options) for path in paths if path in self._tables}

    def _boxes(self, path: Path, options: TableOptions) -> Annotation:
        text = self._tables[path]
        annotation = boxes.read(path, text, options)
        if annotation is None:
            headings = text.partition("\n")[0]
            raise InputError(f"{path.name} needs the columns begin_s and end_s; it has {headings}")
        return annotation
