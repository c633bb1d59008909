"""Choose the time scales at which to read one source, and merge their readings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE
from biopitch.trackers.pitchnet.salience import Band, Salience, nearest_hop
from biopitch.trackers.pitchnet.settings import Settings
from biopitch.trackers.pitchnet.survey import Source

_FEWEST_FRAMES = 20  # with fewer, a call's ends and shape are coarse
_FEWEST_CYCLES, _MOST_CYCLES = 0.9, 24  # per hop, of a source's centre: beyond these it leaves the network's view
_ROOM = 1.6  # a scale must see this many times a source's centre
_GAIN = 0.03  # in clarity; a scale that adds less ends the search in its direction
_FIRST_VIEW = 2.1  # the first reading sees just over an octave on each side of the band, which is quicker
_BEYOND_DOUBT = 0.9  # clarity
_MOST_STEPS = 2  # halvings or doublings of the first hop
_SWEEP_COHERENCE, _TONE_COHERENCE = 0.55, 1.0  # of trills, and of level whistles
_WELL_HEARD = 100  # power over the background: a sound this strong is not unclear for being faint
_JUDGED_FRAMES = 9  # at each moment, scales are compared over this many of the first scale's frames
_SHARPNESS = 8  # a scale that is a tenth less sure than another counts half as much


Reader = Callable[[int, Band], Salience]  # from a hop and the frequencies to show the network


class _Score(NamedTuple):
    reading: Salience
    clarity: float  # the mean probability that its likeliest F0 is right
    steepness: float  # the mean slope of that F0, in bins per hop


def first_hop(source: Source, settings: Settings) -> int:
    stillness = np.interp(source.coherence, [_SWEEP_COHERENCE, _TONE_COHERENCE], [0, 1])
    cycles = settings.sweep_cycles * (settings.tone_cycles / settings.sweep_cycles) ** stillness
    hop = min(cycles / source.frequency, (source.stop - source.start) / _FEWEST_FRAMES)
    return nearest_hop(max(hop, _FEWEST_CYCLES / source.frequency), _ROOM * source.frequency)


class _Search:
    """The readings of one source so far, judged within the band that is searched."""

    def __init__(self, read: Reader, source: Source, band: Band, view: Band, settings: Settings) -> None:
        self._read, self._source, self._band, self._view = read, source, band, view
        self._first_view = Band(max(view.low, band.low / _FIRST_VIEW), min(view.high, band.high * _FIRST_VIEW))
        self.first = read(first_hop(source, settings), self._first_view)
        bins = self.first.bins_in(band)
        power, noise = self.first.power[:, bins], self.first.noise[bins]
        above_noise = (power / noise).max(1)
        loudness = np.sqrt((power * (power > 10 * noise)).max(1))
        # Frames matter where something loud stands above the background; if nothing does, wherever anything might.
        self._importance = loudness / (loudness.max() + 1e-30) + 1e-3 * np.minimum(above_noise, 10) + 1e-6
        self._importance /= self._importance.sum()
        self._loudest_bins = bins.start + power.argmax(1)
        self.is_well_heard = self._importance @ (above_noise > _WELL_HEARD) > 0.5
        self.scores = [self._score(self.first)]

    def _score(self, reading: Salience) -> _Score:
        bins = reading.bins_in(self._band)
        likeliest = bins.start + reading.probability[:, bins].argmax(1)
        slope = np.abs(reading.slope[np.arange(len(likeliest)), likeliest])
        clarity, steepness = (
            float(self._importance @ np.interp(self.first.samples, reading.samples, values))
            for values in (reading.sureness(self._band), slope)
        )
        return _Score(reading, clarity, steepness)

    def _add(self, hop: int, view: Band) -> _Score:
        self.scores.append(self._score(self._read(hop, view)))
        return self.scores[-1]

    def step(self, score: _Score, factor: float) -> _Score | None:
        """A reading at another hop, if the source is in view there."""
        source = self._source
        hop = nearest_hop(score.reading.hop * factor, _ROOM * source.frequency)
        in_view = _FEWEST_CYCLES <= hop * source.frequency <= _MOST_CYCLES
        has_frames = factor < 1 or hop * _FEWEST_FRAMES <= source.stop - source.start
        is_new = all(hop != known.reading.hop for known in self.scores)
        if not (in_view and has_frames and is_new):
            return None
        # A coarser reading is cheap, and is how a low stack is found, so it gets the whole view.
        return self._add(hop, self._view if factor > 1 else self._first_view)

    def is_overshadowed(self) -> bool:
        """Whether a louder sound lies outside the band, and the band's own sound is no harmonic of it."""
        first, frames = self.first, np.arange(len(self._importance))
        is_louder = first.power.max(1) > 2 * first.power[frames, self._loudest_bins]
        order = 2 ** ((self._loudest_bins - first.probability.argmax(1)) / BINS_PER_OCTAVE)
        is_harmonic = (order > 1.9) & (np.abs(order / np.maximum(1, np.rint(order)) - 1) < 0.045)
        return bool(self._importance @ (is_louder & ~is_harmonic) > 0.5)

    def isolate(self) -> _Score:
        """A reading that shows the network the band alone."""
        return self._add(self.first.hop, self._band)


def read_source(read: Reader, source: Source, band: Band, view: Band, settings: Settings) -> Salience:
    """Read at the likeliest hop. Go finer while the contour is steep, and either way while that makes it clearer."""
    search = _Search(read, source, band, view, settings)
    first = best = search.scores[0]
    if settings.isolate_band and first.clarity < _BEYOND_DOUBT and search.is_overshadowed():
        best = max(best, search.isolate(), key=lambda score: score.clarity)
    if first.steepness > settings.steep:
        factors: tuple[float, ...] = (1 / 2,)
    else:
        factors = (2, 1 / 2) if search.is_well_heard else (2,)
    for factor in factors:
        for _ in range(_MOST_STEPS):
            if best.clarity >= settings.clear and best.steepness <= settings.steep:
                break
            score = search.step(best, factor)
            if score is None or score.clarity < best.clarity + _GAIN:
                break
            best = score
        if best is not first:
            break
    return merge([score.reading for score in search.scores], band)


def _on_frames(array: Floats, position: Floats) -> Floats:
    """Rows at fractional positions."""
    before = np.minimum(position.astype(int), len(array) - 1)
    after = np.minimum(before + 1, len(array) - 1)
    share = (position - before).astype("f4")[:, None]
    return array[before] * (1 - share) + array[after] * share


def merge(readings: list[Salience], band: Band) -> Salience:
    """At each moment, a mean that leans to the readings that are surest there, on the finest one's frames."""
    if len(readings) == 1:
        return readings[0]
    finest = min(readings, key=lambda reading: reading.hop)
    lowest = min(reading.first_position for reading in readings)
    n_bins = max(reading.first_position + len(reading.noise) for reading in readings) - lowest
    window = np.hanning(2 + (_JUDGED_FRAMES * readings[0].hop // finest.hop | 1))
    sureness = np.array([np.interp(finest.samples, reading.samples, reading.sureness(band)) for reading in readings])
    nearby = np.array([np.convolve(row, window)[len(window) // 2 :][: len(row)] for row in sureness])
    weights = (nearby / nearby.max(0)) ** _SHARPNESS
    weights = (weights / weights.sum(0)).astype("f4")

    probability, slope, power = np.zeros((3, len(finest.samples), n_bins), "f4")
    noise, hum = np.ones((2, n_bins))
    # The first reading goes last, so that levels come from it wherever it has them.
    for reading, weight in zip(readings[::-1], weights[::-1], strict=True):
        position = np.maximum(0, (finest.samples - reading.first_sample) / reading.hop)
        bins = slice(reading.first_position - lowest, reading.first_position - lowest + len(reading.noise))
        share = weight[:, None] * _on_frames(reading.probability, position)
        probability[:, bins] += share
        slope[:, bins] += share * _on_frames(reading.slope, position) * (finest.hop / reading.hop)
        power[:, bins] = _on_frames(reading.power, position)
        noise[bins], hum[bins] = reading.noise, reading.hum
    slope /= probability + 1e-12
    return Salience(finest.first_sample, finest.hop, lowest, probability, slope, power, noise, hum)
