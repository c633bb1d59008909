"""Read an annotation file of any known format."""

import csv
from pathlib import Path

from biopitch.core.errors import InputError
from biopitch.io.annotations import audacity, boxes, pitchtier, points, sonic_visualiser
from biopitch.io.annotations.selection import Selection
from biopitch.io.calls import Call
from biopitch.io.tables import read_text

FORMATS = (pitchtier, sonic_visualiser, boxes, points, audacity)


class NotAnAnnotationError(InputError):
    """The file is text, but of no known format."""


def read_contour(path: Path) -> Call:
    """The one contour of a Time and Freq table or a PitchTier."""
    found = read_annotation(path)
    if len(found) != 1 or found[0].is_box:
        raise InputError(f"{path.name}: needs Time and Freq columns")
    return Call(label_s=found[0].time_s, label_hz=found[0].f0_hz, label_confidence=found[0].confidence)


def read_annotation(path: Path) -> list[Selection]:
    if path.suffix.lower() == ".ctr":
        raise InputError(f"{path.name}: an ARTwarp contour does not say where in the recording it lies")
    text = read_text(path)
    for module in FORMATS:
        try:
            selections: list[Selection] | None = module.read(path, text)
        except csv.Error as error:
            raise InputError(f"{path.name}: {error}") from None
        if selections is not None:
            return selections
    opening = text.strip().partition("\n")[0][:120]
    raise NotAnAnnotationError(
        f"{path.name}: found neither begin and end times nor Time and Freq columns; its first line is {opening!r}"
    )
