"""The lines of contours.csv."""

import csv
import io
from collections.abc import Iterator

import numpy as np

from biopitch.core.contour import Contour
from biopitch.dsp.blocks import split_blocks
from biopitch.io.output import as_text

CONTOURS = "contours.csv"
COLUMNS = ("file", "selection", "time_s", "f0_hz", "candidate_hz", "confidence")
HEADER = (",".join(COLUMNS) + "\n").encode()
FRAME_DECIMALS = (8, 3, 4)  # of time, pitch and confidence. Archives are stored in these units, so they may not change

_LINE = "%.14g,%.10g,%.10g,%.4g\n"
_FRAMES_AT_ONCE = 50_000


def frame_lines(file: str, selection: str, contour: Contour) -> Iterator[bytes]:
    """One stored call's lines, many at a time. Through pandas this would cost a tenth of what tracking it does."""
    names = io.StringIO()
    csv.writer(names).writerow([as_text(file), as_text(selection), ""])
    prefix = names.getvalue().removesuffix("\r\n")

    for block in split_blocks(0, len(contour.time_s), _FRAMES_AT_ONCE):
        time_s, candidate_hz, confidence, voiced = (array[block.start : block.stop] for array in contour)
        numbers = np.column_stack([time_s, np.where(voiced, candidate_hz, np.nan), candidate_hz, confidence])
        lines = (_LINE * len(numbers) % tuple(numbers.ravel().tolist())).replace("nan", "").splitlines(keepends=True)
        yield prefix.join(["", *lines]).encode(errors="backslashreplace")
