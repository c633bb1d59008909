"""Show how far a batch has come: a bar in a terminal, and a line now and then in a log."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from biopitch.io.terminal import console

# A log gets a line for each tenth of the work, and a sign of life in between.
_STEP = 0.1
_SHORTEST_SILENCE_S = 2  # but for the last line
_LONGEST_SILENCE_S = 60
_UNITS_S = (("hours", 3600), ("minutes", 60))


class Progress(NamedTuple):
    """In seconds of audio."""

    done_s: float
    all_s: float

    @property
    def share(self) -> float:
        return self.done_s / self.all_s if self.all_s else 1.0

    def __str__(self) -> str:
        unit, size_s = next(((unit, size_s) for unit, size_s in _UNITS_S if self.all_s >= 2 * size_s), ("seconds", 1))
        return f"{self.done_s / size_s:,.1f} of {self.all_s / size_s:,.1f} {unit} of audio"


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
            bar.update(line, description=str(progress), completed=progress.share, visible=True)

        yield show


class _ProgressLog:
    def __init__(self) -> None:
        self._step = -1
        self._printed_at = -math.inf

    def __call__(self, progress: Progress) -> None:
        step = int(progress.share / _STEP + 1e-9)
        silence_s = time.monotonic() - self._printed_at
        is_news = step > self._step and (step * _STEP >= 1 or silence_s > _SHORTEST_SILENCE_S)
        if is_news or silence_s > _LONGEST_SILENCE_S:
            console.print(f"Measured {progress} ({progress.share:.0%})")
            self._step = step
            self._printed_at = time.monotonic()
