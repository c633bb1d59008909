"""Find the calls in a sound, with no settings or like a few examples."""

import math
from dataclasses import dataclass

from biopitch.analysis.finding.candidates import find_candidates
from biopitch.analysis.finding.choosing import is_knock, is_wind, one_per_sound, prominent, without_echoes
from biopitch.analysis.finding.like import Likeness, describe_examples
from biopitch.analysis.finding.scales import scales_for, stretches
from biopitch.analysis.finding.settings import DEFAULTS, Settings
from biopitch.core.box import Box
from biopitch.core.sound import Sound

__all__ = ["FoundCall", "Likeness", "describe_examples", "find_calls"]


@dataclass(frozen=True)
class FoundCall:
    """A box with all four limits, and how far the call stands above the background in its band."""

    box: Box
    above_background_db: float


def find_calls(
    sound: Sound, *, fmin: float | None = None, fmax: float | None = None, like: Likeness | None = None
) -> list[FoundCall]:
    """The calls in order of time. Their boxes have no name or channel."""
    return find_with(sound, fmin or 0, fmax or math.inf, DEFAULTS)


def find_with(sound: Sound, low_hz: float, high_hz: float, settings: Settings) -> list[FoundCall]:
    candidates = [
        candidate
        for stretch in stretches(sound, scales_for(sound, low_hz, high_hz))
        for candidate in find_candidates(stretch, stretch.scale.weights(low_hz, high_hz), settings)
        if not is_wind(candidate, settings) and not is_knock(candidate, settings)
    ]
    calls = prominent(without_echoes(one_per_sound(candidates, settings), settings), settings)
    return [
        FoundCall(Box(call.begin_s, call.end_s, call.low_hz, call.high_hz), call.above_background_db) for call in calls
    ]
