"""Show how far a batch has come: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from biopitch.io.terminal import console

# A log gets a line for each tenth of the work, and a sign of life in between.
_STEP = 0.1
_SHORTEST_SILENCE_S = 5  # within one recording
_LONGEST_SILENCE_S = 60


class Progress(NamedTuple):
    n_done: int
    n_recordings: int
    share: float  # of the bytes to measure


ShowProgress = Callable[[Progress], None]


@contextmanager
def showing_progress() -> Iterator[ShowProgress]:
    if not console.is_terminal:
        yield _ProgressLog()
        return
    from rich.progress import Progress as Bar

    with Bar(console=console, transient=True) as bar:
        line = bar.add_task("", total=1, visible=False)

        def show(progress: Progress) -> None:
            description = f"{progress.n_done} of {progress.n_recordings} recordings"
            bar.update(line, description=description, completed=progress.share, visible=True)

        yield show


class _ProgressLog:
    def __init__(self) -> None:
        self._step = -1
        self._n_done = -1
        self._printed_at = 0.0

    def __call__(self, progress: Progress) -> None:
        step = int(progress.share / _STEP + 1e-9)
        silence_s = time.monotonic() - self._printed_at
        is_news = step > self._step and (progress.n_done > self._n_done or silence_s > _SHORTEST_SILENCE_S)
        if is_news or silence_s > _LONGEST_SILENCE_S:
            console.print(f"Measured {progress.n_done} of {progress.n_recordings} recordings ({progress.share:.0%})")
            self._step = step
            self._n_done = progress.n_done
            self._printed_at = time.monotonic()
