"""Find the recordings and selections that a command names, and check them before any work."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.annotations.pairing import Recordings
from biopitch.io.annotations.registry import NotAnAnnotationError, read_annotation
from biopitch.io.annotations.selection import Selection
from biopitch.io.audio import Recording
from biopitch.io.calls import Call
from biopitch.io.files import ANNOTATION_SUFFIXES, AUDIO_SUFFIXES, find_files, printable


@dataclass
class Item:
    """A recording and its selections in true units; None stands for the whole file."""

    file: str
    path: str = ""
    selections: list[Selection] | None = None
    time_expansion: float = 1.0
    problem: str = ""

    @property
    def calls(self) -> list[Call] | None:
        if self.selections is None:
            return None
        return [
            Call(
                Box(s.begin_s, s.end_s, s.low_hz, s.high_hz, s.channel, s.name),
                self.file,
                s.problem,
                s.source,
                s.columns,
            )
            for s in self.selections
        ]


@dataclass
class Inputs:
    items: list[Item] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def problems(self) -> Iterator[str]:
        for item in self.items:
            if item.problem:
                yield item.problem
            else:
                yield from (f"{item.file}, selection {s.name}: {s.problem}" for s in item.selections or () if s.problem)


def named_files(paths: Sequence[Path], suffixes: frozenset[str]) -> dict[str, Path]:
    """Files by their path within the folder given. If names would clash, from the folder that holds them all."""
    if absent := [str(path) for path in paths if not path.exists()]:
        raise InputError(f"no such file or folder: {', '.join(absent)}")
    found: dict[Path, str] = {}
    for path in (Path(os.path.abspath(path)) for path in paths):
        for file in find_files(path, suffixes) if path.is_dir() else [""]:
            found.setdefault(path / file, file or path.name)
    if len(set(found.values())) < len(found):
        common = os.path.commonpath(list(found))
        found = {path: path.relative_to(common).as_posix() for path in found}
    return dict(sorted((printable(name), path) for path, name in found.items()))


def _as_boxes(selections: list[Selection]) -> list[Selection]:
    """A recording's boxes, or failing those the extents of its contours, each under a name of its own."""
    boxes = [selection for selection in selections if selection.is_box]
    for number, contour in enumerate([] if boxes else selections, 1):
        voiced = contour.time_s[np.isfinite(contour.f0_hz)]
        begin, end = voiced[[0, -1]] if len(voiced) else (np.nan, np.nan)
        boxes.append(replace(contour, name=contour.name or str(number), begin_s=begin, end_s=end))
    seen: Counter[str] = Counter()
    for box in boxes:
        seen[box.name] += 1
        box.name += f" ({seen[box.name]})" if seen[box.name] > 1 else ""
    return boxes


def _read_tables(tables: Sequence[Path], audio: dict[str, Path], inputs: Inputs) -> dict[str, list[Selection]]:
    recordings = Recordings(audio)
    by_recording: dict[str, list[Selection]] = defaultdict(list)
    found = named_files(tables, ANNOTATION_SUFFIXES)
    if not found:
        raise InputError(f"no tables in {', '.join(map(str, tables))}")
    for name, path in found.items():
        owners = recordings.named_like(name)
        try:
            selections = read_annotation(path)
        except InputError as error:
            named = owners or any(table.is_file() and table.samefile(path) for table in tables)
            if isinstance(error, NotAnAnnotationError) and not named and len(found) > 1:
                inputs.notices.append(f"{name} is not a selection table, and is ignored.")
            else:
                inputs.items.append(Item(name, problem=describe(error)))
            continue
        for owner in owners:
            by_recording[owner] += []
        strays: dict[tuple[str, str], list[Selection]] = defaultdict(list)
        for selection in (replace(selection, source=name) for selection in selections):
            try:
                only_pair = len(audio) == len(found) == 1 and not selection.recording
                by_recording[next(iter(audio)) if only_pair else recordings.of(selection, name)].append(selection)
            except InputError as error:
                strays[selection.recording or name, describe(error)].append(selection)
        inputs.items += [Item(file, selections=_as_boxes(lost), problem=why) for (file, why), lost in strays.items()]
    if unused := [file for file in audio if file not in by_recording]:
        inputs.notices.append(
            f"{len(unused)} recording(s) have no selections and are not tracked, such as {unused[0]}."
        )
    return by_recording


def _check(item: Item, time_expansion: float | None) -> Item:
    if printable(item.path) != item.path:
        return replace(item, path="", problem=f"{item.file}: its name is not UTF-8; rename it")
    try:
        recording = Recording(item.path, time_expansion)
    except InputError as error:
        return replace(item, problem=describe(error).replace(Path(item.path).name, item.file, 1))
    item.time_expansion = recording.time_expansion
    if item.selections:
        item.selections = [s.in_true_units(recording.time_expansion, recording.rate) for s in item.selections]
        # Only decoding tells an MP3's length, and that is left to the job.
        duration_s = recording.duration_s if recording.length_is_cheap else np.inf
        item.selections = [replace(s, problem=s.fault(duration_s, recording.rate)) for s in item.selections]
    return item


def gather(
    paths: Sequence[Path], tables: Sequence[Path], time_expansion: float | None, options: TableOptions = NO_OPTIONS
) -> Inputs:
    audio, inputs = named_files(paths, AUDIO_SUFFIXES), Inputs()
    if not audio:
        raise InputError(f"no audio in {', '.join(map(str, paths))}")
    selections = _read_tables(tables, audio, inputs) if tables else None
    for file, path in audio.items():
        if selections is None or selections.get(file):
            item = Item(file, str(path), _as_boxes(selections[file]) if selections else None)
            inputs.items.append(_check(item, time_expansion))
    inputs.items.sort(key=lambda item: item.file)
    return inputs
