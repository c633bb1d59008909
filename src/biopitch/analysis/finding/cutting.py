"""Cut the network's activity into calls."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from biopitch.analysis.finding.activity import QUIET, Activity
from biopitch.analysis.finding.features import N_BANDS
from biopitch.core.arrays import Floats
from biopitch.core.box import Band, Box
from biopitch.dsp.scales import N_BINS, Scale

BAND_CENTRES = (np.arange(N_BANDS) + 0.5) * N_BINS / N_BANDS  # as positions among the bins

_LEAST_GAP_S = 0.0026  # no animal parts two calls by less, not even a bat in its feeding buzz
_VALLEY = 0.6  # of the lower of two peaks of probability: anything under this parts them
_EDGE = 0.5  # of a call's score; the network is then as likely to be inside the call as outside
_LIKELY = 0.5  # a sound with a higher score is more likely a call than not
_SCORE_PERCENTILE = 70  # of a call's frames, so that its edges, which are always in doubt, do not count


class Cut(NamedTuple):
    box: Box
    core: Band  # where the call is strongest
    score: float  # the probability that it is a call


def _valleys(profile: Floats) -> list[int]:
    """The lowest point between each two peaks that are well parted."""
    if profile[1:-1].min(initial=1) >= _VALLEY * profile.max():
        return []
    valleys, peak, lowest, lowest_at = [], 0.0, math.inf, 0
    for index, value in enumerate(profile.tolist()):
        if lowest < _VALLEY * min(peak, value):
            valleys.append(lowest_at)
            peak, lowest = value, math.inf
        elif value >= peak:
            peak, lowest = value, math.inf
        elif value < lowest:
            lowest, lowest_at = value, index
    return valleys


def _pieces(probability: Floats, frame: int, band: int) -> Iterator[tuple[Floats, int, int]]:
    """Cut at valleys in time, then between bands, and so on in turn. Each piece comes with its first frame and band."""
    if frames := _valleys(probability.max(1)):
        for start, stop in pairwise([0, *frames, len(probability)]):
            yield from _pieces(probability[start:stop], frame + start, band)
    elif bands := _valleys(probability.max(0)):
        for start, stop in pairwise([0, *bands, probability.shape[1]]):
            yield from _pieces(probability[:, start:stop], frame, band + start)
    else:
        yield probability, frame, band


def _edges(profile: Floats, level: float) -> tuple[float, float]:
    """Where a curve first rises over a level and last falls below it. Value ``i`` stands for ``i`` to ``i + 1``."""

    def crossing(values: Floats) -> float:
        first = int(np.argmax(values >= level))
        before = values[first - 1] if first else 0
        return float(first + 0.5 - (values[first] - level) / (values[first] - before))

    return crossing(profile), len(profile) - crossing(profile[::-1])


def cut_calls(activity: Activity, scale: Scale) -> list[Cut]:
    """Every sound that may be a call, in order of time."""
    if not len(activity.probability):
        return []
    probability = activity.probability
    if (least_gap := round(_LEAST_GAP_S / scale.hop_s) | 1) > 1:
        probability = ndimage.grey_closing(probability, (least_gap, 1))
    labels, _ = ndimage.label(probability > QUIET)
    cuts = []
    for number, (frames, bands) in enumerate(ndimage.find_objects(labels), start=1):
        own = probability[frames, bands] * (labels[frames, bands] == number)
        for piece, frame, band in _pieces(own, frames.start, bands.start):
            if piece.any():
                cuts.append(_cut_of(piece, frame, band, activity, scale))
    return _two_voices_joined(sorted(cuts, key=lambda cut: cut.box.begin_s))


def _two_voices_joined(cuts: list[Cut]) -> list[Cut]:
    """Likely calls that begin together get one box: they may be one animal's two voices, as an orca's are.

    Where the tracker finds that the voices end apart, they get a row each after all.
    """
    joined = cuts[:1]
    for cut in cuts[1:]:
        last = joined[-1]
        if min(last.score, cut.score) > _LIKELY and last.box.begins_with(cut.box):
            low_hz, high_hz = min(last.box.low_hz, cut.box.low_hz), max(last.box.high_hz, cut.box.high_hz)
            box = Box(last.box.begin_s, max(last.box.end_s, cut.box.end_s), low_hz, high_hz)
            surer = max(last, cut, key=lambda one: one.score)
            joined[-1] = surer._replace(box=box)
        else:
            joined.append(cut)
    return joined


def _cut_of(piece: Floats, frame: int, band: int, activity: Activity, scale: Scale) -> Cut:
    in_time = piece.max(1)
    near_peak = np.sort(in_time[in_time > _EDGE * in_time.max()])
    score = float(near_peak[len(near_peak) * _SCORE_PERCENTILE // 100])
    begin_s, end_s = (activity.first_frame + frame + np.array(_edges(in_time, _EDGE * score))) * scale.hop_s
    in_bands = piece.sum(0)
    core_hz = scale.hz_at((band + np.array(_edges(in_bands, _EDGE * in_bands.max()))) * N_BINS / N_BANDS)

    cells = slice(frame, frame + piece.shape[0]), slice(band, band + piece.shape[1])
    centres_oct = np.log2(scale.hz_at(BAND_CENTRES[cells[1]]))
    weights = piece**2 / np.sum(piece**2)
    low_hz, high_hz = (2 ** np.sum(weights * (centres_oct + octaves[cells])) for octaves in activity[2:])
    return Cut(Box(float(begin_s), float(end_s), float(low_hz), float(high_hz)), Band(*core_hz.tolist()), score)
