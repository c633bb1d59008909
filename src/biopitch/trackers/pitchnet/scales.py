"""Choose the time scales at which to read one source, and merge their readings."""

from collections.abc import Callable, Iterator

import numpy as np

from biopitch.core.arrays import Floats
from biopitch.trackers.pitchnet.salience import Band, Salience, nearest_hop
from biopitch.trackers.pitchnet.settings import Settings
from biopitch.trackers.pitchnet.survey import Source

_FEWEST_FRAMES = 20  # with fewer, a call's ends and shape are coarse
_FEWEST_CYCLES, _MOST_CYCLES = 0.9, 24  # per hop, of a source's centre: beyond these it leaves the network's view
_ROOM = 1.6  # a scale must see this many times a source's centre
_GAIN = 0.02  # in clarity; a scale that adds less ends the search in its direction
_NEAR_VIEW = 2.1  # most readings see just over an octave on each side of the band, which is quicker
_HEARD = 10  # power over the background, which noise seldom reaches
_MOST_STEPS = 3  # halvings or doublings of the first hop
_SWEEP_COHERENCE, _TONE_COHERENCE = 0.55, 1.0  # of trills, and of level whistles
_WELL_HEARD = 100  # power over the background: a sound this strong is not unclear for being faint
_JUDGED_FRAMES = 9  # at each moment, scales are compared over this many of the first scale's frames
_SHARPNESS = 8  # a scale that is a tenth less sure than another counts half as much


Reader = Callable[[int, Band], Salience]  # from a hop and the frequencies to show the network


def first_hop(source: Source, settings: Settings) -> int:
    stillness = np.interp(source.coherence, [_SWEEP_COHERENCE, _TONE_COHERENCE], [0, 1])
    cycles = settings.sweep_cycles * (settings.tone_cycles / settings.sweep_cycles) ** stillness
    hop = min(cycles / source.frequency, (source.stop - source.start) / _FEWEST_FRAMES)
    return nearest_hop(max(hop, _FEWEST_CYCLES / source.frequency), _ROOM * source.frequency)


class _Judge:
    """Scores readings of one source within the band that is searched, at the moments that matter in the first."""

    def __init__(self, first: Salience, band: Band) -> None:
        self._samples, self._band = first.samples, band
        bins = first.bins_in(band)
        power, noise = first.power[:, bins], first.noise[bins]
        above_noise = (power / noise).max(1)
        loudness = np.sqrt((power * (power > _HEARD * noise)).max(1))
        # Frames matter where something loud stands above the background; if nothing does, wherever anything might.
        importance = loudness / (loudness.max() + 1e-30) + 1e-3 * np.minimum(above_noise, _HEARD) + 1e-6
        self._importance = importance / importance.sum()
        self.is_well_heard = self._importance @ (above_noise > _WELL_HEARD) > 0.5

    def clarity(self, reading: Salience) -> float:
        """The mean probability that the likeliest F0 is right."""
        return float(self._importance @ np.interp(self._samples, reading.samples, reading.sureness(self._band)))


def _other_hops(source: Source, hop: int, factor: float) -> Iterator[int]:
    """Ever coarser or finer hops, for as long as the source is in view and spans enough frames."""
    for _ in range(_MOST_STEPS):
        previous, hop = hop, nearest_hop(hop * factor, _ROOM * source.frequency)
        in_view = _FEWEST_CYCLES <= hop * source.frequency <= _MOST_CYCLES
        has_frames = factor < 1 or hop * _FEWEST_FRAMES <= source.stop - source.start
        if hop == previous or not (in_view and has_frames):
            return
        yield hop


def read_source(read: Reader, source: Source, band: Band, view: Band, settings: Settings) -> Salience:
    """Read at the likeliest hop. If that is unclear, go coarser or else finer for as long as it helps."""
    near_view = Band(max(view.low, band.low / _NEAR_VIEW), min(view.high, band.high * _NEAR_VIEW))
    first = read(first_hop(source, settings), near_view)
    judge = _Judge(first, band)
    readings, clarity = [first], judge.clarity(first)
    # A coarser reading is cheap, and is how a low stack is found, so it gets the whole view.
    directions = [(2.0, view), (0.5, near_view)] if judge.is_well_heard else [(2.0, view)]
    clear = settings.clear if judge.is_well_heard else settings.clear_if_faint
    for factor, shown in directions:
        for hop in _other_hops(source, first.hop, factor):
            if clarity >= clear:
                break
            readings.append(read(hop, shown))
            before, clarity = clarity, max(clarity, judge.clarity(readings[-1]))
            if clarity < before + _GAIN:
                break
    return merge(readings, band)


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
