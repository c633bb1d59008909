"""Find the calls in a sound, with no settings or like a few examples. docs/finding.md describes the method."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from biopitch.analysis.finding import choosing, imitating
from biopitch.analysis.finding.candidates import Candidate, find_candidates
from biopitch.analysis.finding.examples import describe_examples
from biopitch.analysis.finding.like import Likeness
from biopitch.analysis.finding.scales import scales_for, stretches
from biopitch.analysis.finding.settings import DEFAULTS
from biopitch.analysis.finding.steady import Tone, steady_tone
from biopitch.core.box import Box
from biopitch.core.sound import Sound

__all__ = ["FoundCall", "Likeness", "describe_examples", "find_calls"]

_STACK_RATIO = 2.5  # a band this wide holds two harmonics or more
_ROOM_UNDER_STACK = 0.8


@dataclass(frozen=True)
class FoundCall:
    """A box with all four limits, and how far the call stands above the background in its loudest frequencies."""

    box: Box
    above_background_db: float


def find_calls(
    sound: Sound, *, fmin: float | None = None, fmax: float | None = None, like: Likeness | None = None
) -> list[FoundCall]:
    """Box each note or syllable.

    Parameters
    ----------
    sound
        A whole recording. It is read once, from start to end, in blocks.
    fmin, fmax
        In true hertz. Only sound between them is searched, and boxes stay between them.
    like
        From ``describe_examples``: find only calls like those.

    Returns
    -------
    The calls in order of time. Their boxes have no name or channel.
    """
    low_hz, high_hz = fmin or 0, min(fmax or math.inf, sound.rate / 2)
    calls = _find_any(sound, low_hz, high_hz) if like is None else _find_like(sound, low_hz, high_hz, like)
    found = []
    for call in calls:
        times_s = max(call.begin_s, 0), min(call.end_s, sound.duration_s)
        box = Box(*times_s, low_hz=max(_lowest_hz(call), low_hz), high_hz=min(call.high_hz, high_hz))
        if box.low_hz < box.high_hz:
            found.append(FoundCall(box, call.above_background_db))
    return found


def _lowest_hz(call: Candidate | Tone) -> float:
    """Leave room under a stack of harmonics, whose fundamental may dip into the noise."""
    return call.low_hz * (_ROOM_UNDER_STACK if call.high_hz > _STACK_RATIO * call.low_hz else 1)


def _find_any(sound: Sound, low_hz: float, high_hz: float) -> list[Candidate] | list[Tone]:
    settings = DEFAULTS
    tones: list[Tone] = []

    def candidates() -> Iterator[Candidate]:
        for stretch in stretches(sound, scales_for(sound, low_hz, high_hz)):
            weights = stretch.scale.weights(low_hz, high_hz)
            if stretch.is_whole and (tone := steady_tone(stretch, weights, settings)):
                tones.append(tone)
            for candidate in find_candidates(stretch, weights, settings):
                if not choosing.is_wind(candidate, settings) and not choosing.is_knock(candidate, settings):
                    yield candidate

    calls = choosing.distinct(candidates(), settings)
    calls = choosing.with_hooks_joined(list(compress(calls, choosing.is_prominent(calls, settings))), settings)
    tone = max(tones, key=lambda tone: tone.level_db, default=None)
    if tone is not None and not any(map(tone.leaves_room_for, calls)):
        return [tone]
    return calls


def _find_like(sound: Sound, low_hz: float, high_hz: float, like: Likeness) -> list[Candidate]:
    scales = [scale for scale in scales_for(sound) if scale.centre_hz in like.scales_hz]
    pieces = imitating.find_pieces(stretches(sound, scales), like, low_hz, high_hz)
    calls = imitating.with_pieces_joined(pieces, like)
    calls = list(compress(calls, like.matches(calls)))
    is_as_loud = np.array([call.level_db for call in calls]) >= min(like.level_db)
    calls = list(compress(calls, is_as_loud | choosing.is_prominent(calls, like.settings)))
    return imitating.with_edges_shifted(calls, like)
