"""Run the network at one time scale. Times are in samples, and frequencies in cycles per sample."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from biopitch.core.arrays import Floats, Ints
from biopitch.dsp.blocks import split_blocks
from biopitch.dsp.resample import resample
from biopitch.trackers.compute import onnx_session
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, GRID, HOPS, Whitened

HARMONIC_BINS = np.rint(BINS_PER_OCTAVE * np.log2(np.arange(1, 9))).astype(int)  # above an F0's own
CONTEXT_HOPS = 96  # the least audio on each side from which the background is measured
OVERHANG = 4  # frames that are read beyond each end of a span, to tell which notes run on
_EDGE_FRAMES = 8  # frames that the network sees beyond those it answers for
_SLOWEST_ECHO = 0.012  # of power per hop, or 0.05 dB
_FRAMES_PER_RUN = 320  # more would fall out of the processor's cache


class Band(NamedTuple):
    low: float
    high: float


def frequency_of(position: Floats) -> Floats:
    """Positions count bins from the Nyquist frequency, so they are negative and the same at every scale."""
    return 0.5 * 2 ** (position / BINS_PER_OCTAVE)


def position_of(frequency: float) -> float:
    return BINS_PER_OCTAVE * math.log2(frequency / 0.5)


def gather(array: Floats, frames: Ints, bins: Ints) -> Floats:
    """Values at (frame, bin), for a row of bins per frame; 0 beyond the edges."""
    exists = (bins >= 0) & (bins < array.shape[1])
    return array[frames[:, None], bins * exists] * exists


def nearest_hop(wanted: float, highest: float) -> int:
    """One of ``HOPS``, or one of the larger of them times a power of two, that keeps ``highest`` in view."""
    decimation = _decimation(wanted)
    while decimation > 1 and highest * decimation > 0.45:  # decimating keeps 90% of the new band
        decimation //= 2
    return decimation * min(HOPS, key=lambda hop: abs(math.log(hop * decimation / wanted)))


def _decimation(hop: float) -> int:
    return 2 ** max(0, math.ceil(math.log2(hop / HOPS[-1])))


@dataclass(frozen=True)
class Salience:
    """The network's reading, in arrays by (frame, bin)."""

    first_sample: int
    hop: int
    first_position: int
    probability: Floats  # that a voice has its F0 in the bin
    slope: Floats  # of that voice, in bins per hop
    power: Floats  # of the sound in the bin, above the background, as a sinusoid's amplitude squared
    noise: Floats  # by bin alone: the background, in the same units
    hum: Floats  # by bin alone: how many times the background exceeds its smooth floor

    @property
    def samples(self) -> Floats:
        return self.first_sample + self.hop * np.arange(len(self.probability), dtype=float)

    def bins_in(self, band: Band) -> slice:
        """The bins within a band, and the one beyond each end; or the nearest bin, if there are none."""
        n_bins = len(self.noise)
        low, high = (position_of(frequency) - self.first_position for frequency in band)
        first = min(max(0, math.floor(low)), n_bins - 1)
        return slice(first, min(max(first, math.ceil(high)) + 1, n_bins))

    @cached_property
    def in_three_bins(self) -> Floats:
        """The probability of an F0 within about 50 cents of each bin."""
        total = self.probability.copy()
        total[:, 1:] += self.probability[:, :-1]
        total[:, :-1] += self.probability[:, 1:]
        return total

    @cached_property
    def recent_peak(self) -> Floats:
        """The most power that each bin or its neighbours have held, fading more slowly than an echo does."""
        wide = self.power.copy()
        wide[:, 1:] = np.maximum(wide[:, 1:], self.power[:, :-1])
        wide[:, :-1] = np.maximum(wide[:, :-1], self.power[:, 1:])
        fading = _SLOWEST_ECHO * np.arange(len(wide), dtype="f4")[:, None]
        return np.exp(np.maximum.accumulate(np.log(wide + 1e-30) + fading) - fading)

    def peaks(self, faintest: float) -> tuple[Ints, Ints]:
        """The frame and bin of each local maximum that has more than this probability in three bins."""
        is_peak = self.in_three_bins > faintest
        is_peak[:, 1:] &= self.probability[:, 1:] > self.probability[:, :-1]
        is_peak[:, :-1] &= self.probability[:, :-1] >= self.probability[:, 1:]
        frames, bins = np.nonzero(is_peak)
        return frames, bins

    def sureness(self, band: Band) -> Floats:
        """By frame, the probability that the likeliest F0 in a band is right."""
        return np.minimum(self.in_three_bins[:, self.bins_in(band)].max(1), 1)


@cache
def _session(model: Path) -> Any:
    return onnx_session(model / "weights.onnx")


def _bins_for(view: Band, first_position: int, n_bins: int) -> slice:
    """The bins that cover a range of frequencies, as far as this scale has them."""
    low, high = (position_of(frequency) - first_position for frequency in view)
    stop = min(n_bins, max(BINS_PER_OCTAVE, GRID * math.ceil(high / GRID)))
    return slice(min(stop - BINS_PER_OCTAVE, max(0, GRID * math.floor(low / GRID))), stop)


def read_salience(
    samples: Floats,
    span: tuple[int, int],
    hop: int,
    view: Band,
    model: Path,
    *,
    steady_is_voice: bool = False,
) -> Salience:
    """Frames from just before ``span`` to just after it, and bins over the frequencies of ``view``."""
    start, stop = span
    decimation = _decimation(hop)
    # With half the span on each side, a call that fills the span is still not part of the background.
    context = max(CONTEXT_HOPS * hop, (stop - start) // 2)
    first_frame = min(start, context) // hop
    origin = start - first_frame * hop
    audio = resample(samples[origin : stop + context], decimation, 1)
    audio = np.pad(audio, (0, max(0, 2 - len(audio))))
    whitened = Whitened(audio, hop // decimation, steady_is_voice=steady_is_voice)
    lowest_position = -len(whitened.centres) - BINS_PER_OCTAVE * round(math.log2(decimation))
    bins = _bins_for(view, lowest_position, len(whitened.centres))

    parts = []
    last_frame = min(whitened.n_frames, first_frame + (stop - start) // hop + 1 + OVERHANG)
    first_frame = max(0, first_frame - OVERHANG)
    for block in split_blocks(first_frame, last_frame, _FRAMES_PER_RUN):
        count = block.stop - block.start
        shown_from = block.start - _EDGE_FRAMES
        features = whitened.features(range(shown_from, shown_from + GRID * (count // GRID) + 2 * _EDGE_FRAMES), bins)
        (log_odds,), (slope,) = _session(model).run(None, {"features": features.channels[None]})
        answered = slice(_EDGE_FRAMES, _EDGE_FRAMES + count)
        probability = 1 / (1 + np.exp(-np.maximum(log_odds[answered], -30)))
        parts.append((probability, slope[answered], features.power[answered]))
    probability, slope, power = map(np.concatenate, zip(*parts, strict=True))
    first_sample = origin + first_frame * hop
    return Salience(
        first_sample,
        hop,
        lowest_position + bins.start,
        probability,
        slope,
        power,
        whitened.noise(bins),
        whitened.hum(bins),
    )
