"""Find the recordings and selections that a command names, and check them before any work."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.annotations.pairing import Inputs, Item, Pairing, with_unique_names
from biopitch.io.audio import Recording
from biopitch.io.calls import Call
from biopitch.io.files import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, StrPath, named_files, suffix_of
from biopitch.io.metadata import Metadata, read_metadata
from biopitch.io.recorders import RecorderNotes
from biopitch.io.wav import notes_of
from biopitch.lab.inside import as_spans

__all__ = ["FILES", "Inputs", "Item", "Reader", "gather"]


class Reader:
    """How a batch gets at its inputs: as files. A notebook's reader also has some in memory."""

    def find(self, paths: Sequence[Path], suffixes: Collection[str]) -> dict[str, Path]:
        return named_files(paths, suffixes)

    def open(self, path: StrPath, time_expansion: float | None, *, overrule: bool = True) -> Recording:
        return Recording(path, time_expansion, overrule=overrule)

    def recorder_notes(self, path: StrPath) -> RecorderNotes | None:
        return notes_of(path)

    def metadata(self, path: Path, files: Mapping[str, str]) -> Metadata:
        return read_metadata(path, files)

    def tables_in_memory(self, paths: Collection[Path], options: TableOptions) -> dict[Path, Annotation]:
        """Those of these tables that are no files."""
        return {}


FILES = Reader()


def gather(
    paths: Sequence[Path],
    tables: Sequence[Path],
    time_expansion: float | None,
    options: TableOptions = NO_OPTIONS,
    reader: Reader = FILES,
    *,
    are_spans: bool = False,
    all_covered: bool = False,
) -> Inputs:
    """The recordings in ``paths``; if ``tables`` are given, only those that they cover, and unpaired rows.

    With ``are_spans``, their rows are those of ``--inside``. With ``all_covered``, they cover every recording.
    """
    audio = reader.find(paths, AUDIO_SUFFIXES)
    if not audio:
        raise InputError(f"no audio in {', '.join(map(str, paths))}")
    found = reader.find(tables, ANNOTATION_SUFFIXES)
    given = ", ".join(map(str, tables))
    if tables and not found:
        raise InputError(f"no tables in {given}")
    if tables and all(suffix_of(name) == ".pitchtier" for name in found):
        raise InputError(f"{given}: PitchTiers are contours, not boxes; to measure them, give them to --contours")

    pairing = Pairing(
        audio,
        found,
        time_expansion,
        options,
        named=[Path(os.path.abspath(path)) for path in tables],
        already_read=reader.tables_in_memory(found.values(), options),
        open_recording=partial(reader.open, overrule=False),
        are_spans=are_spans,
        all_covered=all_covered,
    )
    inputs = pairing.run()
    if not tables:
        return inputs
    unused = [
        item.file for item in inputs.items if item.path and item.calls is None and item.file not in pairing.spoilt
    ]
    if unused:
        inputs.notices.append(
            f"{len(unused)} recording(s) have no selections and are not tracked, such as {unused[0]}. "
            "If they were searched and hold no calls, add --all-covered, so that they count as recorded time."
        )
    items = [item for item in inputs.items if item.calls is not None or item.problem]
    for item in items:
        item.calls = item.calls and _as_boxes(item.calls)
        if are_spans and item.calls and not item.problem:
            item.calls = as_spans(item.calls)
    return Inputs(items, inputs.notices)


def _as_boxes(calls: list[Call]) -> list[Call]:
    """A recording's boxes, or failing those the extents of its contours, each under a name of its own."""
    boxes = [call for call in calls if call.is_drawn]
    return with_unique_names(boxes or [_around_contour(call, number) for number, call in enumerate(calls, 1)])


def _around_contour(call: Call, number: int) -> Call:
    voiced_s = call.label_s[np.isfinite(call.label_hz)]
    if not len(voiced_s):
        return replace(call, box=replace(call.box, name=str(number)), problem=f"{call.table}: it has no F0 points")
    return replace(call, box=Box(float(voiced_s[0]), float(voiced_s[-1]), name=str(number)))
