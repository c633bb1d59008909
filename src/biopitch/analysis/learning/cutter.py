"""Cut calls as one user does: the finder's probability, corrected by the level in the animal's band."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit, logit

from biopitch.analysis.finding.activity import QUIET, Activity, read_activity
from biopitch.analysis.finding.cutting import BAND_CENTRES, Cut, cut_calls
from biopitch.analysis.finding.features import N_BANDS
from biopitch.analysis.finding.finder import PROPOSED
from biopitch.analysis.finding.search import stretches
from biopitch.analysis.learning.stored import Array, Stored
from biopitch.core.arrays import Bools, Floats
from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.span import Span
from biopitch.dsp.front_end import Analysis
from biopitch.dsp.scales import STRIDES

N_INPUTS = 5
LEVEL = 2  # the input that is the level over the background
MOST_SHIFT = 0.25  # of a call's length at each edge, so that loose boxes do not fill rows with silence

_SUREST = 0.99  # beyond this the network's odds say nothing more
_PEAK_REACHES = (1 / 3, 2)  # in lengths of a call: within it, and out to its neighbours
_LONGEST_REACH_FRAMES = 1500
_LEVEL_RANGE = (-0.5, 2)  # over the background; 20 dB is as good as more
_DEEPEST = -2.5  # under a peak; likewise
_AT_AN_EDGE = np.array([1, -0.5, -1])  # of a usual call: the level, and how far it lies under the two peaks
_QUIETEST = 0.3  # of the background's power, added so that a dip has a logarithm
_PROFILE_FRAMES = 9  # over which the network says in which bands a call lies
_UNSEEN = 0.1  # added in every band, so that a call which the network hardly sees takes them all


class Cutter(Stored):
    scales: tuple[str, ...]  # the names of those that show the calls
    band: tuple[float, float]  # in hertz
    length_s: float  # of a usual call
    coefficients: Array  # of ``frame_inputs``, for the correction to the network's log odds
    bias: float = 0.0  # added to a call's log odds, so that the fainter wanted ones are rows and no more
    widest_gap_s: float = 0.0  # a narrower one lies within a call,
    widest_gap_lengths: float = 0.0  # if it is also under this many lengths of the longer piece,
    longest_s: float = 0.0  # and the call would not be longer than this
    begin_shift_s: float = 0.0  # from our edges to the user's
    end_shift_s: float = 0.0

    def cuts(self, analysis: Analysis, band: Band, spans: Sequence[Span]) -> Iterator[Cut]:
        """All that may be a call around some spans, in order of time. ``band`` is all that may be heard."""

        def read(frames: range) -> Activity:
            return self.corrected(analysis, read_activity(analysis, frames, band), band)

        pieces = (cut for activity in stretches(analysis, read, spans) for cut in cut_calls(activity, analysis.scale))
        return self._shifted(self.joined(cut for cut in pieces if cut.score >= PROPOSED))

    def in_band(self, analysis: Analysis, activity: Activity) -> Floats:
        """The network's probability, and 0 outside our band."""
        return activity.probability * self._bands(analysis)

    def _bands(self, analysis: Analysis) -> Bools:
        return analysis.scale.touches(Band(*self.band)).reshape(N_BANDS, -1).sum(1) > 0

    def frame_inputs(self, analysis: Analysis, activity: Activity, band: Band) -> tuple[Floats, Floats]:
        """By frame, the network's log odds; and by (frame, input), what may correct them. Levels are in bels."""
        log_odds = logit(self.in_band(analysis, activity).max(1).clip(1 - _SUREST, _SUREST))
        length = self.length_s / analysis.scale.hop_s
        near, far = (math.ceil(min(reach * length, _LONGEST_REACH_FRAMES)) for reach in _PEAK_REACHES)
        first, stop = activity.first_frame, activity.first_frame + len(log_odds)
        around = range(max(0, first - far - STRIDES[-1] * 2), min(analysis.n_frames, stop + far + STRIDES[-1] * 2))
        level = _level(analysis, around, Band(*self.band).within(band))
        under_near, under_far = (level - maximum_filter1d(level, 2 * reach + 1) for reach in (near, far))
        levels = (
            np.column_stack([level.clip(*_LEVEL_RANGE), *np.clip([under_near, under_far], _DEEPEST, 0)]) - _AT_AN_EDGE
        )
        own = levels[first - around.start : stop - around.start]
        return log_odds, np.column_stack([np.full(len(own), 2), log_odds / 2, own])

    def corrected(self, analysis: Analysis, activity: Activity, band: Band = EVERY_FREQUENCY) -> Activity:
        log_odds, inputs = self.frame_inputs(analysis, activity, band)
        seen = self.in_band(analysis, activity)
        profile = uniform_filter1d(seen, _PROFILE_FRAMES, axis=0) + _UNSEEN * self._bands(analysis)
        probability = expit(log_odds + inputs @ self.coefficients)[:, None] * profile / profile.max(1, keepdims=True)
        # Where the network sees no call, neither does it know a call's limits.
        is_seen = seen.max(1, keepdims=True) > QUIET / 2
        centres_hz = analysis.scale.hz_at(BAND_CENTRES)
        below_oct, above_oct = (
            np.where(is_seen, octaves, np.log2(limit_hz / centres_hz))
            for octaves, limit_hz in zip((activity.below_oct, activity.above_oct), self.band, strict=True)
        )
        return Activity(activity.first_frame, probability, below_oct, above_oct)

    def joined(self, pieces: Iterable[Cut]) -> Iterator[Cut]:
        last: Cut | None = None
        for cut in pieces:
            if last:
                main, end_s = max(last, cut, key=lambda piece: piece.box.duration_s), max(last.box.end_s, cut.box.end_s)
                widest_s = min(self.widest_gap_s, self.widest_gap_lengths * main.box.duration_s)
                is_near = widest_s > 0 and cut.box.begin_s - last.box.end_s < widest_s
                if is_near and end_s - last.box.begin_s < self.longest_s:
                    low_hz, high_hz = min(last.box.low_hz, cut.box.low_hz), max(last.box.high_hz, cut.box.high_hz)
                    last = main._replace(box=Box(last.box.begin_s, end_s, low_hz, high_hz))
                    continue
                yield last
            last = cut
        if last:
            yield last

    def _shifted(self, cuts: Iterator[Cut]) -> Iterator[Cut]:
        """An edge moves at most halfway to the next call."""
        before_s, cut = -math.inf, next(cuts, None)
        while cut:
            box, following = cut.box, next(cuts, None)
            after_s, most_s = following.box.begin_s if following else math.inf, MOST_SHIFT * box.duration_s
            earlier_s = max(-most_s, min(-self.begin_shift_s, most_s, max(0, box.begin_s - before_s) / 2))
            later_s = max(-most_s, min(self.end_shift_s, most_s, max(0, after_s - box.end_s) / 2))
            yield cut._replace(box=replace(box, begin_s=box.begin_s - earlier_s, end_s=box.end_s + later_s))
            before_s, cut = box.end_s, following


def _level(analysis: Analysis, frames: range, band: Band) -> Floats:
    """By frame, the power in a band over that of its background, in bels."""
    scale = analysis.scale
    window = analysis.window_for(math.sqrt(band.low_hz * band.high_hz))
    stride, width_hz = STRIDES[window], scale.width_hz * scale.touches(band)
    power = analysis.spectra(frames, window).mean @ width_hz
    middles = (frames.start // stride + np.arange(len(power)) + 0.5) * stride
    every_16th = np.arange(middles[0] // STRIDES[-1], middles[-1] // STRIDES[-1] + 2) * STRIDES[-1]
    steady = np.interp(middles, every_16th, analysis.background_along(every_16th).steady[:, window] @ width_hz)
    level = np.log10(uniform_filter1d(power / (steady + 1e-300), 3, mode="nearest").clip(min=0) + _QUIETEST)
    return np.repeat(level, stride)[frames.start % stride :][: len(frames)]
