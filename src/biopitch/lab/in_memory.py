"""A notebook's samples and DataFrames, read and checked by the same code as files."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.core.sound import as_mono
from biopitch.io.annotations import boxes
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.pairing import Pairing
from biopitch.io.audio import Recording
from biopitch.io.fingerprint import fingerprint
from biopitch.io.metadata import Metadata, parse_metadata
from biopitch.lab.inputs import Reader

SAMPLES = "samples.wav"  # in the ``file`` column


class Samples:
    """An array, as a decoder would give it."""

    block_samples = 2**15
    stated_samples = None
    ending_fault = ""

    def __init__(self, samples: ArrayLike, sample_rate: float) -> None:
        as_mono(samples, sample_rate)  # which checks them
        array = np.asarray(samples)
        full_scale = np.iinfo(array.dtype).max + 1 if array.dtype in (np.int16, np.int32) else 1
        is_channels_first = array.ndim == 2 and array.shape[0] < array.shape[1]
        # A copy, so that a later change to the caller's array cannot change a plot.
        self.array = np.array(array if is_channels_first else array.T, "f4", order="C", ndmin=2)
        self.array /= np.float32(full_scale)
        self.rate: Any = sample_rate  # unlike a file's, it need not be a whole number
        self.channels, self.n_samples = self.array.shape

    def read(self, start: int, stop: int) -> Floats:
        return self.array[:, start:stop]

    def close(self) -> None:
        """Nothing is open."""


class _SamplesRecording(Recording):
    def __init__(self, samples: Samples, time_expansion: float | None) -> None:
        self.path = Path(SAMPLES)
        self.time_expansion = time_expansion or 1.0
        self.rate = samples.rate * self.time_expansion
        self.channels = samples.channels
        self._wav = None
        self._source = samples
        self._lock = threading.RLock()
        self._blocks = OrderedDict()
        self._damage = {}


@dataclass
class MemoryReader(Reader):
    """Gives samples and DataFrames a path that stands for them, and reads any other path as a file."""

    samples: Samples | None = None
    _tables: dict[Path, str] = field(default_factory=dict)

    def add_samples(self, samples: ArrayLike, sample_rate: float) -> Path:
        self.samples = Samples(samples, sample_rate)
        return Path(SAMPLES).absolute()

    def add_table(self, name: str, table: pd.DataFrame) -> Path:
        """Its cells become text, since the readers settle units, headings and numbers from text."""
        path = Path(f"{name} (DataFrame)").absolute()
        self._tables[path] = table.to_csv(index=False, lineterminator="\n")
        return path

    def find(self, paths: Sequence[Path], suffixes: Collection[str]) -> dict[str, Path]:
        if paths and (paths[0] in self._tables or (self.samples and paths[0] == Path(SAMPLES).absolute())):
            return {paths[0].name: paths[0]}
        return super().find(paths, suffixes)

    def open(self, path: str, time_expansion: float | None, *, overrule: bool = True) -> Recording:
        if self.samples:
            return _SamplesRecording(self.samples, time_expansion)
        return super().open(path, time_expansion, overrule=overrule)

    def fingerprint(self, path: str) -> str:
        return hashlib.sha256(self.samples.array.data).hexdigest() if self.samples else fingerprint(path)

    def metadata(self, path: Path, files: Mapping[str, str]) -> Metadata:
        return (
            parse_metadata(path, self._tables[path], files) if path in self._tables else super().metadata(path, files)
        )

    def pairing(self, *arguments: Any, **options: Any) -> Pairing:
        reader, texts = self, self._tables

        class MemoryPairing(Pairing):
            def _open(self, file: str) -> Recording:
                factor = self.time_expansion or self._stated_expansions.get(file)
                return reader.open(str(self.audio[file]), factor, overrule=False)

            def _read_tables(self) -> Iterator[tuple[str, Annotation]]:
                if not texts.keys() & self.tables.values():
                    yield from super()._read_tables()
                    return
                ((name, path),) = self.tables.items()
                if not (annotation := boxes.read(path, texts[path], self.options)):
                    headings = texts[path].partition("\n")[0]
                    raise InputError(f"{name} needs the columns begin_s and end_s; it has {headings}")
                yield name, annotation

        return MemoryPairing(*arguments, **options)
