"""One stretch of audio at every time scale, and the moments at which to compare the scales."""

from functools import cache
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.dsp.resample import resample
from biopitch.trackers.compute import onnx_session
from biopitch.trackers.pitchnet.decode import decode, prefer_octave_above
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE, LOWEST, MAX_HOP, Scene, bin_frequencies

WEIGHTS = FilePath(__file__).with_name("weights.onnx")
_CHUNK, _OVERLAP = 384, 24  # frames per run of the network, and extra ones on each side
_CONTEXT_HOPS = 96
_SEARCH_WINDOW = 256


@cache
def session(weights: FilePath) -> Any:
    return onnx_session(weights)


class Frames(NamedTuple):
    """The network's reading at one scale, in samples and cycles per sample. See ``decode.Path``."""

    sample: Floats
    f0: Floats
    voicing: Floats
    certainty: Floats
    octave_doubt: Floats
    power: Floats


class Landmark(NamedTuple):
    sample: int
    frequency: float  # of some partial, in cycles per sample; NaN if unknown


class Pyramid:
    """Audio and its successive halvings."""

    def __init__(self, samples: Floats) -> None:
        self._levels = [samples]

    def __len__(self) -> int:
        return len(self._levels[0])

    def level(self, factor: int) -> Floats:
        while 2 ** (len(self._levels) - 1) < factor:
            self._levels.append(resample(self._levels[-1], 2, 1))
        return self._levels[factor.bit_length() - 1]

    def _prominence(self, factor: int, start: int, stop: int, band: tuple[float, float]) -> Floats:
        """Rows of score, sample and frequency: per moment, the most prominent peak in one level's upper octave."""
        size, top = _SEARCH_WINDOW, _SEARCH_WINDOW // (2 if factor == 1 else 4)
        bins = np.arange(size // 8, top)
        bins = bins[(bins > 0.9 * band[0] * size * factor) & (bins < 2 * band[1] * size * factor)]
        first = max(0, start // factor - 8 * size)
        frames = sliding_window_view(self.level(factor)[first : stop // factor + 8 * size], size)[:: size // 4]
        place = (first + size // 2 + np.arange(len(frames)) * size // 4) * factor
        inside = (place >= start) & (place < stop)
        if not len(bins) or not inside.any():
            return np.empty((3, 0))
        power = np.abs(fft.rfft(frames * np.hanning(size).astype("f4")))[:, size // 16 : top] ** 2 + 1e-20
        usual = np.median(power[:: 1 + len(power) // 48], axis=0)
        # A call that fills the clip is as usual as hum, so the level of its neighbours counts too.
        usual = np.minimum(usual, 30 * np.median(usual)) + 1e-6 * power.max()
        ratio = power / usual
        # A click lifts every bin at once, a call only a few.
        ratio = ratio[:, bins - size // 16] / np.maximum(1, np.median(ratio[:, ::3], axis=1))[:, None]
        score = np.log1p(ratio.max(1)) + 0.15 * np.log(power[:, bins - size // 16].max(1))
        score = np.convolve(np.pad(score, 3, mode="edge"), np.ones(7) / 7, mode="valid")
        return np.array([score, place, bins[ratio.argmax(1)] / size / factor])[:, inside]

    def landmarks(self, start: int, stop: int, band: tuple[float, float], count: int) -> list[Landmark]:
        """Where something tonal stands out, spread over time and over octaves."""
        factors = [2**level for level in range((len(self) // _SEARCH_WINDOW).bit_length()) if 2**level * band[0] < 0.5]
        score, sample, frequency = np.hstack(
            [np.empty((3, 0)), *(self._prominence(f, start, stop, band) for f in factors)]
        )
        found: list[Landmark] = []
        while len(found) < count and np.isfinite(score).any():
            best = score.argmax()
            found.append(Landmark(int(sample[best]), frequency[best]))
            alike = np.abs(np.log2(frequency / frequency[best])) < 1.5
            score[alike & (np.abs(sample - sample[best]) < (stop - start) / 12)] = -np.inf
            score[alike] -= 2.5
        return found or [Landmark((start + stop) // 2, np.nan)]


class Scale:
    """Samples ``start`` to ``stop`` of a pyramid, seen with one hop."""

    def __init__(self, pyramid: Pyramid, start: int, stop: int, hop: int, band: tuple[float, float], weights: FilePath):
        self.hop, self._span, self._weights = hop, (start, stop), weights
        factor = max(1, hop // MAX_HOP)
        self._origin = max(0, (start // (4 * hop) * 4 - _CONTEXT_HOPS) * hop)
        audio = pyramid.level(factor)[self._origin // factor : (stop + _CONTEXT_HOPS * hop) // factor]
        self._scene = Scene(audio, hop // factor)
        centres = bin_frequencies(hop // factor) / hop
        slack = 2 ** (1 / BINS_PER_OCTAVE)
        self._ruled_out = np.where((centres * slack >= band[0]) & (centres / slack <= band[1]), 0, -np.inf).astype("f4")

    def _logits(self, frames: np.ndarray) -> tuple[Floats, Floats]:
        features = self._scene.features(frames)
        (logits,) = session(self._weights).run(None, {"features": features[None]})
        return logits[0] + self._ruled_out, features[:3]

    def _read(self, frames: np.ndarray, logits: Floats, features: Floats, *, smooth: bool) -> Frames:
        logits = prefer_octave_above(logits, self._scene.is_subharmonic(features, logits.argmax(1)))
        position, *probabilities = decode(logits, smooth=smooth)
        power = self._scene.partial_power(features, np.rint(position).astype(int))
        f0 = LOWEST * 2 ** (position / BINS_PER_OCTAVE) / self.hop
        return Frames(self._origin + frames * float(self.hop), f0, *probabilities, power)  # type: ignore[call-arg]

    def probe(self, sample: int) -> Frames:
        """A few frames at one moment, at a fraction of the cost of them all."""
        frames = round((sample - self._origin) / self.hop) + np.arange(-10, 10)
        logits, features = self._logits(frames)
        return self._read(frames[7:14], logits[7:14], features[:, 7:14], smooth=False)

    def read(self, start: int | None = None, stop: int | None = None) -> Frames:
        """Every frame of the span, or of a part of it."""
        start, stop = (self._span[0] if start is None else start), (self._span[1] if stop is None else stop)
        first, last = (start - self._origin) // self.hop, -((self._origin - stop) // self.hop)
        wanted = np.arange(max(-4, first // 4 * 4 - 16), min(last + 16, self._scene.n_frames + 4) // 4 * 4)
        logits, features = [], []
        for at in range(0, len(wanted), _CHUNK):
            lead = min(at, _OVERLAP)
            found, shown = self._logits(wanted[at - lead : at + _CHUNK + _OVERLAP])
            logits.append(found[lead : lead + _CHUNK])
            features.append(shown[:, lead : lead + _CHUNK].copy())
        frames = self._read(wanted, np.concatenate(logits), np.concatenate(features, axis=1), smooth=True)
        keep = (wanted >= first) & (wanted <= last)
        return Frames(*(array[keep] for array in frames))
