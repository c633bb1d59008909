"""A pool of processes in which one can die without harm to the others.

The standard library's pools cannot do this: one hangs, and the other fails every task without saying which was the
cause. Processes are always spawned, as on Windows and macOS, so that there is one behaviour to test.
"""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Generic, NamedTuple, TypeVar

TaskType = TypeVar("TaskType")
Work = Callable[[TaskType, Callable[[float], None]], object]

_REPORT_EVERY_S = 0.5
_WAKE_EVERY_S = 0.5  # on Windows, Ctrl-C does not interrupt a wait
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Update(NamedTuple, Generic[TaskType]):
    task: TaskType
    share: float  # done so far; 1 when it has ended
    death: str = ""  # how its process ended, if it died


def run_in_pool(
    work: Work[TaskType], tasks: Sequence[TaskType], n_processes: int
) -> Generator[Update[TaskType], None, None]:
    """Call ``work(task, report)`` for each task, and yield how far each has come. Closing stops every process."""
    for variable in _THREAD_VARIABLES:  # each process has one core
        os.environ.setdefault(variable, "1")
    queued = deque(tasks)
    workers: list[_Worker[TaskType]] = []
    try:
        while queued or workers:
            while queued and len(workers) < n_processes:
                workers.append(_Worker(work, queued.popleft()))
            ready = wait([worker.pipe for worker in workers], _WAKE_EVERY_S)
            for worker in [worker for worker in workers if worker.pipe in ready]:
                update = worker.receive()
                yield update
                if update.share < 1:
                    continue
                if queued and not update.death:
                    worker.assign(queued.popleft())
                else:
                    worker.stop()
                    workers.remove(worker)
    finally:
        for worker in workers:
            worker.stop()


class _Worker(Generic[TaskType]):
    """One process, and the task that it is on."""

    def __init__(self, work: Work[TaskType], task: TaskType) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self.assign(task)

    def assign(self, task: TaskType) -> None:
        self._task = task
        with suppress(OSError):  # it has died, which ``receive`` will find
            self.pipe.send(task)

    def receive(self) -> Update[TaskType]:
        try:
            return Update(self._task, self.pipe.recv())
        except (EOFError, OSError):
            self._process.join()
            return Update(self._task, 1.0, _describe_exit(self._process.exitcode or 0))

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()
        self.pipe.close()


def _describe_exit(code: int) -> str:
    return f"exit status {code}" if code >= 0 else str(signal.strsignal(-code)).lower()


def _serve(work: Work[TaskType], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the parent stops this one
    reported_at = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported_at
        if share < 1 and time.monotonic() - reported_at > _REPORT_EVERY_S:
            reported_at = time.monotonic()
            pipe.send(share)

    with suppress(EOFError, ConnectionError):  # the parent was killed
        while True:
            work(pipe.recv(), report)
            pipe.send(1.0)
