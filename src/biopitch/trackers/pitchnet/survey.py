"""Find when and where something sounds, so that the network runs only there.

Times are in samples, and frequencies in cycles per sample.
"""

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.core.arrays import Bools, Floats, Ints
from biopitch.trackers.pitchnet.salience import Band
from biopitch.trackers.pitchnet.settings import Settings

STANDARD_RATE = 48_000  # audio comes at this rate times a power of two
_SHORTEST_WINDOW = 64  # samples; each further window is four times as long and looks two octaves lower
# In FFT bins, or cycles per window. So each frequency is seen twice: in a short window, and in one four times as long.
_OCTAVE_EDGES = (8, 16, 32, 64, 128)
_SHORT_CYCLES = 32
_LONG_WINDOW_GAIN = 4  # in a level tone's power over the noise
_FEW_PEAKS = 3000  # as in the box of one call
_LASTING_PEAKS = 9  # in a row: a faint whistle is a little above the noise for many windows
_USUAL_FRAMES = 48
_MEDIAN_OVER_MEAN = 0.7  # of the power of noise in one bin
_DYNAMIC_RANGE = 1e-7  # in power; below it lies the rounding of a clean file
_STEADY_CHANGE = 4  # a peak within 6 dB of its usual level never stops
_STEADY_ALLOWANCE = 30  # a tone that never stops still stands out by what it has beyond this factor over its neighbours
_SAME_SOURCE_OCTAVES = 1.5  # partials this close to the most prominent one help to set the scale
_VIEW_OCTAVES = 2.0  # one reading answers for this far on each side of its centre


class Peaks(NamedTuple):
    """The strongest spectral peak of each octave at each moment."""

    sample: Ints
    frequency: Floats
    power: Floats  # its amplitude, squared
    contrast: Floats  # its power over the usual, and over the rest of its octave if all of that rose
    cycles: Ints  # in the window that saw it
    change: Floats  # its power over what is usual at exactly its frequency; about 1 for hum


class Source(NamedTuple):
    """A stretch in which something sounds, and the frequency around which it does."""

    start: int
    stop: int
    frequency: float
    power: float
    contrast: float
    coherence: float  # its power in long windows over that in short ones: 1 for a level tone, far less for a sweep
    is_steady: bool  # as hum is


@cache
def _window(size: int) -> Floats:
    """Scaled so that a sinusoid's peak is its amplitude."""
    return (np.hanning(size) * 4 / size).astype("f4")


def _spectra(samples: Floats, size: int, span: tuple[int, int]) -> tuple[Ints, Floats, Floats]:
    """The centres of windows over a span, their power by (window, bin), and each bin's usual power in all the audio."""
    hop = size // 2
    if len(samples) < size:
        samples = np.pad(samples, (0, size - len(samples)))
    frames = sliding_window_view(samples, size)
    first, last = (min(max(0, sample - hop), len(frames) - 1) for sample in span)
    inside = np.arange(first, last + 1, hop)
    n_around = min(_USUAL_FRAMES, 1 + len(frames) // hop)
    around = np.arange(n_around) * (len(frames) - 1) // max(1, n_around - 1)
    spectra = fft.rfft(frames[np.concatenate([inside, around])] * _window(size))[:, : _OCTAVE_EDGES[-1]]
    power = np.square(np.abs(spectra)) + 1e-30
    usual = np.sort(power[len(inside) :], axis=0)[(n_around - 1) // 2] / _MEDIAN_OVER_MEAN
    centres = np.minimum(np.maximum(inside + hop, span[0]), span[1] - 1)
    return centres, power[: len(inside)], usual + _DYNAMIC_RANGE * power.max()


def _peaks_at(samples: Floats, size: int, span: tuple[int, int], band: Band) -> list[Peaks]:
    """The peaks in the octaves that windows of one size look at."""
    centres, power, usual = _spectra(samples, size, span)
    edges = [edge for edge in _OCTAVE_EDGES if edge <= size // 2]
    change = power / usual
    # A click lifts every bin at once, a call only some. A quarter of the bins of noise lie under 0.3 of its mean.
    lifted = np.sort(change[:, edges[0] : edges[-1]], axis=1)[:, (edges[-1] - edges[0]) // 4] / 0.3
    click = np.sqrt(np.maximum(1, lifted))

    found, rows = [], np.arange(len(centres))
    for octave_low, octave_high in pairwise(edges):
        low, high = max(octave_low, math.floor(band.low * size)), min(octave_high, math.ceil(band.high * size) + 1)
        if low < high:
            between_tones = np.sort(usual[octave_low:octave_high])[octave_low // 3]
            contrast = power[:, low:high] / np.minimum(usual[low:high], _STEADY_ALLOWANCE * between_tones)
            bins = low + contrast.argmax(1)
            found.append(
                Peaks(centres, bins / size, power[rows, bins], contrast.max(1) / click, bins, change[rows, bins])
            )
    return found


class Survey:
    """Hands out the sources in a span, the most prominent first, until nothing unread stands out."""

    def __init__(self, samples: Floats, span: tuple[int, int], rate: float, band: Band, settings: Settings) -> None:
        self._span, self._settings = span, settings
        # A sound needs a few cycles to have a pitch.
        lowest = max(band.low, _OCTAVE_EDGES[0] / (span[1] - span[0]))
        parts: list[Peaks] = []
        # The windows last equally long at every standard rate.
        size = shortest = _SHORTEST_WINDOW // 2 ** (round(math.log2(rate / STANDARD_RATE)) % 2)
        while size == shortest or _SHORT_CYCLES / size > lowest:
            if _OCTAVE_EDGES[0] / size <= band.high:
                parts += _peaks_at(samples, size, span, band)
            size *= 4
        if not parts:  # the span is too short for the band
            middle = math.sqrt(band.low * band.high)
            parts = [Peaks(*np.array([[sum(span) / 2], [middle], [1e-30], [1.0], [1.0], [1.0]]))]
        self._peaks = Peaks(*map(np.concatenate, zip(*parts, strict=True)))
        # The more peaks there are, the higher the highest of noise.
        bar = 10 ** (settings.sounding_db / 10) * max(1, math.log(len(self._peaks.power)) / math.log(_FEW_PEAKS))
        self._sounding = self._peaks.contrast > bar
        # Contrast keeps rumble from winning by its power, and power keeps the faintest harmonics from doing so.
        self._prominence = np.sqrt(np.minimum(self._peaks.contrast, 1e3) * np.sqrt(self._peaks.power, dtype=float))
        self._prominence *= self._sounding
        self._unread = self._sounding.copy()
        self._covered = np.zeros_like(self._sounding)

    def lower_the_bar(self) -> None:
        """Offer the likeliest of the peaks that no source has covered, though it does not stand out."""
        if not self._covered.all():
            contrast = np.log1p(self._peaks.contrast) * ~self._covered
            lasting = np.convolve(contrast, np.ones(_LASTING_PEAKS))[_LASTING_PEAKS // 2 :][: len(contrast)]
            likeliest = np.argmax((lasting + contrast) * ~self._covered)
            self._unread[likeliest], self._prominence[likeliest] = True, 1.0

    def next_source(self, longest_cycles: float) -> Source | None:
        """The most prominent sound that no earlier source held, lasting at most ``longest_cycles``."""
        if not self._unread.any():
            return None
        peaks = self._peaks
        best = int(np.argmax((self._prominence + 1e-300) * self._unread))
        reach = longest_cycles / peaks.frequency[best]
        octaves = np.log2(peaks.frequency / peaks.frequency[best])
        alike = self._unread & (np.abs(octaves) < _SAME_SOURCE_OCTAVES)
        start, stop = self._span
        if stop - start > reach:
            alike &= np.abs(peaks.sample - peaks.sample[best]) < reach / 2
            margin = reach / 20  # for the faint ends of a call
            start = max(start, math.floor(peaks.sample[alike].min() - margin))
            stop = min(stop, math.ceil(peaks.sample[alike].max() + margin))
        window = peaks.cycles[alike] / peaks.frequency[alike]  # a longer window's peak stands for more time
        weights = self._prominence[alike] ** 2 * window + 1e-300
        centre = float(np.average(octaves[alike], weights=weights))
        during = (peaks.sample >= start) & (peaks.sample <= stop)
        coherence = self._coherence(alike)
        self._covered |= alike | (during & (np.abs(octaves - centre) < _VIEW_OCTAVES))
        self._unread &= ~self._covered
        frequency = peaks.frequency[best] * 2**centre
        is_steady = peaks.change[best] < _STEADY_CHANGE
        return Source(start, stop, frequency, peaks.power[best], peaks.contrast[best], coherence, is_steady)

    def _coherence(self, chosen: Bools) -> float:
        """The energy of these peaks in long windows, over that in short ones."""
        peaks = Peaks._make(column[chosen] for column in self._peaks)
        energy = peaks.power * peaks.cycles / peaks.frequency
        is_long = peaks.cycles >= _SHORT_CYCLES
        # A long window lifts a tone further out of the noise, so it must clear a higher bar.
        is_clear = peaks.contrast > _LONG_WINDOW_GAIN * 10 ** (self._settings.sounding_db / 10)
        return float(energy[is_long & is_clear].sum() / energy[~is_long].sum()) if (~is_long).any() else 1.0

    def dismiss(self, start: float, stop: float, weaker_than: float) -> None:
        """Leave unread what a voice already drowns: its own harmonics, mostly."""
        peaks = self._peaks
        self._unread &= ~((peaks.sample >= start) & (peaks.sample <= stop) & (peaks.power < weaker_than))
