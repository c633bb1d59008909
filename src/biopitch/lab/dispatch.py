"""Bring the cache up to date for a batch: in this process, in a pool, or on a cluster."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from biopitch.core.errors import InputError, describe
from biopitch.io.fingerprint import checksum
from biopitch.lab.cluster import run_on_cluster
from biopitch.lab.inputs import Item
from biopitch.lab.parts import join_parts
from biopitch.lab.pool import run_in_pool
from biopitch.lab.progress import Progress, ShowProgress
from biopitch.lab.tasks import Job, Task, TrackJob, job_key, make_task, split_task, without_version
from biopitch.lab.worker import run_task
from biopitch.results.archive import Findings
from biopitch.results.cache import Cache


@dataclass(frozen=True)
class Workers:
    """Where tasks run."""

    cores: int | None = None  # None for all that we may use
    profile: str | None = None  # Snakemake's
    in_process: bool = False
    show_progress: ShowProgress = lambda progress: None


class MeasuredItem(NamedTuple):
    """A recording, with its archive or else the reason why it has none."""

    item: Item
    problem: str = ""
    key: str = ""
    archive: str = ""  # its path within the working folder
    checksum: str = ""  # of the archive
    findings: Findings = Findings()
    reused: bool = False
    parts: tuple[str, ...] = ()  # if it has failed: the keys of its parts, of which some may be done


def measure_items(items: Sequence[Item], job: Job, cache: Cache, workers: Workers) -> list[MeasuredItem]:
    """Measure those recordings of which the cache has no whole archive."""
    cache.begin_run()
    key_of_job = job_key(job)
    earlier = _EarlierArchives(cache)
    measured: dict[int, MeasuredItem] = {}
    to_do: dict[int, tuple[Task, list[Task]]] = {}  # each with its parts
    for number, item in enumerate(items):
        if item.problem:
            measured[number] = MeasuredItem(item, item.problem)
            continue
        try:
            task = make_task(item, job, key_of_job)
            saved = earlier.find(item, task)
            parts = [] if saved else split_task(task)
        except (InputError, OSError) as error:
            measured[number] = MeasuredItem(item, describe(error))
            continue
        if saved:
            measured[number] = saved._replace(reused=True)
        else:
            to_do[number] = task, parts
    earlier.note_copies()

    if tasks := [part for _, parts in to_do.values() for part in parts]:
        # Starting a process costs more than a short file does, and a lone recording has no others to protect.
        _run(tasks, cache, replace(workers, in_process=True) if len(items) == len(tasks) == 1 else workers)
    for number, (task, parts) in to_do.items():
        measured[number] = _joined(items[number], task, [part.key for part in parts], cache)
    return [measured[number] for number in range(len(items))]


def _joined(item: Item, task: Task, parts: list[str], cache: Cache) -> MeasuredItem:
    """A recording's result, from those of its parts. It has none unless they all do."""
    if failed := [key for key in parts if not cache.has(key)]:
        return MeasuredItem(item, cache.failure(failed[0]), parts=tuple(parts))
    if len(parts) > 1:
        assert isinstance(task.job, TrackJob)
        with cache.writing(task.key) as whole:
            whole.finish(join_parts(list(map(cache.archive, parts)), task.job.settings, whole))
        for key in parts:
            cache.discard(key)
    return _saved(item, cache, task.key) or MeasuredItem(item, cache.failure(task.key))


def _saved(item: Item, cache: Cache, key: str) -> MeasuredItem | None:
    """None if the archive is missing or damaged."""
    archive = cache.archive(key)
    if not archive.checksum:
        return None
    return MeasuredItem(item, "", key, cache.name(key), archive.checksum, archive.findings)


class _EarlierArchives:
    """Finds a task's archive, also if the recording was copied or touched since."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._known_copies = cache.known_copies()
        self._copies: dict[str, str] = {}
        self._versions = defaultdict(list)
        for key in sorted(cache.keys()):
            self._versions[without_version(key)].append(key)

    def find(self, item: Item, task: Task) -> MeasuredItem | None:
        """A copy has other times, so it is read through once, to see whether every byte is the same."""
        keys = self._versions[without_version(task.key)]
        candidates = {key: saved for key in keys if (saved := _saved(item, self._cache, key))}
        if not candidates or task.key in candidates:
            return candidates.get(task.key)
        original = candidates.get(self._known_copies.get(task.key, ""))
        if original is None:
            content = checksum(task.path)
            original = next((each for each in candidates.values() if each.findings.audio_checksum == content), None)
        if original:
            self._copies[task.key] = original.key
        return original

    def note_copies(self) -> None:
        if self._copies != self._known_copies:
            self._cache.note_copies(self._copies)


class _Tally:
    """Turns each task's share into the batch's."""

    def __init__(self, tasks: Sequence[Task], show: ShowProgress) -> None:
        self._show = show
        self._all_s = sum(task.part.audio_s for task in tasks)
        self._done_s = 0.0
        self._running_s: dict[str, float] = {}
        show(Progress(0.0, self._all_s))

    def update(self, task: Task, share: float) -> None:
        self._running_s[task.key] = share * task.part.audio_s
        if share >= 1:
            self._done_s += self._running_s.pop(task.key)
        self._show(Progress(self._done_s + sum(self._running_s.values()), self._all_s))


def _run(tasks: list[Task], cache: Cache, workers: Workers) -> None:
    tally = _Tally(tasks, workers.show_progress)
    cores = workers.cores or _usable_cores()
    tasks = [task for task in tasks if not _was_done(task, cache, tally)]
    if workers.profile and tasks:
        with closing(run_on_cluster(cache, tasks, workers.profile, cores)) as ended:
            for task in ended:
                tally.update(task, 1)
    elif workers.in_process:
        for task in tasks:
            run_task(cache, task, partial(tally.update, task))
            tally.update(task, 1)
    else:
        largest_first = sorted(tasks, key=lambda task: -task.size)
        with closing(run_in_pool(partial(run_task, cache), largest_first, cores)) as updates:
            for task, share, death in updates:
                if death:
                    reason = f"its process died ({death}), perhaps for lack of memory; the same command tries it again"
                    cache.note_failure(task.key, reason)
                tally.update(task, share)


def _was_done(task: Task, cache: Cache, tally: _Tally) -> bool:
    """Whether an interrupted run finished this part."""
    if cache.has(task.key):
        tally.update(task, 1)
        return True
    cache.discard(task.key)  # if it is there, it is damaged
    return False


def _usable_cores() -> int:
    """Within a cluster's job or a container, these are fewer than the machine has."""
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(n_cores, 60)  # Windows cannot wait for more pipes
