"""Learn from a few boxed calls where to search, what the calls are like, and how the user cuts them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from biopitch.analysis.finding.activity import read_activity
from biopitch.analysis.finding.cutting import Cut, cut_calls
from biopitch.analysis.finding.finder import searched
from biopitch.analysis.finding.like import Likeness, activity_like, joined, level_db, power_in, traits_of
from biopitch.core.box import Band, Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.dsp.front_end import Analysis

_CLEAR = 4  # times the noise floor, which an example's mean power must reach in some bin
_BAND_RANGE = 10 ** (-22 / 10)  # an example's band holds its bins down to this share of the strongest,
_BAND_MARGIN = 2**0.5  # and this much more
_RECOGNISED = 0.3  # the mean probability in its box at which the network has taken an example for a call
_EDGE_DB = 12  # a call that is found by its level ends at most this far below the examples' peak
_CONTEXT_FRAMES = 128  # on each side of an example, for the calls beside it
_FEWEST_TO_AGREE = 3  # examples; with fewer, one careless box would move every edge


class _Example(NamedTuple):
    box: Box
    analysis: Analysis  # at the scale that shows it best
    band: Band
    probability: float  # that the network gives it

    @property
    def frames(self) -> range:
        return self.analysis.frames(self.box.begin_s, self.box.end_s)

    @property
    def surroundings(self) -> range:
        margin_s = max(_CONTEXT_FRAMES * self.analysis.scale.hop_s, self.box.duration_s)
        return self.analysis.frames(self.box.begin_s - margin_s, self.box.end_s + margin_s)

    def pieces(self, like: Likeness) -> list[Cut]:
        """What the search would make of it."""
        cuts = joined(cut_calls(activity_like(self.analysis, self.surroundings, like), self.analysis.scale), like)
        return [cut for cut in cuts if self.box.begin_s < (cut.box.begin_s + cut.box.end_s) / 2 < self.box.end_s]


def describe_examples(boxed: Iterable[tuple[Sound, Box]]) -> Likeness:
    """Describe a few boxed calls, each given with the whole recording that holds it. Frequency limits are optional."""
    given = [_example(sound, box) for sound, box in boxed]
    examples = [example for example in given if example]
    if not given:
        raise InputError("--like needs at least one example call")
    if not examples:
        raise InputError("--like: nothing rises above the background in any example's box; check the times and files")

    band = Band(min(one.band.low_hz for one in examples), max(one.band.high_hz for one in examples))
    is_background = np.median([example.probability for example in examples]) < _RECOGNISED
    like = Likeness(
        scales=tuple(sorted({example.analysis.scale.name for example in examples})),
        band=band,
        examples=tuple(traits_of(example.analysis, example.box, band) for example in examples),
        n_unheard=len(given) - len(examples),
        threshold_db=_threshold_db(examples, band) if is_background else None,
    )
    gaps_s = [after.box.begin_s - before.box.end_s for one in examples for before, after in pairwise(one.pieces(like))]
    return _with_shifts(replace(like, inner_gap_s=max([0.0, *gaps_s])), examples)


def _example(sound: Sound, box: Box) -> _Example | None:
    """At the scale where the network is surest of it, or else where it is loudest; None if it is only noise."""
    start, stop = sound.span(box)
    if start >= stop:
        raise InputError(
            f"--like: the example from {box.begin_s:g} to {box.end_s:g} s holds no samples"
            f" of its recording, which lasts {sound.duration_s:g} s"
        )
    views = []
    for analysis in searched(sound, box.band):
        scale, frames = analysis.scale, analysis.frames(box.begin_s, box.end_s)
        power, floor, _ = power_in(analysis, frames, box.band)
        spectrum = power.mean(0) * (power.mean(0) > _CLEAR * floor)
        if spectrum.any() and len(frames) > 1:
            low_hz, high_hz = scale.hz[np.flatnonzero(spectrum > _BAND_RANGE * spectrum.max())[[0, -1]]].tolist()
            band = Band(low_hz / _BAND_MARGIN, high_hz * _BAND_MARGIN).within(box.band)
            probability = float(read_activity(analysis, frames, box.band).probability.max(1).mean())
            own_power = spectrum[scale.touches(Band(scale.low_hz, scale.high_hz))].sum()
            views.append((max(probability, _RECOGNISED), own_power, _Example(box, analysis, band, probability)))
    return max(views, key=lambda view: view[:2])[2] if views else None


def _threshold_db(examples: list[_Example], band: Band) -> float:
    """Halfway from the examples' peaks to the quiet beside them."""
    peak_db = np.median([level_db(one.analysis, one.frames, band).max() for one in examples])
    quiet_db = np.median([np.percentile(level_db(one.analysis, one.surroundings, band), 20) for one in examples])
    return float(max(peak_db - _EDGE_DB, (peak_db + quiet_db) / 2))


def _with_shifts(like: Likeness, examples: list[_Example]) -> Likeness:
    """Learn from where the search still puts the examples' edges otherwise than the user did."""
    errors_s = []
    for example in examples:
        if pieces := example.pieces(like):
            box = max((piece.box for piece in pieces), key=lambda box: box.duration_s)
            errors_s.append((example.box.begin_s - box.begin_s, example.box.end_s - box.end_s))
    if len(errors_s) < _FEWEST_TO_AGREE:
        return like
    # An edge moves only as far as three quarters of the examples ask.
    begin_shift_s, end_shift_s = np.clip(0, *np.percentile(errors_s, [25, 75], axis=0)).tolist()
    return replace(like, begin_shift_s=begin_shift_s, end_shift_s=end_shift_s)
