"""Read a folder of recordings and annotations into calls. What cannot be read becomes a failed call."""

import hashlib
import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.annotations.pairing import Item, Pairing
from biopitch.io.audio import Recording
from biopitch.io.calls import NO_BOX, Call, box_fault
from biopitch.workflow.shards import Folder, in_shard

MAX_CALL_SAMPLES = 2**25
_EXCERPT = 2**21  # an unlabelled recording is cut into clips of this many samples
_DIGESTED_SAMPLES = 2**20
_EARLIEST_LABEL_S = -0.01  # tools round their times
_LEAST_SHARE_INSIDE = 0.1  # labels almost wholly past the end are in another unit, or of another recording


def read_recordings(
    folder: Folder, shard: str, time_expansion: float | None = None, options: TableOptions = NO_OPTIONS
) -> list[Item]:
    """One shard's recordings, each with its calls as annotated, and its tables or rows that could not be used."""
    tables = {name: Path(os.path.abspath(folder.annotation_root), name) for name in folder.annotations_in(shard)}
    pairing = Pairing(
        folder.audio_paths, tables, time_expansion, options, wanted=lambda file: in_shard(file, shard), is_study=True
    )

    def belongs(item: Item) -> bool:
        if item.path:  # a recording whose table is at fault is not an unlabelled one
            return bool(item.calls) or item.file not in pairing.spoilt
        return in_shard(next(iter(folder.owners(item.table)), item.table), shard)

    return list(filter(belongs, pairing.run().items))


def read_calls(
    folder: Folder, shard: str, time_expansion: float | None = None, options: TableOptions = NO_OPTIONS
) -> list[Call]:
    """The calls of one shard, in the order of their recordings' names."""
    calls: list[Call] = []
    for item in read_recordings(folder, shard, time_expansion, options):
        try:
            if item.problem:
                raise InputError(item.problem)
            calls += list(_calls_of(item))
        except InputError as error:
            names = [call.selection for call in item.calls or [Call()]]
            calls += [Call(replace(NO_BOX, name=name), item.table or item.file, describe(error)) for name in names]
    return sorted(calls, key=lambda call: call.file)


def _calls_of(item: Item) -> Iterator[Call]:
    recording = Recording(item.path, item.time_expansion, overrule=True)
    # The samples, not the bytes, so that a copy in another lossless format is known again.
    opening = recording.read(0, _DIGESTED_SAMPLES)[0]
    audio_digest = hashlib.sha256(opening.tobytes() + str(recording.n_samples).encode()).hexdigest()[:24]
    blank = Call(
        file=item.file,
        path=item.path,
        audio_digest=audio_digest,
        time_expansion=item.time_expansion,
        rate=recording.rate,
    )
    if not item.calls:
        yield from _excerpts(blank, recording.n_samples)
        return
    boxes = [call.box for call in item.calls if call.is_drawn]
    for label in _labels(item.calls):
        try:
            call = _labelled_call(blank, label, boxes, recording)
            _, channel = recording.read(call.start, call.stop, call.box.channel)
            if damage := recording.damage_in(replace(call.box, channel=channel)):
                raise InputError(damage)
        except InputError as error:
            reason = describe(error)
            reason = reason if reason.startswith(Path(label.table).name) else f"{label.table}: {reason}"
            call = replace(blank, box=replace(NO_BOX, name=label.selection), problem=reason)
        yield call


def _excerpts(blank: Call, n_samples: int) -> Iterator[Call]:
    for number, start in enumerate(range(0, n_samples, _EXCERPT), 1):
        name = f"part{number}" if n_samples > _EXCERPT else ""
        yield replace(blank, box=replace(NO_BOX, name=name), start=start, stop=min(start + _EXCERPT, n_samples))


def _labels(calls: list[Call]) -> Iterator[Call]:
    """Each call once, under a name of its own. A corrected PitchTier replaces the row of the same selection."""
    corrected = {call.selection for call in calls if not call.is_drawn}
    labels = [call for call in calls if not (call.is_drawn and call.selection in corrected)]
    counts = Counter(label.selection for label in labels)
    for label in labels:
        name = f"{label.table}:{label.selection}" if counts[label.selection] > 1 else label.selection
        yield replace(label, box=replace(label.box, name=name))


def _labelled_call(blank: Call, label: Call, boxes: list[Box], recording: Recording) -> Call:
    """The clip to track for a label. Labels that pass the recording's end are scored up to it, as in the paper."""
    if problem := label.problem or _label_fault(label, recording.duration_s, recording.rate):
        raise InputError(problem)
    if label.is_drawn:
        begin_s, end_s = with_context(label.box, boxes)
    else:
        begin_s = 0 if math.isnan(label.box.begin_s) else label.box.begin_s
        end_s = recording.duration_s if math.isnan(label.box.end_s) else label.box.end_s
    start, stop = recording.sound(1).span(Box(begin_s, end_s))
    if not 0 < stop - start <= MAX_CALL_SAMPLES:
        raise InputError(f"a call must span 1 to {MAX_CALL_SAMPLES} samples, not {stop - start}; cut the recording")
    voiced_s = label.label_s[np.isfinite(label.label_hz)]
    box = Box(voiced_s[0], min(voiced_s[-1], recording.duration_s), channel=label.box.channel, name=label.selection)
    return replace(blank, box=box, start=start, stop=stop, label_s=label.label_s, label_hz=label.label_hz)


def _label_fault(label: Call, duration_s: float, rate: float) -> str:
    voiced = np.isfinite(label.label_hz)
    if label.is_drawn and (fault := box_fault(label.box, duration_s, rate)):
        return fault
    if voiced.sum() < 2:
        return "no Peak Freq Contour: a box alone gives no F0" if label.is_drawn else "fewer than two F0 points"
    voiced_s = label.label_s[voiced]
    inside = voiced_s <= duration_s
    if voiced_s[0] < _EARLIEST_LABEL_S or inside.sum() < 2 or inside.mean() < _LEAST_SHARE_INSIDE:
        return f"its times reach outside the recording, which lasts {duration_s:.6g} s"
    if np.median(label.label_hz[voiced]) > rate / 2:
        return f"its frequencies lie above the recording's Nyquist frequency, {rate / 2:g} Hz"
    return ""


def with_context(box: Box, others: list[Box]) -> tuple[float, float]:
    """A box's times with unvoiced context on each side, which stops short of the neighbouring calls."""
    reach_s = box.duration_s / 2
    before_s = min([reach_s, *((box.begin_s - other.end_s) / 2 for other in others if other.begin_s < box.begin_s)])
    after_s = min([reach_s, *((other.begin_s - box.end_s) / 2 for other in others if other.end_s > box.end_s)])
    return box.begin_s - max(before_s, 0), box.end_s + max(after_s, 0)
