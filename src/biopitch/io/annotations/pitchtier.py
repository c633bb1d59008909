"""Praat's PitchTier, in its long, short, spreadsheet and headerless text forms."""

import re
from pathlib import Path

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection

_NUMBER = re.compile(r"(?<!\S)[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?(?!\S)")
_SELECTION_NAME = re.compile(r"\.sel-(.+)$")


def read(path: Path, text: str) -> list[Selection] | None:
    has_header = '"PitchTier"' in text[:200]
    if not has_header and path.suffix.lower() != ".pitchtier":
        return None
    numbers = np.array(_NUMBER.findall(text), dtype=float)
    points = numbers[3:] if has_header else numbers
    if len(numbers) < 2 or len(points) % 2 or (has_header and (len(numbers) < 3 or len(points) != 2 * numbers[2])):
        raise InputError(f"{path.name}: the PitchTier is cut short or malformed")
    time_s, order = np.unique(points[::2], return_index=True)
    f0_hz = points[1::2][order]
    name = _SELECTION_NAME.search(path.stem)
    selection = Selection(
        name[1] if name else "", time_s=time_s, f0_hz=np.where(f0_hz > 0, f0_hz, np.nan), is_box=False
    )
    if has_header:
        selection.begin_s, selection.end_s = numbers[:2]
    return [selection]


def render(time_s: Floats, f0_hz: Floats, begin_s: float, end_s: float) -> str:
    """The short text form."""
    lines = ['File type = "ooTextFile"', 'Object class = "PitchTier"', "", f"{begin_s:.9f}", f"{end_s:.9f}"]
    points = (f"{time:.9f}\n{f0:.7g}" for time, f0 in zip(time_s, f0_hz, strict=True))
    return "\n".join([*lines, str(len(time_s)), *points, ""])
