"""What a user has marked in a recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.core.span import Span


@dataclass(frozen=True)
class Marks:
    """On one channel of one recording. Boxes are in order of time."""

    file: str
    open: Callable[[], Sound]  # so that only one recording's spectra are held at a time
    wanted: Sequence[Box]
    unwanted: Sequence[Box] = ()
    neither: Sequence[Box] = ()  # calls that teach nothing here, such as those boxed on another channel
    complete: Sequence[Span] = ()  # in these, every sound outside ``wanted`` and ``neither`` is unwanted

    def is_a_call(self, box: Box) -> bool:
        """Whether a box meets in time one that is not unwanted."""
        return bool(np.any((self._calls_s[:, 0] < box.end_s) & (box.begin_s < self._calls_s[:, 1])))

    @cached_property
    def _calls_s(self) -> Floats:
        return np.array([(box.begin_s, box.end_s) for box in (*self.wanted, *self.neither)]).reshape(-1, 2)
