"""Read an annotation file of any known format."""

import csv
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.annotations import audacity, boxes, pitchtier, points, sonic_visualiser, textgrid
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.calls import Call
from biopitch.io.tables import read_text

# Audacity's labels have no header, so they come before the tables: a label's words could pass for one.
_READERS = (
    pitchtier.read,
    sonic_visualiser.read,
    boxes.read_headless_deepsqueak,
    audacity.read,
    boxes.read,
    points.read,
)


class NotAnAnnotationError(InputError):
    """The file is text, but of no known format."""


def read_annotation(path: Path, options: TableOptions = NO_OPTIONS) -> Annotation:
    suffix = path.suffix.lower()
    if suffix == ".ctr":
        raise InputError(f"{path.name}: an ARTwarp contour does not say where in the recording it lies")
    text = "" if suffix == ".textgrid" else read_text(path)
    if suffix == ".textgrid" or 'class = "TextGrid"' in text[:200]:
        return textgrid.read(path, options)
    for read in _READERS:
        try:
            annotation = read(path, text, options)
        except csv.Error as error:
            raise InputError(f"{path.name}: {error}") from None
        if annotation is not None:
            return annotation
    opening = text.strip().partition("\n")[0][:120]
    raise NotAnAnnotationError(
        f"{path.name}: found neither begin and end times nor Time and Freq columns; its first line is {opening!r}."
        " Other headings can be named with --column begin=HEADING --column end=HEADING"
    )


def read_contour(path: Path) -> Call:
    """The one contour of a Time and Freq table or a PitchTier."""
    calls = read_annotation(path).calls
    if len(calls) != 1 or calls[0].is_drawn:
        raise InputError(f"{path.name}: needs Time and Freq columns")
    return calls[0]
