"""The ``biopitch`` tracker: the voices in a sound of any length and pitch, with no settings."""

from dataclasses import replace

import numpy as np

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.trackers.pitchnet.contour import LOWEST_HZ, VOICING_THRESHOLD, long_enough, trace

__all__ = ["LOWEST_HZ", "VOICING_THRESHOLD", "hear_voices", "search_limits"]

BOX_SLACK = 1.1  # hand-drawn limits clip a call's extremes


def search_limits(hints: Hints, box: Box | None, rate: float) -> Hints:
    """The hints, with ``fmin`` and ``fmax`` narrowed to a box's band."""
    if box is None:
        return hints
    low = max(hints.fmin or 0, np.nan_to_num(box.low_hz) / BOX_SLACK)
    high = min(hints.fmax or np.inf, box.high_hz * BOX_SLACK if box.high_hz > 0 else np.inf)
    if low >= high:
        raise InputError("the selection lies outside --fmin and --fmax")
    return replace(hints, fmin=low if low > 0 else None, fmax=high if high < rate / 2 else None)


def hear_voices(sound: Sound, box: Box | None, hints: Hints) -> list[Voice]:
    """The call in a box, then any other voices there. Without a box, whatever is most prominent at each moment.

    There is always a first voice, though it may be wholly unvoiced. Times count from the start of the sound.
    """
    if sound.n_samples < 32:
        sound = Sound.from_samples(long_enough(sound.read(0, sound.n_samples)), sound.rate)
    limits = search_limits(hints, box, sound.rate)
    span = sound.span(box) if box else None
    found = trace(sound.read, sound.n_samples, sound.rate, span=span, fmin=limits.fmin, fmax=limits.fmax)
    presence, octave_doubt = found.mean_over_call(found.voicing), found.mean_over_call(found.octave_doubt)
    return [Voice(found.estimate, found.reliability, presence, octave_doubt)]
