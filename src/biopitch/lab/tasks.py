"""The work of a batch: one task per recording, each with a key that names its result in the cache."""

import os
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from biopitch.analysis.fm.settings import Analysis
from biopitch.analysis.learning.detector import Detector
from biopitch.io.audio import Recording
from biopitch.io.calls import Call
from biopitch.io.files import digest
from biopitch.io.fingerprint import checksum
from biopitch.lab.inputs import Item
from biopitch.lab.parts import Part, parts_of
from biopitch.results.cache import key_prefix
from biopitch.results.run_record import TrackSettings
from biopitch.trackers import registry
from biopitch.workflow.pipeline import source_files, versions

_SAMPLE_BYTES = 2**14


@dataclass(frozen=True)
class TrackJob:
    """What ``biopitch track`` does to each recording."""

    settings: TrackSettings
    detector: Detector | None = None


@dataclass(frozen=True)
class FmJob:
    """What ``biopitch fm`` does to each recording."""

    methods: tuple[str, ...]
    analysis: Analysis


Job = TrackJob | FmJob


@dataclass(frozen=True)
class Task:
    """One recording to measure, or a part of a long one."""

    job: Job
    file: str
    path: str
    time_expansion: float
    calls: tuple[Call, ...]  # the usable rows of a table: boxes to measure, or spans to search
    size: int  # in bytes
    version: str  # of the file; see ``file_version``
    key: str  # names its archive: what is to be done to which recording, then a hyphen, then the file's version
    part: Part = Part(0.0)  # noqa: RUF009
    is_first: bool = True  # of the recording's parts


def file_version(path: str) -> str:
    """Text that changes when a file does, even if a copy keeps its size and modification time.

    A rerun asks this of every recording, so it reads only a few pieces. The change time, which no program can
    set, covers the rest on all systems but Windows.
    """
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        checksum = 0
        for share in (0, 1 / 3, 2 / 3, 1):
            file.seek(round(share * max(0, status.st_size - _SAMPLE_BYTES)))
            checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{checksum}"


def software(job: Job) -> dict[str, str]:
    """The versions of everything that a job's numbers depend on."""
    if isinstance(job, FmJob):
        return versions(registry.AUDIO_PACKAGES)
    # The biopitch tracker judges every other tracker's contour, and may choose its slow-down.
    trackers = [*registry.packages_of(job.settings.tracker), *registry.packages_of("biopitch")]
    return versions([*registry.AUDIO_PACKAGES, *trackers])


def job_key(job: Job) -> str:
    """Changes with a job's settings, our code and weights, and the versions of the libraries."""
    sources = source_files("lab", "results", "analysis", "trackers", "io", "dsp", "core")
    code = [zlib.crc32(Path(source).read_bytes()) for source in sources]
    if isinstance(job, FmJob):
        return digest([job.methods, job.analysis.model_dump(), code, software(job)])
    # Bouts are numbered after tracking, and each task has its own recording's time expansion.
    settings = replace(job.settings, bout_gap_s=None, bout_above_db=None, time_expansion=None)
    model = None if settings.tracker in registry.TRACKERS else checksum(settings.tracker)
    return digest([asdict(settings), job.detector and job.detector.model_dump_json(), model, code, software(job)])


def measurable_calls(item: Item) -> tuple[Call, ...]:
    return tuple(Call(call.box, channels=call.channels) for call in item.calls or () if not call.problem)


def make_task(item: Item, job: Job, key_of_job: str) -> Task:
    """The key leaves out the recording's path, so that a folder which has moved is not measured again."""
    calls = measurable_calls(item)
    boxes = [(vars(call.box), call.channels) for call in calls]
    size, version = os.path.getsize(item.path), file_version(item.path)
    work = digest([key_of_job, item.file, size, item.time_expansion, boxes])
    key = f"{key_prefix(item.file)}-{work}-{digest(version)}"
    return Task(job, item.file, item.path, item.time_expansion, calls, size, version, key)


def split_task(task: Task) -> list[Task]:
    """A task for each part of the recording. Each leaves an archive of its own, so an interrupted run keeps it."""
    duration_s = Recording(task.path, task.time_expansion, overrule=True).duration_s
    parts = (
        parts_of(duration_s, task.job.settings, task.calls) if isinstance(task.job, TrackJob) else [Part(duration_s)]
    )
    if len(parts) == 1:
        return [replace(task, part=parts[0])]
    work, _, version = task.key.rpartition("-")
    size = task.size // len(parts)
    return [
        replace(task, part=part, is_first=number == 0, size=size, key=f"{work}_{number}-{version}")
        for number, part in enumerate(parts)
    ]


def without_version(key: str) -> str:
    """What the keys of a recording and of its copy have in common."""
    return key.rpartition("-")[0]
