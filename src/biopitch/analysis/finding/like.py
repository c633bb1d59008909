"""``--like``: find only the calls that resemble a few examples, and cut them as the examples are cut."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from biopitch.analysis.finding.activity import Activity, read_activity
from biopitch.analysis.finding.cutting import BAND_CENTRES, Cut, cut_calls
from biopitch.analysis.finding.duplicates import across_scales
from biopitch.analysis.finding.finder import PROPOSED, inside, searched
from biopitch.analysis.finding.found import FoundCall, describe, with_plain_band
from biopitch.analysis.finding.search import stretches
from biopitch.core.arrays import Floats
from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.sound import Sound
from biopitch.core.span import ALL_TIME, Span
from biopitch.dsp.front_end import Analysis
from biopitch.dsp.scales import STRIDES

_STRONG = 0.1  # of the strongest bin's power
_LEVEL_SPREAD_DB = 2  # over which a level turns from no call into a call

# Examples that vary little are one type of call. Those that vary much come from a repertoire, which five understate.
_WIDEST_FACTOR = 3  # times the examples' own spread,
_REPERTOIRE_OCT = 0.4  # reached where that is this large
_MOST_UNLIKE = 4.5  # spreads, over all traits together
_LONGER = 1.5  # a long other call is rarer than a short one, so a longer call is allowed this much more

_GAP_MARGIN = 1.5  # times the longest gap within an example
_LENGTH_MARGIN = 1.3  # joining makes no call longer than this times the longest example, so a trill stays notes
_SCRAP_RATIO = 1.5  # a piece this much briefer than every example is no call by itself
_MOST_SHIFT = 0.25  # of a call's length at each edge, so that loose boxes do not fill rows with silence


class Traits(NamedTuple):
    """Of one call, all as logarithms to base 2."""

    centre: float  # in hertz
    length: float  # in seconds
    amplitude: float
    tonality: float  # how far its spectrum's peaks stand above the rest of its band
    sweep: float  # from its first half to its second


_LEAST_SPREADS = Traits(0.15, 0.35, 0.66, 0.35, 0.15)  # even identical examples leave this much


@dataclass(frozen=True)
class Likeness:
    """What the examples have in common."""

    scales: tuple[str, ...]  # the names of those that show them
    band: Band
    examples: tuple[Traits, ...]
    n_unheard: int = 0  # examples left out, as nothing in their boxes rises clearly above the background
    # Where the network takes the examples for background, a call is whatever exceeds this level in their band.
    threshold_db: float | None = None
    inner_gap_s: float = 0.0  # the longest gap between the pieces of one example
    begin_shift_s: float = 0.0  # from the finder's edges to the user's
    end_shift_s: float = 0.0

    @property
    def centre_hz(self) -> list[float]:
        return [2**example.centre for example in self.examples]

    @property
    def length_range_s(self) -> tuple[float, float]:
        return 2 ** min(one.length for one in self.examples), 2 ** max(one.length for one in self.examples)

    def unlikeness(self, call: Traits) -> float:
        """How far a call lies from the examples, in their spreads. None is too loud."""
        examples = np.array(self.examples)
        widening = np.interp(examples.std(0), [0, _REPERTOIRE_OCT], [1, _WIDEST_FACTOR])
        widening[Traits._fields.index("amplitude")] = 1  # their levels vary widely already
        off = Traits(*(call - examples.mean(0)) / np.hypot(widening * examples.std(0), _LEAST_SPREADS))
        return math.hypot(*off._replace(length=min(off.length, off.length / _LONGER), amplitude=min(off.amplitude, 0)))


def power_in(analysis: Analysis, frames: range, band: Band) -> tuple[Floats, Floats, int]:
    """Power by (spectrum, bin) and the noise floor's by bin, both 0 outside the band; and the window's index."""
    scale = analysis.scale
    window = analysis.window_for(math.sqrt(max(band.low_hz, scale.hz[0]) * min(band.high_hz, scale.hz[-1])))
    width_hz = scale.width_hz * scale.touches(band)
    floor = analysis.background_at((frames.start + frames.stop) / 2).floor[window]
    return analysis.spectra(frames, window).mean * width_hz, floor * width_hz, window


def traits_of(analysis: Analysis, box: Box, band: Band) -> Traits:
    power, floor, _ = power_in(analysis, analysis.frames(box.begin_s, box.end_s), band)
    excess = np.maximum(power - 2 * floor, 0) + 1e-6 * floor + 1e-100
    octaves, spectrum = np.log2(analysis.scale.hz), excess.mean(0)
    strong = spectrum * (spectrum > _STRONG * spectrum.max())
    middle = len(excess) // 2
    early, late = (part.sum(0) * (strong > 0) for part in (excess[: max(1, middle)], excess[middle:]))
    return Traits(
        centre=float(strong @ octaves / strong.sum()),
        length=math.log2(box.duration_s),
        amplitude=math.log2(spectrum.sum()) / 2,
        tonality=math.log2(excess.max(1).sum() / excess.sum()),
        sweep=float(late @ octaves / late.sum() - early @ octaves / early.sum()),
    )


def level_db(analysis: Analysis, frames: range, band: Band) -> Floats:
    """Of all that sounds in a band, by frame."""
    power, _, window = power_in(analysis, frames, band)
    stride = STRIDES[window]
    smoothed = np.maximum(uniform_filter1d(power.sum(1), 3, mode="nearest"), 1e-100)
    return 10 * np.log10(np.repeat(smoothed, stride)[frames.start % stride :][: len(frames)])


def activity_like(analysis: Analysis, frames: range, like: Likeness) -> Activity:
    if like.threshold_db is None:
        return read_activity(analysis, frames, like.band)
    centres_hz = analysis.scale.hz_at(BAND_CENTRES)
    is_nearest = np.arange(len(centres_hz)) == np.abs(np.log(centres_hz / np.median(like.centre_hz))).argmin()
    is_over = expit((level_db(analysis, frames, like.band) - like.threshold_db) / _LEVEL_SPREAD_DB)
    limits = (np.tile(np.log2(limit_hz / centres_hz), (len(frames), 1)) for limit_hz in like.band)
    return Activity(frames.start, np.outer(is_over, is_nearest), *limits)


def joined(cuts: Iterable[Cut], like: Likeness) -> Iterator[Cut]:
    """Join pieces across a gap like one within an example, and join to its note a hook too brief to be a call."""
    shortest_s, longest_s = like.length_range_s
    last: Cut | None = None
    for cut in (cut for cut in cuts if cut.score >= PROPOSED):
        if last:
            brief, main = sorted((last, cut), key=lambda piece: piece.box.duration_s)
            is_hook = _SCRAP_RATIO * brief.box.duration_s < shortest_s
            widest_gap_s = max(_GAP_MARGIN * like.inner_gap_s, is_hook * main.box.duration_s / 2)
            end_s = max(last.box.end_s, cut.box.end_s)
            if (
                cut.box.begin_s - last.box.end_s < widest_gap_s
                and end_s - last.box.begin_s < _LENGTH_MARGIN * longest_s
            ):
                low_hz, high_hz = min(last.box.low_hz, cut.box.low_hz), max(last.box.high_hz, cut.box.high_hz)
                last = main._replace(box=Box(last.box.begin_s, end_s, low_hz, high_hz))
                continue
            yield last
        last = cut
    if last:
        yield last


def _with_edges_shifted(calls: Iterator[FoundCall], like: Likeness) -> Iterator[FoundCall]:
    """Move the edges as the examples ask, but at most halfway to the next call."""
    before_s, call = -math.inf, next(calls, None)
    while call:
        box, following = call.box, next(calls, None)
        after_s, most_s = following.box.begin_s if following else math.inf, _MOST_SHIFT * box.duration_s
        earlier_s = max(-most_s, min(-like.begin_shift_s, most_s, max(0, box.begin_s - before_s) / 2))
        later_s = max(-most_s, min(like.end_shift_s, most_s, max(0, after_s - box.end_s) / 2))
        yield replace(call, box=replace(box, begin_s=box.begin_s - earlier_s, end_s=box.end_s + later_s))
        before_s, call = box.end_s, following


def find_like(
    sound: Sound, like: Likeness, band: Band = EVERY_FREQUENCY, spans: Sequence[Span] = ALL_TIME
) -> Iterator[FoundCall]:
    """As ``find_calls``, but only the calls that resemble the examples."""
    like = replace(like, band=like.band.within(band))

    def at_one_scale(analysis: Analysis) -> Iterator[FoundCall]:
        activities = stretches(analysis, lambda frames: activity_like(analysis, frames, like), spans)
        for cut in joined((cut for activity in activities for cut in cut_calls(activity, analysis.scale)), like):
            if like.unlikeness(traits_of(analysis, cut.box, like.band)) < _MOST_UNLIKE:
                yield with_plain_band(describe(cut, analysis), analysis)

    analyses = [analysis for analysis in searched(sound, EVERY_FREQUENCY) if analysis.scale.name in like.scales]
    calls = across_scales([at_one_scale(analysis) for analysis in analyses if like.band.low_hz < like.band.high_hz])
    return inside(_with_edges_shifted(calls, like), sound, band)
