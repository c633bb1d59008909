"""How long a call is, and how it is broken up."""

import math
from dataclasses import dataclass
from itertools import pairwise

from biopitch.analysis.finding.activity import sounding_span
from biopitch.analysis.measures.contour import JUMP_OCTAVES, Stroke
from biopitch.analysis.measures.curve import Curve
from biopitch.analysis.measures.excerpt import Excerpt
from biopitch.core.box import Box
from biopitch.core.sound import Sound

_UNPITCHED_SHARE = 0.08  # of the voiced span: loud sound that reaches less far beyond it is only a note's blurred edge
_JUMP_FRAMES = 3.5  # a tracker loses the voice for up to this long at a jump


@dataclass(frozen=True)
class Timing:
    duration_s: float = math.nan
    voiced_s: float = math.nan
    voiced_fraction: float = math.nan
    n_gaps: float = math.nan
    longest_gap_s: float = math.nan
    n_leaps: float = math.nan


def measure(sound: Sound, box: Box, excerpt: Excerpt | None, curve: Curve | None) -> Timing:
    loud_s = excerpt.loud_span_s if excerpt else None
    if excerpt and not excerpt.samples.holds(sound.span(box)):  # of a very long box, the ends were not read
        loud_s = None
    if curve is None:
        begin_s, end_s = (loud_s and sounding_span(sound, box, loud_s)) or loud_s or (math.nan, math.nan)
        return Timing(duration_s=end_s - begin_s)

    strokes = [piece.stroke for piece in curve.pieces]
    begin_s, end_s = strokes[0].begin_s, strokes[-1].end_s
    slack_s = max(_UNPITCHED_SHARE * (end_s - begin_s), 2 * excerpt.hop_s if excerpt else 0)
    if loud_s and (loud_s[0] < begin_s - slack_s or loud_s[1] > end_s + slack_s):
        # Loud sound without a pitch is a noisy part of the call, or else its echo. The finder tells which.
        called_s = sounding_span(sound, box, (begin_s, end_s)) or (begin_s, end_s)
        first_s, last_s = max(loud_s[0], called_s[0]), min(loud_s[1], called_s[1])
        begin_s, end_s = (
            first_s if first_s < begin_s - slack_s else begin_s,
            last_s if last_s > end_s + slack_s else end_s,
        )

    breaks = list(pairwise(strokes))
    gaps_s = [after.begin_s - before.end_s for before, after in breaks if not _is_jump(before, after)]
    is_passing = [len(stroke.time_s) <= 2 and stroke.follows_leap for stroke in strokes]  # caught in mid-jump
    duration_s = end_s - begin_s
    return Timing(
        duration_s=duration_s,
        voiced_s=curve.voiced_s,
        voiced_fraction=curve.voiced_s / duration_s if duration_s > 0 else 1.0,
        n_gaps=len(gaps_s),
        longest_gap_s=max(gaps_s, default=0.0),
        n_leaps=sum(_is_jump(*pair) and not passing for pair, passing in zip(breaks, is_passing, strict=False)),
    )


def _is_jump(before: Stroke, after: Stroke) -> bool:
    is_at_once = after.time_s[0] - before.time_s[-1] < (1 + _JUMP_FRAMES) * min(before.hop_s, after.hop_s)
    return after.follows_leap or bool(is_at_once and abs(after.octaves[0] - before.octaves[-1]) > JUMP_OCTAVES)
