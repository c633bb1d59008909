"""Do one task. This is what a process of the pool and a cluster's job both run."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from biopitch.analysis.fm import recordings as fm
from biopitch.analysis.recording import RecordingCalls
from biopitch.analysis.region import Region
from biopitch.core.errors import InputError, MachineError, describe, is_machine_failure
from biopitch.io.audio import Recording
from biopitch.io.calls import Call
from biopitch.io.fingerprint import checksum, fingerprint
from biopitch.lab.inside import with_span
from biopitch.lab.parts import Part, boxes_to_search
from biopitch.lab.tasks import FmJob, Task, TrackJob, file_version
from biopitch.results.archive import ArchiveWriter, Findings
from biopitch.results.cache import Cache
from biopitch.trackers import registry
from biopitch.trackers.base import Tracker

log = logging.getLogger(__name__)

Report = Callable[[float], None]  # hears what share of a task is done


def run_task(cache: Cache, task: Task, report: Report = lambda share: None) -> bool:
    """Leave in the cache either the task's result or a note of why there is none.

    Returns False if the machine failed, so that another try may succeed.
    """
    if cache.has(task.key):
        return True
    try:
        with cache.writing(task.key) as archive:
            if isinstance(task.job, FmJob):
                findings = _measure_fm(task, task.job, archive)
            else:
                recording = Recording(task.path, task.time_expansion, overrule=True)
                findings = track_recording(recording, task.calls, task.job, task.part, archive, report)
            if task.is_first:
                findings = replace(findings, fingerprint=fingerprint(task.path), audio_checksum=checksum(task.path))
            archive.finish(findings)
            # A drive that drops out can also look like a short or damaged file.
            if file_version(task.path) != task.version:
                raise MachineError("it changed while it was being measured")
    except InputError as error:
        cache.note_failure(task.key, describe(error))
    except Exception as error:
        log.info("%s failed", task.file, exc_info=True)
        cache.note_failure(task.key, f"{describe(error)}; the same command tries it again")
        return not is_machine_failure(error)
    return True


def load_tracker(name: str, **options: str | float) -> Tracker:
    """A tracker by name or path, loaded once in each process."""
    version = "" if name in registry.TRACKERS else _model_version(name)
    return _loaded(name, version, tuple(sorted(options.items())))


def _model_version(path: str) -> str:
    registry.check(path)
    try:
        return file_version(path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such model") from None


@lru_cache(maxsize=2)
def _loaded(name: str, _version: str, options: tuple[tuple[str, str | float], ...]) -> Tracker:
    return registry.load(name, **dict(options))


def track_recording(
    recording: Recording,
    boxes: Sequence[Call],
    job: TrackJob,
    part: Part,
    archive: ArchiveWriter,
    report: Report = lambda share: None,
) -> Findings:
    """Add the calls of a part to an archive. ``boxes`` are those of the user's table, if the job takes one."""
    settings = job.settings
    tracker = load_tracker(settings.tracker)
    calls = RecordingCalls(
        recording, tracker, settings.hints, settings.resolution_s, settings.channel, report, job.detector
    )
    match settings.boxes:
        case "table":
            measured = calls.in_boxes(boxes, part.rows)
        case "clips":
            measured = calls.as_clip()
        case "found":
            measured = calls.found(Region(boxes_to_search(part.span, settings, boxes)))
    spans = Region([call.box for call in boxes]) if settings.inside else None
    for call in measured:
        archive.add_call(*with_span(call, spans) if spans else (call, None))
    warning = "; ".join(filter(None, [recording.warning, calls.warning]))
    return Findings(
        duration_s=recording.duration_s,
        rate=recording.rate,
        n_channels=recording.channels,
        warning=warning,
        slowdown_chosen=calls.slowdown_chosen,
    )


def _measure_fm(task: Task, job: FmJob, archive: ArchiveWriter) -> Findings:
    factor = task.time_expansion
    for cells in fm.measure(task.path, task.file, job.methods, job.analysis, time_expansion=factor, overrule=True):
        archive.add_row(cells)
    return Findings()
