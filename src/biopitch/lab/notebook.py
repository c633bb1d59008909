"""A batch for ``biopitch.measure``: it runs as the command does, in a temporary folder that the result owns."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import soundfile as sf
from numpy.typing import ArrayLike

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound, as_mono
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.io.files import StrPath
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.dispatch import Workers
from biopitch.lab.publish import RECORDINGS
from biopitch.results.contour_table import CONTOURS
from biopitch.results.folder import CALLS, Results

Tables: TypeAlias = StrPath | Sequence[StrPath] | pd.DataFrame | None

_SAMPLES_FILE = "samples.wav"
_LISTED_FILES = 5


class Workspace:
    """A temporary folder, which lasts as long as this object, for inputs that are not files and for the outputs."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="biopitch-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)

    def save_samples(self, samples: ArrayLike, sample_rate: float) -> tuple[Path, float]:
        """Write samples as a recording. Also returns the factor by which their rate exceeds its whole number."""
        as_mono(samples, sample_rate)  # which checks them
        array = np.asarray(samples)
        full_scale = np.iinfo(array.dtype).max + 1 if array.dtype in (np.int16, np.int32) else 1
        is_channels_first = array.ndim == 2 and array.shape[0] < array.shape[1]
        frames = (array.T if is_channels_first else array).astype("f4") / np.float32(full_scale)
        whole_rate = max(1, round(sample_rate))
        sf.write(self.path / _SAMPLES_FILE, frames, whole_rate, "FLOAT", format="RF64")
        return self.path / _SAMPLES_FILE, sample_rate / whole_rate

    def tables(self, name: str, given: Tables) -> list[Path]:
        """The paths of tables, after saving one that is a DataFrame."""
        if given is None:
            return []
        if isinstance(given, pd.DataFrame):
            given.to_csv(self.path / f"{name}.csv", index=False)
            return [self.path / f"{name}.csv"]
        paths = as_paths(given)
        if not paths:  # as from a pattern that matched no file
            raise InputError(f"{name} is an empty list; give at least one table, or None")
        return paths


def as_paths(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(path).expanduser() for path in ([given] if isinstance(given, str | os.PathLike) else given)]


class Measured:
    """What ``biopitch.measure`` returns.

    Attributes
    ----------
    calls, contours, recordings : pandas.DataFrame
        The tables that ``biopitch track`` writes as calls.csv, contours.csv and recordings.csv.
    methods : str
        A paragraph for a paper's methods.
    notes : list of str
        What the command would print, such as how each table was understood.
    """

    def __init__(self, request: TrackRequest, workspace: Workspace) -> None:
        self._workspace = workspace
        self.notes: list[str] = []
        out = workspace.path / "out"
        outcome = run_track(request, out, Workers(in_process=True), lambda inputs: self.notes.extend(inputs.notices))
        self.notes += outcome.notices
        self.results = Results.open(out)
        self.methods = self.results.methods
        self.calls = _read_table(out / CALLS)
        self.recordings = _read_table(out / RECORDINGS)
        failed = self.calls[self.calls["status"] == "failed"]
        if len(failed):
            warnings.warn(f"{len(failed)} row(s) failed, the first because: {failed['reason'].iloc[0]}", stacklevel=4)

    @cached_property
    def contours(self) -> pd.DataFrame:
        types = self.calls.dtypes[["file", "selection"]].to_dict()  # so that the two tables can be joined
        return pd.read_csv(self.results.folder / CONTOURS, dtype=types, keep_default_na=False, na_values=[""])

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.calls["status"].value_counts().items())
        return f"<biopitch results for {len(self.recordings)} recording(s): {counts}; see .calls and .contours>"


def _read_table(path: Path) -> pd.DataFrame:
    """As ``pandas.read_csv`` reads it, except that names such as ``NA`` and ``007`` stay as they are."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)
    codes = [name for name in cells.columns if cells[name].str.fullmatch(r"0\d+").any()]
    return pd.read_csv(path, dtype=dict.fromkeys(["file", *codes], str), keep_default_na=False, na_values=[""])


def what_to_draw(results: Results, file: str | None, selection: str | int | None) -> tuple[Sound, Box, Contour]:
    """One call; or, without a selection, a whole recording with the contours of all its calls."""
    rows = results.rows(file, selection)
    files = list(results.calls["file"].iloc[rows].unique())
    if not rows:
        asked = {"file": file, "selection": selection}
        wanted = " and ".join(f"{name}={value!r}" for name, value in asked.items() if value is not None)
        raise InputError(f"no row has {wanted or 'a call'}")
    if len(files) > 1:
        raise InputError(
            f"choose one of {len(files)} recordings with file=, such as {', '.join(files[:_LISTED_FILES])}"
        )
    measured = [row for row in rows if results.calls["status"].iat[row] != "failed"]
    if not measured:
        raise InputError(f"{files[0]}: nothing to draw: {results.calls['reason'].iat[rows[0]]}")

    sound, box = results.sound(measured[0]), results.box(measured[0])
    if selection is not None:
        return sound, box, results.contour(measured[0])
    parts = []
    for contour in map(results.contour, measured):
        parts += [contour, unvoiced_contour(contour.time_s[-1:])]  # so that no line joins two calls
    return sound, Box(0.0, sound.duration_s), Contour(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
