"""Other people's trackers: a Python function, or contours that they computed elsewhere."""

import os
import sys
from importlib import import_module
from pathlib import Path
from runpy import run_path

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.reference import joined
from biopitch.dsp.regrid import on_grid
from biopitch.io.annotations.registry import read_annotation
from biopitch.trackers.slowed import Request, SlowedTracker


def _estimate(time_s: Floats, f0_hz: Floats, confidence: Floats | None = None) -> Contour:
    f0_hz = np.where(f0_hz > 0, f0_hz, np.nan)
    confidence = np.isfinite(f0_hz) * 1.0 if confidence is None else np.nan_to_num(confidence)
    if not (time_s.ndim == 1 and time_s.shape == f0_hz.shape == confidence.shape and (np.diff(time_s) > 0).all()):
        raise InputError("a tracker must give rising times, with one F0 and one confidence for each")
    if ((confidence < 0) | (confidence > 1)).any():
        raise InputError("a tracker's confidence must lie between 0 and 1")
    return Contour(time_s, f0_hz, confidence, confidence >= 0.5)


class Function(SlowedTracker):
    """``FILE.py:NAME`` or ``MODULE:NAME``: ``f(samples, sample_rate) -> (time_s, f0_hz[, confidence])``."""

    def __init__(self, function: str) -> None:
        home, _, name = function.rpartition(":")
        sys.path.append(os.path.dirname(os.path.abspath(home)))
        members = run_path(home) if home.endswith(".py") else vars(import_module(home))
        if not callable(members.get(name)):
            raise InputError(f"{home} has no function named {name}")
        self._function = members[name]

    def estimate(self, samples: Floats, rate: float, request: Request) -> Contour:
        return _estimate(*(np.asarray(array, dtype=float) for array in self._function(samples, rate)))


def stored_contour(folder: Path, taxon: str, file: str, time_s: Floats) -> Contour:
    """The contour in ``FOLDER/TAXON/NAME.csv`` or ``FOLDER/NAME.csv``. Gaps between its rows are unvoiced."""
    name = Path(file).with_suffix(".csv")
    path = next((path for path in (folder / taxon / name, folder / name) if path.exists()), folder / taxon / name)
    contours = read_annotation(path)
    if len(contours) != 1 or contours[0].is_box:
        raise InputError(f"{path.name}: needs Time and Freq columns")
    rows = contours[0]
    estimate = on_grid(_estimate(rows.time_s, rows.f0_hz, rows.confidence), time_s)
    covered = joined(rows.time_s, time_s)
    return Contour(
        time_s, np.where(covered, estimate.f0_hz, np.nan), estimate.confidence * covered, estimate.voiced & covered
    )
