"""Run the network over a stretch: the probability of an F0 in each frame and bin."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit

from biopitch.core.arrays import Floats, round_down, round_up
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.noise import noise_in, peak_in
from biopitch.trackers.compute import OnnxSession, onnx_session
from biopitch.trackers.pitchnet import features
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, bins_in_view, hz_at, nearest_hop_s, position_of
from biopitch.trackers.pitchnet.stretches import CHIRP, Stretch

OVERHANG = 4  # frames that are read beyond each end of a stretch, to tell which notes run on
_FRAMES_PER_RUN = 384  # more would fall out of the processor's cache
_CONTEXT_FRAMES = 16  # that one run shares with the next

_FEWEST_FRAMES = 20  # with fewer, a call's ends and shape are coarse
_FEWEST_CYCLES, _MOST_CYCLES = 0.9, 20  # per hop, of a stretch's centre: beyond these it leaves the network's view
_VIEW_BELOW, _VIEW_ABOVE = 2.1, 1.1  # times a band's limits: the network is shown its subharmonics, and a little more
_HIGHEST_PARTIAL = 4.5  # times a stretch's centre
_CLEAR = 0.85  # a reading that is less sure than this is checked at other hops
_UNCLEAR = 0.5  # and below this, its slopes cannot tell which
_WORTH = 1.4  # a hop that differs by less than this factor is not worth another reading
_FAINT = 300  # power over the background; only a fainter sound gains from coarser hops
_AUDIBLE = 10  # likewise: what noise seldom reaches
_MOST_READINGS = 4  # more seldom add anything
_JUDGED_FRAMES = 9  # at each moment, readings are compared over this many of the first one's frames
_SHARPNESS = 8  # a reading that is a tenth less sure than another counts half as much


@dataclass(frozen=True)
class Salience:
    """The network's reading, in arrays by (frame, bin)."""

    time_s: Floats
    hop_s: float
    bins: range  # as ``features.hz_at`` counts them
    probability: Floats  # that a voice has its F0 in the bin
    slope: Floats  # of that voice, in bins per hop
    power: Floats  # of the sound in the bin, above the background
    noise: Floats  # by bin alone: that background

    def columns(self, band: Band) -> slice:
        """The bins within a band, and the one beyond each end; or the nearest bin, if there are none."""
        low, high = (position_of(hz) - self.bins.start for hz in band)
        first = min(max(0, math.floor(low)), len(self.bins) - 1)
        return slice(first, min(max(first, math.ceil(high)) + 1, len(self.bins)))

    @cached_property
    def within_50_cents(self) -> Floats:
        """The probability of an F0 in each bin or the two beside it."""
        total = self.probability.copy()
        total[:, 1:] += self.probability[:, :-1]
        total[:, :-1] += self.probability[:, 1:]
        return total

    def confidence(self, band: Band) -> Floats:
        """By frame, the probability that the likeliest F0 in a band is right."""
        return np.minimum(self.within_50_cents[:, self.columns(band)].max(1), 1)


@cache
def _session(model: Path) -> OnnxSession:
    return onnx_session(model / "weights.onnx")


def read_at(sound: Sound, stretch: Stretch, hop_s: float, view: Band, model: Path) -> Salience:
    """The frames of a stretch at one hop, and those bins of ``view`` that the hop can show."""
    possible = bins_in_view(hop_s, sound.rate)
    stop = min(possible.stop, max(possible.start + BINS_PER_OCTAVE, round_up(position_of(view.high_hz), GRID)))
    start = max(possible.start, min(stop - BINS_PER_OCTAVE, round_down(position_of(view.low_hz), GRID)))
    bins = range(start, stop)
    box = Box(stretch.begin_s, stretch.end_s, *hz_at(np.array([bins.start, bins.stop])))
    noise, peak = noise_in(sound, box), peak_in(sound, box)
    first = round_down(stretch.begin_s / hop_s - OVERHANG, GRID)
    last = round_up(stretch.end_s / hop_s + OVERHANG, GRID)

    parts = []
    for start in range(first, last, _FRAMES_PER_RUN):
        shown = range(max(first, start - _CONTEXT_FRAMES), min(last, start + _FRAMES_PER_RUN + _CONTEXT_FRAMES))
        given = features.features_of(sound, noise, peak, hop_s, shown, bins)
        (log_odds,), (slope,) = _session(model).run(None, {"features": given.channels.transpose(1, 2, 0)[None]})
        own = slice(start - shown.start, start - shown.start + _FRAMES_PER_RUN)
        parts.append((expit(log_odds[own]), slope[own], given.power[own]))
    probability, slope, power = map(np.concatenate, zip(*parts, strict=True))
    return Salience(np.arange(first, last) * hop_s, hop_s, bins, probability, slope, power, given.noise)


def read_stretch(sound: Sound, stretch: Stretch, band: Band, model: Path) -> Salience:
    """Read at the likeliest hop. While that is unclear within ``band``, try coarser or finer ones."""
    shortest_s = max(_FEWEST_CYCLES / stretch.centre_hz, 2 / sound.rate)
    longest_s = min(_MOST_CYCLES / stretch.centre_hz, (stretch.end_s - stretch.begin_s) / _FEWEST_FRAMES)
    limits_s = nearest_hop_s(shortest_s), nearest_hop_s(max(shortest_s, longest_s))
    view = Band(band.low_hz / _VIEW_BELOW, min(band.high_hz * _VIEW_ABOVE, stretch.centre_hz * _HIGHEST_PARTIAL))
    first = read_at(sound, stretch, min(max(nearest_hop_s(stretch.hop_s), limits_s[0]), limits_s[1]), view, model)
    importance, is_faint = _importance(first, band)

    def clarity(reading: Salience) -> float:
        """The mean probability that the likeliest F0 is right, where that matters."""
        return float(importance @ np.interp(first.time_s, reading.time_s, reading.confidence(band)))

    readings = {first.hop_s: first}
    best, best_clarity = first, clarity(first)
    while best_clarity < _CLEAR and len(readings) < _MOST_READINGS:
        suitable_s = _suitable_hop_s(best, band, np.interp(best.time_s, first.time_s, importance))
        wanted_s = _hops_to_try(best.hop_s, suitable_s, is_faint=is_faint, is_unclear=best_clarity < _UNCLEAR)
        hop_s = next((hop_s for hop_s in wanted_s if hop_s not in readings and limits_s[0] <= hop_s <= limits_s[1]), 0)
        if not hop_s:
            break
        # A coarser reading is cheap, and is how a low stack is found, so it is shown more.
        shown = view._replace(low_hz=view.low_hz / max(1, hop_s / first.hop_s))
        readings[hop_s] = read_at(sound, stretch, hop_s, shown, model)
        if (its_clarity := clarity(readings[hop_s])) > best_clarity:
            best, best_clarity = readings[hop_s], its_clarity
    return _merged(list(readings.values()), band) if len(readings) > 1 else first


def _importance(reading: Salience, band: Band) -> tuple[Floats, bool]:
    """Weights for the frames, which add up to 1; and whether the sound is faint in most of them.

    Frames matter where something loud stands above the background; if nothing does, wherever anything might.
    """
    columns = reading.columns(band)
    over_noise = reading.power[:, columns] / reading.noise[columns]
    loudness, clearest = np.sqrt((reading.power[:, columns] * (over_noise > _AUDIBLE)).max(1)), over_noise.max(1)
    importance = loudness / (loudness.max() + 1e-300) + 1e-3 * np.minimum(clearest, _AUDIBLE) + 1e-6
    importance /= importance.sum()
    return importance, bool(importance @ (clearest > _FAINT) < 0.5)


def _hops_to_try(hop_s: float, suitable_s: float, *, is_faint: bool, is_unclear: bool) -> Iterator[float]:
    coarser_s, finer_s = nearest_hop_s(2 * hop_s), nearest_hop_s(hop_s / 2)
    if is_faint and suitable_s > _WORTH * hop_s:
        yield coarser_s
    if suitable_s < hop_s / _WORTH:
        yield finer_s
    if is_unclear:
        yield from (coarser_s, finer_s)


def _suitable_hop_s(reading: Salience, band: Band, importance: Floats) -> float:
    """The faster the pitch moves, the shorter the windows that keep it sharp."""
    columns = reading.columns(band)
    frames = np.arange(len(reading.time_s))
    likeliest = columns.start + reading.probability[:, columns].argmax(1)
    cycles = hz_at(reading.bins.start + likeliest) * reading.hop_s
    chirp = cycles * np.abs(reading.slope[frames, likeliest]) * math.log(2) / BINS_PER_OCTAVE
    typical = np.average(chirp, weights=importance * reading.probability[frames, likeliest] + 1e-30)
    return reading.hop_s * math.sqrt(CHIRP / (typical + 1e-9))


def _on_frames(array: Floats, position: Floats) -> Floats:
    """Rows at fractional positions."""
    before = np.minimum(position.astype(int), len(array) - 1)
    after = np.minimum(before + 1, len(array) - 1)
    return array[before] + (array[after] - array[before]) * (position - before).astype("f4")[:, None]


def _merged(readings: list[Salience], band: Band) -> Salience:
    """At each moment, a mean that leans to the readings that are surest there, on the finest one's frames."""
    finest = min(readings, key=lambda reading: reading.hop_s)
    bins = range(min(reading.bins.start for reading in readings), max(reading.bins.stop for reading in readings))
    window = np.hanning(2 + (round(_JUDGED_FRAMES * readings[0].hop_s / finest.hop_s) | 1))
    confidences = [np.interp(finest.time_s, reading.time_s, reading.confidence(band)) for reading in readings]
    nearby = np.array([np.convolve(row, window)[len(window) // 2 :][: len(row)] for row in confidences]) + 1e-20
    weights = (nearby / nearby.max(0)) ** _SHARPNESS
    weights = (weights / weights.sum(0)).astype("f4")

    probability, slope = np.zeros((2, len(finest.time_s), len(bins)), "f4")
    power, noise = np.zeros(probability.shape), np.full(len(bins), np.inf)
    # The first reading goes last, so that levels come from it wherever it has them.
    for reading, weight in zip(readings[::-1], weights[::-1], strict=True):
        position = np.maximum(0, (finest.time_s - reading.time_s[0]) / reading.hop_s)
        columns = slice(reading.bins.start - bins.start, reading.bins.stop - bins.start)
        share = weight[:, None] * _on_frames(reading.probability, position)
        probability[:, columns] += share
        slope[:, columns] += share * _on_frames(reading.slope, position) * (finest.hop_s / reading.hop_s)
        power[:, columns], noise[columns] = _on_frames(reading.power, position), reading.noise
    return Salience(finest.time_s, finest.hop_s, bins, probability, slope / (probability + 1e-12), power, noise)
