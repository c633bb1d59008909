"""The interface that every tracker implements, ours included."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.trackers.pitchnet.tracker import search_limits, track_voices


class FrameGrid(NamedTuple):
    """Evenly spaced frames, in true seconds from the start of the sound."""

    time_s: Floats
    step_s: float
    window_s: float | None = None  # for trackers whose window can be set; None leaves it to them

    @classmethod
    def covering(cls, begin_s: float, end_s: float, step_s: float) -> "FrameGrid":
        """At least one frame, all at whole steps from time 0, so that redrawing a box does not move them."""
        first = math.ceil(begin_s / step_s)
        stop = max(first + 1, math.ceil(end_s / step_s))
        return cls(np.arange(first, stop) * step_s, step_s)


@dataclass(frozen=True)
class Task:
    """What a tracker is asked to follow. ``runner.track`` describes the fields."""

    sound: Sound
    box: Box | None
    hints: Hints
    grid: FrameGrid | None
    resample_hz: float | None
    known_voices: Sequence[Voice] = ()
    neighbours: Sequence[Box] = ()

    @property
    def span_s(self) -> tuple[float, float]:
        """Where the box, or else the whole sound, begins and ends."""
        start, stop = self.sound.span(self.box) if self.box else (0, self.sound.n_samples)
        return start / self.sound.rate, stop / self.sound.rate

    @property
    def limits(self) -> Hints:
        """The hints, narrowed to the box's band."""
        return search_limits(self.hints, self.box, self.sound.rate)

    @cached_property
    def voices(self) -> list[Voice]:
        """Those that the biopitch tracker finds, the box's own first. It runs once, and only if asked."""
        return list(self.known_voices) or track_voices(self.sound, self.box, self.hints, neighbours=self.neighbours)


class Answer(NamedTuple):
    """A tracker's contour, in true seconds and hertz, at whatever frames suit it."""

    contour: Contour
    slowdown: float | None = None  # None if it took the sound as recorded
    slowdown_chosen: bool = False  # by the biopitch tracker, as neither the user nor a model gave one


class Tracker(ABC):
    """Follows one voice through a sound. Trackers made for speech and music build on ``slowed.SlowedTracker``."""

    slowdown: float | None = None  # the factor that it was trained with, if any

    @abstractmethod
    def follow(self, task: Task) -> Answer:
        """The contour over ``task.span_s``."""
