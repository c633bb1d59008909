"""Learn how a user cuts calls, from the frames in and around the boxes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from biopitch.analysis.finding.activity import Activity, recalled
from biopitch.analysis.finding.cutting import Cut, cut_calls
from biopitch.analysis.finding.finder import PROPOSED
from biopitch.analysis.learning.cutter import LEVEL, Cutter
from biopitch.analysis.learning.logistic import fit_logistic
from biopitch.core.arrays import Floats
from biopitch.core.box import EVERY_FREQUENCY, Box
from biopitch.dsp.front_end import Analysis
from biopitch.dsp.scales import Scale

_MARGIN = 0.6  # of a call's length on each side, which is taken to hold none of it,
_MARGIN_FRAMES = 3  # and this much more
_PART_OF_IT = 0.1  # a sound with less of its length in the box is another, and says nothing of how to cut this one
# For each call, whose frames weigh about 2. It does not fade as calls are added, since new recordings differ from all.
# The level over the background differs most between them, and the level under a peak least.
_PENALTIES = np.array([0.06, 0.06, 0.06, 0.015, 0.015])
_LEAST = np.array([-np.inf, -2, 0, 0, 0])  # neither the network's belief nor a higher level speaks against a call
_SILENT = -0.5  # as the input of level gives it: under twice the background's power
_FAINTEST_PERCENTILE = 10  # of the wanted calls' scores,
_FAINTEST_LOG_ODDS = 0.7  # which is to come out this far above even odds,
_BIAS_LIMITS = (-0.25, 3)  # by a change within these limits
_NO_GAP_S = 1e-5  # between two that touch
_MOST_TRIED = 30  # gaps, in combination with each other one
_GAP_MARGIN = 1.2  # times the widest gap within a call
_LENGTH_MARGIN = 1.3  # joining makes no call longer than this times the longest, so a trill stays notes
_FEWEST_TO_AGREE = 3  # calls; with fewer, one careless box would move every edge


class _Gap(NamedTuple):
    seconds: float
    lengths: float  # of the longer of the two sounds

    @classmethod
    def between(cls, one: Box, later: Box) -> "_Gap":
        seconds = max(later.begin_s - one.end_s, _NO_GAP_S)
        return cls(seconds, seconds / max(one.duration_s, later.duration_s))


class Excerpt(NamedTuple):
    """The frames of one wanted call and its margins."""

    box: Box
    scale: Scale
    activity: Activity
    log_odds: Floats
    inputs: Floats
    inside: Floats  # the share of each frame that lies in a wanted call
    weights: Floats


def excerpt_of(cutter: Cutter, analysis: Analysis, box: Box, beside: Sequence[Box]) -> Excerpt:
    """``beside`` are the wanted calls of the same sound, among them this one."""
    hop_s = analysis.scale.hop_s
    margin_s = _MARGIN * box.duration_s + _MARGIN_FRAMES * hop_s
    frames = analysis.frames(box.begin_s - margin_s, box.end_s + margin_s)
    activity = recalled(analysis, frames)

    def share_in(boxes: Sequence[Box]) -> Floats:
        limits = np.array([(each.begin_s, each.end_s) for each in boxes]).reshape(-1, 2, 1) / hop_s - frames.start
        begins, ends = limits[(limits[:, 1, 0] > 0) & (limits[:, 0, 0] < len(frames))].swapaxes(0, 1)
        numbers = np.arange(len(frames))
        return (np.minimum(ends, numbers + 1) - np.maximum(begins, numbers)).clip(min=0).sum(0).clip(max=1)

    inside = share_in(beside)
    seen = cut_calls(activity._replace(probability=cutter.in_band(analysis, activity)), analysis.scale)
    shares = [share_in([cut.box]) for cut in seen if cut.score >= PROPOSED]
    others = [share for share in shares if share @ inside < _PART_OF_IT * share.sum()]
    is_known = np.sum(others, axis=0) + (inside - share_in([box])) < 0.5
    log_odds, inputs = cutter.frame_inputs(analysis, activity, EVERY_FREQUENCY)
    # Silence within a box is a gap or a margin, which joining and shifting learn.
    is_known &= ~((inside > 0) & (log_odds < 0) & (inputs[:, LEVEL] < _SILENT))
    weights = is_known / max(box.duration_s / hop_s, _MARGIN_FRAMES)
    return Excerpt(box, analysis.scale, activity, log_odds, inputs, inside, weights)


def fit_cutter(cutter: Cutter, excerpts: Sequence[Excerpt], pairs: Sequence[tuple[Box, Box]]) -> Cutter:
    """``pairs`` are of wanted calls that follow each other, about as many as there are excerpts."""
    penalties = _PENALTIES * len(excerpts)
    coefficients = fit_logistic(
        design=np.concatenate([each.inputs for each in excerpts]),
        offset=np.concatenate([each.log_odds for each in excerpts]),
        targets=np.concatenate([each.inside for each in excerpts]),
        weights=np.concatenate([each.weights for each in excerpts]),
        penalties=penalties,
        least=_LEAST,
    )
    cutter = cutter.changed(coefficients=coefficients)
    pieces = [_pieces(cutter, excerpt) for excerpt in excerpts]
    within = [_Gap(*np.max([_Gap.between(a.box, b.box) for a, b in pairwise(cuts)], 0)) for cuts in pieces if cuts[1:]]
    widest = _widest_gap(within, [_Gap.between(*pair) for pair in pairs])
    longest_s = _LENGTH_MARGIN * max(excerpt.box.duration_s for excerpt in excerpts)
    cutter = cutter.changed(widest_gap_s=widest.seconds, widest_gap_lengths=widest.lengths, longest_s=longest_s)

    scores = [max(cut.score for cut in cuts) for cuts in pieces if cuts] or [PROPOSED]
    bias = _FAINTEST_LOG_ODDS - logit(min(0.99, np.percentile(scores, _FAINTEST_PERCENTILE)))
    cutter = cutter.changed(bias=np.clip(bias, *_BIAS_LIMITS))

    errors_s = []
    for excerpt, cuts in zip(excerpts, pieces, strict=True):
        if cuts:
            ours = max((cut.box for cut in cutter.joined(cuts)), key=lambda box: box.duration_s)
            errors_s.append((excerpt.box.begin_s - ours.begin_s, excerpt.box.end_s - ours.end_s))
    if len(errors_s) < _FEWEST_TO_AGREE:
        return cutter
    # An edge moves only as far as three quarters of the calls ask.
    begin_shift_s, end_shift_s = np.clip(0, *np.percentile(errors_s, [25, 75], axis=0)).tolist()
    return cutter.changed(begin_shift_s=begin_shift_s, end_shift_s=end_shift_s)


def _pieces(cutter: Cutter, excerpt: Excerpt) -> list[Cut]:
    """What a search would make of the call."""
    probability = np.zeros_like(excerpt.activity.probability)
    probability[:, 0] = expit(excerpt.log_odds + excerpt.inputs @ cutter.coefficients)
    cuts = cut_calls(excerpt.activity._replace(probability=probability), excerpt.scale)
    box = excerpt.box
    return [
        cut for cut in cuts if cut.score >= PROPOSED and box.begin_s < (cut.box.begin_s + cut.box.end_s) / 2 < box.end_s
    ]


def _widest_gap(within: Sequence[_Gap], between: Sequence[_Gap]) -> _Gap:
    """The limits that mend the most calls that came in pieces, less the pairs of calls that they would run together."""
    inner, outer = (np.reshape(gaps, (-1, 1, 2)) for gaps in (within, between))
    limits = _GAP_MARGIN * np.array([np.maximum(one, other) for one in within for other in within[:_MOST_TRIED]])
    limits = limits.reshape(-1, 2)
    gain = np.all(inner < limits, axis=2).sum(0) - np.all(outer < limits, axis=2).sum(0)
    if gain.max(initial=0) <= 0:
        return _Gap(0.0, 0.0)
    return _Gap(*min(limits[gain == gain.max()].tolist()))
