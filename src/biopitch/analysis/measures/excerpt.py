"""The audio around a call, which parts of it are the call, and the front end's background there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from scipy import fft

from biopitch.analysis.measures.contour import Stroke
from biopitch.core.arrays import Bools, Floats
from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp.noise import Noise, noise_in
from biopitch.dsp.windows import frames_at, hann

_MOST_SAMPLES = 2**21  # of a box; bounds memory
_REACH = 0.25  # box lengths on each side, for the windows at its ends
_LEAST_REACH = 2**11  # samples
_BELOW_F0 = 0.5  # where a box has no lower limit, rumble below this share of the lowest F0 is left out

_FRAMES_PER_CALL = 24
_BINS_IN_BAND = (12, 512)  # fewer give a restless level; more are slow to show a short sound
_FEWEST_PERIODS = 4  # in a frame
_FEWEST_SAMPLES = 16

_ABOVE_BACKGROUND = 4.0  # a frame with this many times its power holds a sound
_CALL_RANGE = 10 ** (-15 / 10)  # weaker sound in the box is echo, or further away


@dataclass(frozen=True)
class Samples:
    """A stretch of a sound, held in memory."""

    values: Floats
    start: int  # in the whole sound
    rate: float

    def between(self, begin_s: float, end_s: float) -> "Samples":
        first = max(0, round(begin_s * self.rate) - self.start)
        return Samples(self.values[first : round(end_s * self.rate) - self.start], self.start + first, self.rate)

    def windowed(self, centres_s: Floats, size: int) -> Floats:
        """Frames of ``size`` samples under a Hann window, by (frame, sample). None juts out of the stretch."""
        values = self.values if size <= len(self.values) else np.pad(self.values, (0, size - len(self.values)))
        frames = frames_at(values, np.rint(centres_s * self.rate - (self.start + size / 2)).astype(int), size)
        window = hann(size)
        frames -= (frames @ window)[:, None] * np.float32(2 / size)  # a recorder's offset from zero is no sound
        frames *= window
        return frames

    def holds(self, span: tuple[int, int]) -> bool:
        return self.start <= span[0] and span[1] <= self.start + len(self.values)

    def at(self, time_s: Floats) -> Floats:
        """Interpolated between the samples."""
        position = np.clip(time_s * self.rate - self.start, 0, len(self.values) - 1.001)
        before = position.astype(int)
        return self.values[before] + (self.values[before + 1] - self.values[before]) * (position - before).astype("f4")

    def cache_for(self, sound: Sound) -> Sound:
        """The same sound, read from memory where it can be."""

        def read(start: int, stop: int) -> Floats:
            if self.holds((start, stop)):
                return self.values[start - self.start : stop - self.start]
            return sound.read(start, stop)

        return Sound(read, sound.n_samples, sound.rate)


@dataclass(frozen=True)
class Excerpt:
    """Half-overlapping frames. Powers are mean squares of the samples, within the band."""

    samples: Samples
    low_hz: float
    high_hz: float
    hop_s: float
    time_s: Floats
    power: Floats
    voiced_share: Floats  # of each frame's hop
    is_call: Bools  # voiced, or loud and within the box; at least one frame
    stands_out: bool  # if not, ``is_call`` is the whole box
    frequency_hz: Floats
    call_density: Floats  # mean power per hertz at each frequency, background included
    background: Noise
    background_power: float  # NaN amid digital silence, which is no background

    @cached_property
    def call_power(self) -> float:
        return float(self.power[self.is_call].mean())

    @property
    def loud_span_s(self) -> tuple[float, float] | None:
        """From the first frame of the call to the last."""
        first_s, last_s = self.time_s[self.is_call][[0, -1]].tolist()
        return (first_s - self.hop_s / 2, last_s + self.hop_s / 2) if self.stands_out else None

    def spread_over(self, chosen: Bools, spacing_s: float, most: int) -> Floats:
        """Evenly spread times within the chosen frames, ``spacing_s`` apart unless that gives too many."""
        centres_s = self.time_s[chosen]
        n_times = min(most, math.ceil(len(centres_s) * self.hop_s / spacing_s))
        place = (np.arange(n_times) + 0.5) * len(centres_s) / max(1, n_times)
        return centres_s[place.astype(int)] + (place % 1 - 0.5) * self.hop_s


def read_around(sound: Sound, box: Box, strokes: list[Stroke]) -> Samples:
    """The box and a little more. Of a very long box, the part around the middle of its voiced frames."""
    start, stop = sound.span(box)
    if stop - start > _MOST_SAMPLES:
        middle = (start + stop) // 2
        if strokes:
            voiced_s = np.concatenate([stroke.time_s for stroke in strokes])
            middle = round(voiced_s[len(voiced_s) // 2] * sound.rate)
        start = min(max(start, middle - _MOST_SAMPLES // 2), stop - _MOST_SAMPLES)
        stop = start + _MOST_SAMPLES
    reach = max(round(_REACH * (stop - start)), _LEAST_REACH)
    start, stop = max(0, start - reach), min(sound.n_samples, stop + reach)
    values = sound.read(start, stop) if start < stop else np.zeros(0)
    return Samples(np.asarray(values, "f4"), start, sound.rate)


def excerpt_of(
    sound: Sound, samples: Samples, box: Box, strokes: list[Stroke], others: Sequence[Box]
) -> Excerpt | None:
    """Tell the call from its background. None if the box holds no samples, no band or only digital silence."""
    rate = samples.rate
    lowest_f0_hz = 2 ** min(stroke.octaves.min() for stroke in strokes) if strokes else 0.0
    low_hz = box.low_hz if box.low_hz > 0 else _BELOW_F0 * lowest_f0_hz
    high_hz = min(box.high_hz if box.high_hz > 0 else math.inf, rate / 2)
    if low_hz >= high_hz or min(len(samples.values), box.duration_s * rate) < _FEWEST_SAMPLES:
        return None

    size = _frame_size(box, strokes, high_hz - low_hz, lowest_f0_hz, samples)
    hop_s = size / 2 / rate
    # Frames are counted from the start of the sound, so that they stay in place when a box is redrawn.
    first_s, last_s = samples.start / rate, (samples.start + len(samples.values)) / rate
    time_s = hop_s * np.arange(math.ceil(first_s / hop_s) + 1, math.floor(last_s / hop_s))
    spectra = fft.rfft(samples.windowed(time_s, size))
    bin_hz = rate / size
    density = np.abs(spectra) ** 2 * np.float32(2 / (rate * 0.375 * size))  # Hann's mean square
    frequency_hz = bin_hz * np.arange(density.shape[1])
    in_band_hz = np.minimum(frequency_hz + bin_hz / 2, high_hz) - np.maximum(frequency_hz - bin_hz / 2, low_hz)
    power = (density @ in_band_hz.clip(min=0).astype("f4")).astype(float)

    def overlap(span: Box) -> Bools:
        return (time_s > span.begin_s - hop_s / 2) & (time_s < span.end_s + hop_s / 2)

    in_box = overlap(box) & (power > 0)
    if not in_box.any():
        return None
    is_shared = np.zeros(len(time_s), bool)
    for other in others:
        is_apart = other.low_hz >= high_hz or other.high_hz <= low_hz
        if other.end_s > first_s and other.begin_s < last_s and other != box and not is_apart:
            is_shared |= overlap(other)

    background = noise_in(sound, replace(box, low_hz=low_hz, high_hz=high_hz))
    background_power = background.steady_power(low_hz, high_hz)
    voiced_share = _voiced_share(time_s, hop_s, strokes)
    is_voiced = voiced_share >= 0.5
    loudest = float(power[is_voiced if is_voiced.any() else in_box].max())
    is_loud = power > max(_CALL_RANGE * loudest, _ABOVE_BACKGROUND * background_power)
    is_call = is_voiced | (in_box & is_loud & ~(is_shared & is_voiced.any()))
    stands_out = bool(is_call.any())
    is_call = is_call if stands_out else in_box
    in_pauses = power[~is_call & ~is_shared]
    background_power = min(background_power, _most_background(in_pauses, (high_hz - low_hz) * hop_s))
    is_in_silence = not is_call.all() and np.mean(power[~is_call] == 0) > 0.5
    return Excerpt(
        samples=samples,
        low_hz=low_hz,
        high_hz=high_hz,
        hop_s=hop_s,
        time_s=time_s,
        power=power,
        voiced_share=voiced_share,
        is_call=is_call,
        stands_out=stands_out,
        frequency_hz=frequency_hz,
        call_density=density[is_call].mean(axis=0),
        background=background,
        background_power=math.nan if is_in_silence else background_power,
    )


def _most_background(in_pauses: Floats, values_per_frame: float) -> float:
    """The most that the background can be, given the power of the frames beside the call.

    The front end overrates it where the band is seldom quiet, since it does not know where the calls are.
    """
    if not in_pauses.any():
        return math.inf
    standard_error = 1.25 / math.sqrt(values_per_frame * len(in_pauses))  # of the median, as a share of it
    return float(np.sort(in_pauses)[len(in_pauses) // 2]) * (1 + 2 * standard_error)


def _frame_size(box: Box, strokes: list[Stroke], band_hz: float, lowest_f0_hz: float, samples: Samples) -> int:
    """An even number of samples that is quick to transform."""
    call_s = sum(stroke.duration_s for stroke in strokes) if strokes else box.duration_s
    fewest_bins, most_bins = _BINS_IN_BAND
    frame_s = max(min(call_s / _FRAMES_PER_CALL, most_bins / band_hz), fewest_bins / band_hz)
    if strokes:
        frame_s = max(frame_s, _FEWEST_PERIODS / lowest_f0_hz)
    longest = min(box.duration_s * samples.rate, len(samples.values)) / 4
    size = max(min(frame_s * samples.rate, longest), _FEWEST_SAMPLES / 2)
    return 2 * fft.prev_fast_len(int(size / 2), real=True)


def _voiced_share(time_s: Floats, hop_s: float, strokes: list[Stroke]) -> Floats:
    if not strokes:
        return np.zeros(len(time_s))
    edges_s = [edge_s for stroke in strokes for edge_s in (stroke.begin_s, stroke.end_s)]
    voiced_before_s = list(accumulate(added_s for stroke in strokes for added_s in (0, stroke.duration_s)))
    at_begin_s = np.interp(time_s - hop_s / 2, edges_s, voiced_before_s)
    at_end_s = np.interp(time_s + hop_s / 2, edges_s, voiced_before_s)
    return (at_end_s - at_begin_s) / hop_s
