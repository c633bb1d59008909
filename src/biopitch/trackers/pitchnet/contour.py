"""The ``biopitch`` tracker: F0 of audio of any length and pitch, with no settings."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d

from biopitch.core.arrays import Floats, Ints, peak_of
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.trackers.pitchnet.choose import read_stretch
from biopitch.trackers.pitchnet.features import LOWEST, MAX_HOP
from biopitch.trackers.pitchnet.scales import WEIGHTS, Frames, Pyramid

VOICING_THRESHOLD = 0.35
LOWEST_HZ = 9.0
_STRETCH = 2**17  # samples that share a choice of scale
_BLOCK, _BLOCK_MARGIN = 2**22, 2**19  # samples in memory at once
_LARGEST_HOP = 2**14
_SUPPORT_FRAMES = 97
_SILENT_HOP = 256
_FEWEST_FRAMES = 12
_HINTED_HOP_S = 0.003  # suits audio slowed into the range of speech and music


class Trace(NamedTuple):
    """Frames one hop apart; the hop can change along a long recording. See ``decode.Path``."""

    time_s: Floats
    f0_hz: Floats
    voicing: Floats
    certainty: Floats
    octave_doubt: Floats
    power: Floats  # of the tracked partials, in units of the samples squared

    @property
    def estimate(self) -> Contour:
        # Noise throws up brief half-sure contours; a call has moments beyond doubt.
        alone = self.voicing * np.sqrt(self.certainty)
        confidence = alone * maximum_filter1d(alone, _SUPPORT_FRAMES) ** 5
        return Contour(self.time_s, self.f0_hz, confidence, confidence >= VOICING_THRESHOLD)

    @property
    def frame_s(self) -> Floats:
        """The time that each frame stands for."""
        return np.gradient(self.time_s) if len(self.time_s) > 1 else np.ones(len(self.time_s))

    def mean_over_call(self, values: Floats, focus: int = 2) -> float:
        """Average over the frames in which the call probably sounds; with more ``focus``, in which it surely does."""
        weight = self.voicing.astype(float) ** focus * self.frame_s
        return float(weight @ np.nan_to_num(values) / weight.sum()) if weight.sum() > 0 else 0.0

    @property
    def reliability(self) -> float:
        """The expected share of the call's frames whose F0 is within 50 cents.

        Echoes and distant animals are half-voiced and no part of the call, so they count for little.
        On a steep contour a slight error in timing is an error in pitch, which the network underrates.
        """
        steepness = np.abs(np.gradient(np.log2(self.f0_hz))) if len(self.f0_hz) > 1 else 0
        expected = self.certainty * self.voicing * np.exp(-3 * np.fmin(steepness, 0.1))
        # A call that is mostly guesswork is not redeemed by a few clear frames.
        substance = np.clip((self.mean_over_call(self.certainty * self.voicing, focus=4) - 0.1) / 0.5, 0, 1)
        return float(substance * self.mean_over_call(expected, focus=16))


def _hops(n_samples: int, rate: float, band: tuple[float, float], slowdown: float | None) -> list[int]:
    """The scales worth trying: those with enough frames, and some of the band in their range."""
    hops = [2**power for power in range(2, _LARGEST_HOP.bit_length())]
    hops = [hop for hop in hops if 2 * band[0] * hop < MAX_HOP * 0.9 and band[1] * hop > 1.5 * LOWEST]
    hops = [hop for hop in hops if rate / hop > LOWEST_HZ / 2 and hop >= (16 if n_samples > 1024 else 4)] or hops[-1:]
    if not hops:
        raise InputError(f"no F0 can be tracked between {band[0] * rate:g} and {band[1] * rate:g} Hz at {rate:g} Hz")
    hops = [hop for hop in hops if hop * _FEWEST_FRAMES <= n_samples] or hops[:1]
    if slowdown:
        hops = sorted(sorted(hops, key=lambda hop: abs(np.log(hop * slowdown / rate / _HINTED_HOP_S)))[:4])
    return hops


def band_pass(samples: Floats, low: float, high: float = np.inf) -> Floats:
    """Remove sound well outside a band given in cycles per sample."""
    size = fft.next_fast_len(len(samples) + min(len(samples), 2**16), real=True)
    axis = fft.rfftfreq(size)
    gain = np.clip(axis / low * 4 - 2.4, 1e-4, 1) * np.clip(7 - 6 * axis / high, 1e-4, 1)
    return fft.irfft(fft.rfft(samples - samples.mean(), size) * gain.astype("f4"), size)[: len(samples)]


def _read(
    samples: Floats, changes: Ints, start: int, stop: int, hops: list[int], band: tuple[float, float], weights: Path
) -> list[Frames]:
    """``changes`` are where the unfiltered samples differ from the next; away from them is digital silence."""
    pyramid, parts = Pyramid(samples), []
    for first, last in pairwise(
        np.linspace(start, stop, max(1, round((stop - start) / _STRETCH)) + 1).astype(int).tolist()
    ):
        if np.ptp(np.searchsorted(changes, [first, last])) == 0:
            sample = np.arange(first, last, max(hops[0], _SILENT_HOP), dtype=float)
            parts.append(Frames(sample, np.full(len(sample), np.nan), *np.zeros((4, len(sample)))))
            continue
        frames = read_stretch(pyramid, first, last, hops, band, weights)
        keep = (frames.sample >= first) & (frames.sample < last)
        keep[np.abs(frames.sample - (first + last) / 2).argmin()] = True
        frames = Frames(*(array[keep] for array in frames))
        before, after = (np.searchsorted(changes, frames.sample + side / frames.f0) for side in (-0.6, 0.6))
        parts.append(
            frames._replace(sample=frames.sample.clip(first, last - 1), voicing=frames.voicing * (after > before))
        )
    return parts


def _contour(parts: list[Frames], offset: int, rate: float, peak: float) -> Trace:
    sample, f0, *probabilities, power = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return Trace(
        (sample + offset) / rate, f0 * rate, *(array.astype("f4") for array in (*probabilities, power * peak**2))
    )


def trace(
    read: Callable[[int, int], Floats],
    n_samples: int,
    rate: float,
    *,
    span: tuple[int, int] | None = None,
    fmin: float | None = None,
    fmax: float | None = None,
    slowdown: float | None = None,
    weights: Path = WEIGHTS,
) -> Trace:
    """Track the samples in ``span`` (all by default), which ``read(start, stop)`` supplies block by block.

    The rate only labels the result and sets the floor of 9 Hz: the same samples at ten
    times the rate give ten times the F0.
    """
    start, stop = span or (0, n_samples)
    band = (max(fmin or 0, LOWEST_HZ) / rate, min(fmax or np.inf, rate / 2) / rate)
    if band[0] >= band[1]:
        raise InputError(f"no frequencies lie between {band[0] * rate:g} and {band[1] * rate:g} Hz at {rate:g} Hz")
    hops = _hops(min(n_samples, 2 * (stop - start)), rate, band, slowdown)
    blocks = []
    edges = np.linspace(start, stop, -((start - stop) // _BLOCK) + 1).astype(int).tolist()
    for first, last in pairwise(edges):
        offset = max(0, first - _BLOCK_MARGIN) // (4 * _LARGEST_HOP) * (4 * _LARGEST_HOP)
        samples = read(offset, min(n_samples, last + _BLOCK_MARGIN))
        peak = peak_of(samples)
        samples = (samples / peak).astype("f4")
        inside = (np.flatnonzero(np.diff(samples)), first - offset, last - offset, hops, band, weights)
        contour = _contour(_read(band_pass(samples, band[0]) if fmin else samples, *inside), offset, rate, peak)
        if band[1] < 0.4 and contour.reliability < 0.6:
            # Sound above the band is usually the call's harmonics, but it can be a louder animal.
            alone = _contour(_read(band_pass(samples, *band), *inside), offset, rate, peak)
            contour = alone if alone.reliability > contour.reliability + 0.2 else contour
        blocks.append(contour)
    return Trace(*(np.concatenate(arrays) for arrays in zip(*blocks, strict=True)))


def long_enough(samples: Floats) -> Floats:
    """Pad a clip that is too short for the finest scale."""
    return np.pad(samples, (0, max(0, 32 - len(samples))))


def trace_samples(
    samples: Floats,
    rate: float,
    *,
    fmin: float | None = None,
    fmax: float | None = None,
    slowdown: float | None = None,
    weights: Path = WEIGHTS,
) -> Trace:
    """Track audio that is already in memory."""
    samples = long_enough(samples)
    return trace(
        lambda start, stop: samples[start:stop],
        len(samples),
        rate,
        fmin=fmin,
        fmax=fmax,
        slowdown=slowdown,
        weights=weights,
    )
