"""Other people's trackers: a Python function, or contours that they computed elsewhere."""

import os
import pkgutil
import sys
from functools import cache
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.reference import joined
from biopitch.dsp.regrid import on_grid
from biopitch.io.annotations.registry import read_contour
from biopitch.trackers.base import Answer, Task, Tracker
from biopitch.trackers.slowed import Request, SlowedTracker

_VOICED_FROM = 0.5  # confidence


def _checked_contour(time_s: Floats, f0_hz: Floats, confidence: Floats | None = None) -> Contour:
    f0_hz = np.where(f0_hz > 0, f0_hz, np.nan)
    confidence = np.isfinite(f0_hz).astype(float) if confidence is None else np.nan_to_num(confidence)
    if not (time_s.ndim == 1 and time_s.shape == f0_hz.shape == confidence.shape and (np.diff(time_s) > 0).all()):
        raise InputError("a tracker must give rising times, with one F0 and one confidence for each")
    if ((confidence < 0) | (confidence > 1)).any():
        raise InputError("a tracker's confidence must lie between 0 and 1")
    return Contour(time_s, f0_hz, confidence, confidence >= _VOICED_FROM)


@cache
def _private_numba_cache() -> TemporaryDirectory[str]:
    """Give numba a folder that lasts as long as this process.

    A user's function may well use librosa. Jobs that compile it together corrupt a shared cache, after which every
    use of it crashes.
    """
    folder = TemporaryDirectory(prefix="biopitch-numba-", ignore_cleanup_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = folder.name
    return folder


class Function(SlowedTracker):
    """``FILE.py:NAME`` or ``MODULE:NAME``: ``f(samples, sample_rate) -> (time_s, f0_hz[, confidence])``."""

    def __init__(self, function: str) -> None:
        _private_numba_cache()
        home, _, name = function.rpartition(":")
        sys.path.append(os.path.dirname(os.path.abspath(home)))
        members = run_path(home) if home.endswith(".py") else vars(pkgutil.resolve_name(home))
        if not callable(members.get(name)):
            raise InputError(f"{home} has no function named {name}")
        self._function = members[name]

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        return _checked_contour(*(np.asarray(array, dtype=float) for array in self._function(samples, rate)))


class StoredContour(Tracker):
    """A table of Time and Freq for one recording, in which the sound to be tracked starts at ``origin_s``."""

    def __init__(self, path: Path, origin_s: float) -> None:
        self._path, self._origin_s = path, origin_s

    @classmethod
    def find(cls, folder: Path, taxon: str, file: str, origin_s: float) -> "StoredContour":
        """The contour in ``FOLDER/TAXON/NAME.csv`` or ``FOLDER/NAME.csv``."""
        name = Path(file).with_suffix(".csv")
        for path in (folder / taxon / name, folder / name):
            if path.exists():
                return cls(path, origin_s)
        if not folder.is_dir():  # it was there when the study began, so its drive has gone
            raise FileNotFoundError(folder)
        raise InputError(f"{folder} holds no {name.as_posix()}")

    def follow(self, task: Task) -> Answer:
        """Gaps between the table's rows are unvoiced."""
        rows = read_contour(self._path)
        stored = _checked_contour(rows.label_s - self._origin_s, rows.label_hz, rows.label_confidence)
        time_s = task.grid.time_s if task.grid else stored.time_s
        contour, covered = on_grid(stored, time_s), joined(stored.time_s, time_s)
        f0_hz = np.where(covered, contour.f0_hz, np.nan)
        return Answer(Contour(time_s, f0_hz, contour.confidence * covered, contour.voiced & covered))
