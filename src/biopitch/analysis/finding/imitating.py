"""Cut calls as the user cut the examples: join the same kind of pieces, and put the edges in the same places."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding import choosing
from biopitch.analysis.finding.candidates import Candidate, find_candidates
from biopitch.analysis.finding.like import Likeness
from biopitch.analysis.finding.scales import Stretch
from biopitch.core.box import Box

_GAP_MARGIN = 1.5  # times the longest gap within an example
_LENGTH_MARGIN = 1.3  # joining makes no call longer than this times the longest example, so a trill stays notes
_SCRAP_RATIO = 1.5  # a piece this much briefer than every example is no call by itself
_FAINTEST_PIECE_DB = 20  # below the loudest in an example's box; anything fainter only happens to lie there
_FEWEST_TO_AGREE = 3  # examples; with fewer, one careless box would move every edge
_MOST_SHIFT = 0.25  # of a call's length at each edge, so that loose boxes do not fill rows with silence


class CutExample(NamedTuple):
    """The user's box, and the pieces that the finder cuts the sound around it into."""

    box: Box
    pieces: list[Candidate]

    def within(self, calls: list[Candidate]) -> list[Candidate]:
        """The calls that make up the example."""
        inside = [call for call in calls if self.box.begin_s < (call.begin_s + call.end_s) / 2 < self.box.end_s]
        loudest_db = max((call.level_db for call in inside), default=0)
        return [call for call in inside if call.level_db > loudest_db - _FAINTEST_PIECE_DB]


def find_pieces(
    stretches: Iterable[Stretch], like: Likeness, low_hz: float = 0, high_hz: float = math.inf
) -> list[Candidate]:
    """Every sound in the examples' band, in order of time."""
    settings = like.settings
    band_hz = max(low_hz, like.low_hz), min(high_hz, like.high_hz)
    candidates = (
        candidate
        for stretch in stretches
        for candidate in find_candidates(stretch, stretch.scale.weights(*band_hz), settings)
        if like.has_wind or not choosing.is_wind(candidate, settings)
        if like.has_knocks or not choosing.is_knock(candidate, settings)
    )
    return choosing.distinct(candidates, settings)


def corrected(like: Likeness, examples: list[CutExample]) -> Likeness:
    """Learn from where the finder still cuts the examples otherwise than the user did."""
    gaps_s = [
        second.begin_s - first.end_s
        for example in examples
        for first, second in pairwise(example.within(example.pieces))
    ]
    like = replace(like, inner_gap_s=max([0.0, *gaps_s]))

    errors_s = []
    for example in examples:
        if calls := example.within(with_pieces_joined(example.pieces, like)):
            call = max(calls, key=lambda call: call.duration_s)
            errors_s.append((example.box.begin_s - call.begin_s, example.box.end_s - call.end_s))
    if len(errors_s) < _FEWEST_TO_AGREE:
        return like
    # An edge moves only as far as three quarters of the examples ask.
    begin_shift_s, end_shift_s = np.clip(0, *np.percentile(errors_s, [25, 75], axis=0)).tolist()
    return replace(like, begin_shift_s=begin_shift_s, end_shift_s=end_shift_s)


def with_pieces_joined(pieces: list[Candidate], like: Likeness) -> list[Candidate]:
    """Join pieces across a gap like one within an example, and join to its note a hook too brief to be a call."""
    settings = like.settings

    def are_one_call(first: Candidate, second: Candidate, outer_gap_s: float) -> bool:
        if second.end_s - first.begin_s > _LENGTH_MARGIN * max(like.duration_s):
            return False
        if 0 <= second.begin_s - first.end_s < _GAP_MARGIN * like.inner_gap_s:
            return True
        has_scrap = _SCRAP_RATIO * min(first.duration_s, second.duration_s) < min(like.duration_s)
        return has_scrap and choosing.is_hooked(first, second, outer_gap_s, settings)

    return choosing.joined_where(pieces, are_one_call)


def with_edges_shifted(calls: list[Candidate], like: Likeness) -> list[Candidate]:
    """Move the edges as the examples ask, but at most halfway to the next call."""
    gaps_s = [math.inf, *(max(second.begin_s - first.end_s, 0) for first, second in pairwise(calls)), math.inf]
    shifted = []
    for index, call in enumerate(calls):
        most_s = _MOST_SHIFT * call.duration_s
        earlier_s = max(-most_s, min(-like.begin_shift_s, most_s, gaps_s[index] / 2))
        later_s = max(-most_s, min(like.end_shift_s, most_s, gaps_s[index + 1] / 2))
        shifted.append(call._replace(begin_s=call.begin_s - earlier_s, end_s=call.end_s + later_s))
    return shifted
