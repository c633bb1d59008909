"""Praat's PitchTier, in its long, short, spreadsheet and headerless text forms."""

import math
import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call

KIND = "PitchTier"
_NUMBER = re.compile(r"(?<!\S)[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?(?!\S)")
_SELECTION_NAME = re.compile(r"\.sel-(.+)$")  # as in the names of our exports


def read(path: Path, text: str, options: TableOptions) -> Annotation | None:
    """One call, whose box is the tier's time domain if it states one."""
    has_header = '"PitchTier"' in text[:200]
    if not has_header and path.suffix.lower() != ".pitchtier":
        return None
    numbers = np.array(_NUMBER.findall(text), dtype=float)
    if has_header:
        begin_s, end_s, n_points = [*numbers[:3].tolist(), math.nan, math.nan, math.nan][:3]
        points = numbers[3:]
    else:
        begin_s, end_s, n_points = math.nan, math.nan, max(1, len(numbers) // 2)
        points = numbers
    if len(points) != 2 * n_points:
        raise InputError(f"{path.name}: the PitchTier is cut short or malformed")
    time_s, order = np.unique(points[::2], return_index=True)
    f0_hz = points[1::2][order]
    name = _SELECTION_NAME.search(path.stem)
    box = Box(begin_s, end_s, name=unquote(name[1], errors="replace") if name else "")
    return Annotation(KIND, [Call(box, is_drawn=False, label_s=time_s, label_hz=np.where(f0_hz > 0, f0_hz, np.nan))])


def render(time_s: Floats, f0_hz: Floats, begin_s: float, end_s: float) -> str:
    """The short text form."""
    lines = ['File type = "ooTextFile"', 'Object class = "PitchTier"', "", f"{begin_s:.9f}", f"{end_s:.9f}"]
    points = (f"{time:.9f}\n{f0:.7g}" for time, f0 in zip(time_s, f0_hz, strict=True))
    return "\n".join([*lines, str(len(time_s)), *points, ""])
