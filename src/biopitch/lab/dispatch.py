"""Bring the cache up to date for a batch: in this process, in a pool, or on a cluster."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from biopitch.core.errors import describe
from biopitch.lab.cache import Cache
from biopitch.lab.cluster import run_on_cluster
from biopitch.lab.inputs import Item
from biopitch.lab.pool import run_in_pool
from biopitch.lab.progress import Progress, ShowProgress
from biopitch.lab.tasks import Job, Task, job_key, key_prefix, make_task
from biopitch.lab.worker import run_task


@dataclass(frozen=True)
class Workers:
    """Where tasks run."""

    cores: int | None = None  # None for all that we may use
    profile: str | None = None  # Snakemake's
    in_process: bool = False  # as a notebook needs, where no process can be spawned safely
    show_progress: ShowProgress = lambda progress: None


class MeasuredItem(NamedTuple):
    """A recording, with the key of its result or else the reason why it has none."""

    item: Item
    key: str = ""
    problem: str = ""
    reused: bool = False


def measure_items(items: Sequence[Item], job: Job, cache: Cache, workers: Workers) -> list[MeasuredItem]:
    """Measure those recordings that the cache lacks, and drop from it what no longer belongs to the batch."""
    cache.begin_run()
    key_of_job = job_key(job)
    planned, to_do = [], []
    for item in items:
        if item.problem:
            planned.append(MeasuredItem(item, problem=item.problem))
            continue
        try:
            task = make_task(item, job, key_of_job)
        except OSError as error:
            planned.append(MeasuredItem(item, problem=describe(error)))
            continue
        planned.append(MeasuredItem(item, task.key, reused=cache.has(task.key)))
        if not planned[-1].reused:
            to_do.append(task)

    if to_do:
        # Starting a process costs more than a short file does, and a lone recording has no others to protect.
        _run(to_do, cache, replace(workers, in_process=True) if len(items) == 1 else workers)
    measured = [entry._replace(problem=entry.problem or cache.failure(entry.key)) for entry in planned]
    # A recording that cannot be read today may be back tomorrow.
    unread = tuple(key_prefix(entry.item.file) for entry in measured if not entry.key)
    cache.keep_only({entry.key for entry in measured}, unread)
    return measured


class _Tally:
    """Turns each task's share into the batch's."""

    def __init__(self, tasks: Sequence[Task], show: ShowProgress) -> None:
        self._show = show
        self._n_tasks = len(tasks)
        self._all_bytes = sum(task.size for task in tasks) or 1
        self._n_done = 0
        self._done_bytes = 0
        self._running_bytes: dict[str, float] = {}
        show(Progress(0, self._n_tasks, 0.0))

    def update(self, task: Task, share: float) -> None:
        self._running_bytes[task.key] = share * task.size
        if share >= 1:
            del self._running_bytes[task.key]
            self._n_done += 1
            self._done_bytes += task.size
        done_bytes = self._done_bytes + sum(self._running_bytes.values())
        self._show(Progress(self._n_done, self._n_tasks, done_bytes / self._all_bytes))


def _run(tasks: list[Task], cache: Cache, workers: Workers) -> None:
    tally = _Tally(tasks, workers.show_progress)
    cores = workers.cores or _usable_cores()
    if workers.profile:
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


def _usable_cores() -> int:
    """Within a cluster's job or a container, these are fewer than the machine has."""
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(n_cores, 60)  # Windows cannot wait for more pipes
