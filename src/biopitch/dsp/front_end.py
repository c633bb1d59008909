"""The front end: a sound's spectra and background, computed once and shared by the finder, tracker and measures.

Both are made a block at a time, when first asked for. Every value is in proportion to the recorder's gain squared, so
no ratio of two of them depends on it.
"""

import math
from dataclasses import replace
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from biopitch.core.arrays import Floats, round_up
from biopitch.core.box import Band
from biopitch.core.sound import Sound
from biopitch.dsp import background, scales
from biopitch.dsp.background import Background
from biopitch.dsp.scales import STRIDES, Scale, Spectra

NOISE_PEAK = 5  # times the background: about the highest that noise reaches in a bin

_NEAR_OCTAVES = 0.6  # short of the next harmonic
_BLOCK_FRAMES = 2048
_KEPT_BLOCKS = 20  # of spectra, 2 MB each: what the finder reads at once, and the background on both sides of it
_TONE_SHARE = 0.5  # of its power, that a tone holds in one line and a band of noise does not
_KEPT_MOMENTS = 256  # of the background
_TILE_FRAMES = 32  # averaged into one tile, so that a quantile of noise lies close to its mean
_FEWEST_TILES = 16  # a short sound gets shorter tiles
_MOMENTS_PER_SIDE = 12  # the background is estimated this often within ``Scale.background_s``
_SHORTEST_SIDE = 1 / 4  # of its usual length, at an end of the sound
_FEWEST_WINDOWS = 8  # in a sound, for a window's spectra to tell a steady tone from a call
_FEWEST_CYCLES = 6  # in a window, for it to place a frequency
_TINY = np.float32(1e-37)  # so that a bin above the Nyquist frequency has a logarithm

Key = TypeVar("Key")
Value = TypeVar("Value")


class Foreground(NamedTuple):
    """What sounds in a stretch of time, in power per hertz."""

    excess: Floats  # by (spectrum, bin): the power less the steady background, and so often negative
    steady: Floats  # by bin


class Analysis:
    """One sound at one scale."""

    def __init__(self, sound: Sound, scale: Scale) -> None:
        self.scale = scale
        self.n_frames = scale.n_frames(sound)
        self.rate = sound.rate
        self._sound = sound
        self._tile_frames = min(_TILE_FRAMES, 2 ** int(math.log2(max(1, self.n_frames // _FEWEST_TILES))))
        self._n_tiles = max(1, self.n_frames // self._tile_frames)
        self._moment_tiles = round(scale.background_s / scale.hop_s / self._tile_frames / _MOMENTS_PER_SIDE)
        self._degrees = np.array(
            [scales.degrees_of_freedom(scale, sound, stride) * max(1, self._tile_frames / stride) for stride in STRIDES]
        )
        self._blocks: dict[int, tuple[list[Spectra], Floats]] = {}
        self._sides: dict[tuple[int, int], Background] = {}
        self._moments: dict[int, Background] = {}
        self._lone_tones: dict[int, Band | None] = {}

    def spectra(self, frames: range, window: int) -> Spectra:
        """Under the window with this index in ``STRIDES``: the spectra that cover some frames of the sound."""
        stride = STRIDES[window]
        parts = []
        for number in range(frames.start // _BLOCK_FRAMES, (frames.stop - 1) // _BLOCK_FRAMES + 1):
            start, stop = (frame - number * _BLOCK_FRAMES for frame in (frames.start, frames.stop))
            rows = slice(max(0, start) // stride, math.ceil(stop / stride))
            parts.append([array[rows] for array in self._block(number)[0][window]])
        return Spectra(*parts[0]) if len(parts) == 1 else Spectra(*map(np.concatenate, zip(*parts, strict=True)))

    def frames(self, begin_s: float, end_s: float) -> range:
        """At least one."""
        first = min(max(0, math.floor(begin_s / self.scale.hop_s)), self.n_frames - 1)
        return range(first, min(max(first + 1, math.ceil(end_s / self.scale.hop_s)), self.n_frames))

    @property
    def longest_window(self) -> int:
        """The index of the longest window that the sound is long enough for."""
        return max(0, sum(2 * stride * _FEWEST_WINDOWS <= self.n_frames for stride in STRIDES) - 1)

    def window_for(self, hz: float) -> int:
        """The index of the shortest window that suits a frequency."""
        return sum(2 * stride * self.scale.hop_s * hz < _FEWEST_CYCLES for stride in STRIDES[:-1])

    def foreground(self, frames: range, window: int) -> Foreground:
        steady = self.background_at((frames.start + frames.stop) / 2).steady[window]
        return Foreground(self.spectra(frames, window).mean - steady, steady)

    def share_in_line(self, frames: range, window: int, centre_hz: float) -> float:
        """Of the power near a frequency, the share in each spectrum's strongest line: about 1 for a level tone."""
        near = np.abs(np.log2(self.scale.hz / centre_hz)) < _NEAR_OCTAVES
        floor = self.background_at((frames.start + frames.stop) / 2).floor[window, near]
        mean, peak = (array[:, near] for array in self.spectra(frames, window))
        in_line = np.maximum(peak - NOISE_PEAK * floor, 0).max(1, initial=0) * self.scale.line_hz(window)
        in_all = np.maximum((mean - floor) @ self.scale.width_hz[near], in_line) + _TINY
        weights = in_line**0.25  # so that the soft parts of a call count too
        return float(weights @ (in_line / in_all) / weights.sum()) if weights.any() else 1.0

    def background_at(self, frame: float) -> Background:
        """By (window, bin), at the nearest moment for which it is estimated."""
        return self._at_moment(self._nearest_moment(frame))

    def background_along(self, frames: Floats) -> Background:
        """By (frame, window, bin), for rising frames; interpolated between the moments."""
        position = frames / self._tile_frames / self._moment_tiles
        first = math.floor(position[0])
        estimates = [self._at_moment(moment) for moment in range(first, math.floor(position[-1]) + 2)]
        moments = np.log(np.array(estimates) + _TINY)
        before = position.astype(int) - first
        share = (position % 1).astype("f4")[:, None, None, None]
        return Background(*np.exp(moments[before] + share * (moments[before + 1] - moments[before])).swapaxes(0, 1))

    def noise_at(self, frame: float, window: int, *, hum_may_be_call: bool = True) -> tuple[Floats, Floats]:
        """The floor and the steady background under one window. A lone tone is part of neither."""
        found = Background(*(array[window] for array in self.background_at(frame)))
        if hum_may_be_call and self.lone_tone_at(frame):
            return (background.beside_a_tone(found),) * 2
        return found.floor, found.steady

    def lone_tone_at(self, frame: float) -> Band | None:
        """The band of a tone that never stops, if it is the very sound that was recorded there and so is no hum."""
        moment = self._nearest_moment(frame)
        if moment not in self._lone_tones:
            window = self.longest_window
            band = background.lone_peak(Background(*(array[window] for array in self._at_moment(moment))), self.scale)
            middle_s = moment * self._moment_tiles * self._tile_frames * self.scale.hop_s
            around = self.frames(middle_s - self.scale.window_s(-1) * 2, middle_s + self.scale.window_s(-1) * 2)
            strongest_hz = self.scale.hz[self._at_moment(moment).steady[window].argmax()]
            is_tone = band is not None and self.share_in_line(around, window, strongest_hz) > _TONE_SHARE
            return _keep(self._lone_tones, moment, band if is_tone else None, _KEPT_MOMENTS)
        return self._lone_tones.get(moment)

    def _nearest_moment(self, frame: float) -> int:
        return round(frame / self._tile_frames / self._moment_tiles)

    def _at_moment(self, moment: int) -> Background:
        if (found := self._moments.get(moment)) is None:
            tile = min(moment * self._moment_tiles, self._n_tiles)
            side = _MOMENTS_PER_SIDE * self._moment_tiles
            shortest = min(round(_SHORTEST_SIDE * side), self._n_tiles)
            before = self._side(max(0, tile - side), max(tile, shortest))
            after = self._side(min(tile, self._n_tiles - shortest), min(tile + side, self._n_tiles))
            found = _keep(self._moments, moment, background.between(before, after), _KEPT_MOMENTS)
        return found

    def _side(self, start: int, stop: int) -> Background:
        """Of the tiles between two indexes."""
        if (found := self._sides.get((start, stop))) is None:
            per_block = _BLOCK_FRAMES // self._tile_frames
            numbers = range(start // per_block, (stop - 1) // per_block + 1)
            tiles = np.concatenate([self._block(number)[1] for number in numbers])[start % per_block :][: stop - start]
            found = _keep(self._sides, (start, stop), background.one_side(tiles, self._degrees), _KEPT_MOMENTS)
        return found

    def _block(self, number: int) -> tuple[list[Spectra], Floats]:
        """A block's spectra, and its tiles by (tile, window, bin)."""
        if (found := self._blocks.get(number)) is None:
            start = number * _BLOCK_FRAMES
            count = min(_BLOCK_FRAMES, round_up(self.n_frames - start, _TILE_FRAMES))
            spectra = scales.spectra(self._sound, self.scale, range(start, start + count))
            tiles = [self._tiles(under.mean, stride) for under, stride in zip(spectra, STRIDES, strict=True)]
            found = _keep(self._blocks, number, (spectra, np.stack(tiles, axis=1)), _KEPT_BLOCKS)
        return found

    def _tiles(self, power: Floats, stride: int) -> Floats:
        if stride >= self._tile_frames:
            return np.repeat(power, stride // self._tile_frames, axis=0)
        return power.reshape(-1, self._tile_frames // stride, power.shape[1]).mean(axis=1)


def _keep(cache: dict[Key, Value], key: Key, value: Value, most: int) -> Value:
    """Store a value, and forget the oldest."""
    cache[key] = value
    for old in list(cache)[:-most] if len(cache) > most else ():
        cache.pop(old, None)
    return value


_analyses: WeakKeyDictionary[Sound, dict[Scale, Analysis]] = WeakKeyDictionary()


def analyse(sound: Sound, scale: Scale) -> Analysis:
    """The same object for as long as the sound exists, so that nothing is computed twice."""
    known = _analyses.setdefault(sound, {})
    if scale not in known:
        known[scale] = Analysis(replace(sound), scale)  # a copy, or the analysis would keep its own key alive
    return known[scale]
