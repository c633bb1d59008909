"""Read a folder of recordings and annotations into calls. What cannot be read becomes a failed call."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe
from biopitch.io.annotations.options import NO_OPTIONS, TableOptions
from biopitch.io.annotations.registry import NotAnAnnotationError, read_annotation
from biopitch.io.annotations.selection import Selection
from biopitch.io.audio import Recording
from biopitch.io.calls import NO_BOX, Call
from biopitch.io.shards import Folder, in_shard

MAX_CALL_SAMPLES = 2**25
_EXCERPT = 2**21  # an unlabelled recording is cut into clips of this many samples


def _labelled_call(base: Call, label: Selection, others: list[Selection], n_samples: int) -> Call:
    duration_s, voiced = n_samples / base.rate, np.isfinite(label.f0_hz)
    begin, end = np.nan_to_num(label.begin_s, nan=0), np.nan_to_num(label.end_s, nan=duration_s)
    problem = label.fault(duration_s, base.rate) if label.is_box else ""
    if not problem and voiced.sum() < 2:
        problem = "no Peak Freq Contour: a box alone gives no F0" if label.is_box else "fewer than two F0 points"
    elif not problem and (label.time_s[voiced][-1] > duration_s * 1.05 + 0.01 or label.time_s[voiced][0] < -0.01):
        problem = f"its times reach outside the recording, which lasts {duration_s:.6g} s"
    elif not problem and np.median(label.f0_hz[voiced]) > base.rate / 2:
        problem = f"its frequencies lie above the recording's Nyquist frequency, {base.rate / 2:g} Hz"
    if label.is_box and not problem:
        # Unvoiced context on each side, stopping short of the neighbouring calls.
        reach = (end - begin) / 2
        before = min([reach, *((begin - o.end_s) / 2 for o in others if o.begin_s < begin)])
        after = min([reach, *((o.begin_s - end) / 2 for o in others if o.end_s > end)])
        begin, end = begin - max(before, 0), end + max(after, 0)
    start, stop = (int(np.clip(round(time * base.rate), 0, n_samples)) for time in (begin, end))
    if not problem and not 0 < stop - start <= MAX_CALL_SAMPLES:
        problem = f"a call must span 1 to {MAX_CALL_SAMPLES} samples, not {stop - start}; cut the recording"
    if problem:
        reason = problem if problem.startswith(Path(label.source).name) else f"{label.source}: {problem}"
        return replace(base, box=replace(NO_BOX, name=label.name), problem=reason)
    return replace(
        base,
        box=Box(label.time_s[voiced][0], label.time_s[voiced][-1], channel=label.channel, name=label.name),
        start=start,
        stop=stop,
        label_s=label.time_s,
        label_hz=label.f0_hz,
    )


def _calls_of(path: Path, file: str, labels: list[Selection], time_expansion: float | None) -> Iterator[Call]:
    recording = Recording(path, time_expansion)
    # The samples, not the bytes, so that a copy in another lossless format is known again.
    opening = recording.read(0, 2**20)[0]
    audio_digest = hashlib.sha256(opening.tobytes() + str(recording.n_samples).encode()).hexdigest()[:24]
    base = Call(
        file=file,
        path=str(path),
        audio_digest=audio_digest,
        time_expansion=recording.time_expansion,
        rate=recording.rate,
    )
    if not labels:
        for start in range(0, recording.n_samples, _EXCERPT):
            name = f"part{start // _EXCERPT + 1}" if recording.n_samples > _EXCERPT else ""
            stop = min(start + _EXCERPT, recording.n_samples)
            yield replace(base, box=replace(NO_BOX, name=name), start=start, stop=stop)
    labels = [label.in_true_units(recording.time_expansion, recording.rate) for label in labels]
    boxes = [label for label in labels if label.is_box]
    # A corrected PitchTier replaces the table row of the same selection.
    corrected = {label.name for label in labels if not label.is_box}
    labels = [label for label in labels if not (label.is_box and label.name in corrected)]
    names = [label.name for label in labels]
    for label in labels:
        unique = replace(label, name=f"{label.source}:{label.name}") if names.count(label.name) > 1 else label
        call = _labelled_call(base, unique, boxes, recording.n_samples)
        try:
            if call.status == "ok" and call.stop > len(opening):
                call.samples()
        except InputError as error:
            call = replace(base, box=call.box, problem=describe(error))
        yield call


def read_calls(
    folder: Folder, shard: str, time_expansion: float | None = None, options: TableOptions = NO_OPTIONS
) -> list[Call]:
    """The calls of one shard, in the order of their names."""
    labels: dict[str, list[Selection]] = defaultdict(list)
    calls, spoilt = [], set()
    for annotation in folder.annotations_in(shard):
        owners = folder.recordings.named_like(annotation)
        try:
            for label in read_annotation(folder.annotation_root / annotation):
                try:
                    labels[folder.recordings.of(label, annotation)].append(replace(label, source=annotation))
                except InputError as error:
                    if in_shard(folder.owner(annotation) or annotation, shard):
                        calls.append(Call(replace(NO_BOX, name=label.name), annotation, describe(error)))
        except InputError as error:
            is_stray = isinstance(error, NotAnAnnotationError) and not owners
            if not is_stray and in_shard(folder.owner(annotation) or annotation, shard):
                calls.append(Call(NO_BOX, annotation, describe(error)))
                spoilt.update(owners)
    for file in folder.audio_in(shard):
        try:
            if labels[file] or file not in spoilt:
                calls += list(_calls_of(folder.root / file, file, labels[file], time_expansion))
        except InputError as error:
            calls.append(Call(NO_BOX, file, describe(error)))
    return sorted(calls, key=lambda call: call.file)
