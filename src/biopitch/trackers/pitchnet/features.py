"""The network's input: whitened spectra at five window lengths on a log-frequency axis.

Hops lie half an octave apart and bins a 24th, both counted from 1 ms and 1 kHz. So any two hops share their bins, and
a call meets the same frames and bins whatever recorded it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from biopitch.core.arrays import Floats, Ints
from biopitch.core.sound import Sound
from biopitch.dsp.noise import Noise
from biopitch.dsp.resample import read_resampled
from biopitch.dsp.smoothing import over_echo
from biopitch.dsp.windows import frames_at, hann

BINS_PER_OCTAVE = 24
LOWEST_CYCLES = 0.25  # per hop: the longest window then holds eight periods
MOST_CYCLES = 32  # per hop; the network was shown no more
N_CHANNELS = 16
GRID = 4  # the network halves both axes twice, so frames and bins come in multiples of this

# Window lengths in hops, and how many frames share one spectrum: a long window changes slowly.
_WINDOW_STRIDES = {2: 1, 4: 1, 8: 1, 16: 2, 32: 4}
_LONGEST_WINDOW = max(_WINDOW_STRIDES)
_LEVEL_WINDOW = 4  # the window from which a voice's level is read
_FEWEST_SAMPLES = 12  # per hop, after the audio is decimated to what the bins need
_LARGEST_DECIMATION = 16  # within one transform; a resampler does any more, in bounded memory
_DYNAMIC_RANGE = 1e-5  # in power; whitening never lifts what lies further below the peak
_ECHO_DECAY = 0.008  # per hop, in the units of the log spectra: 0.1 dB, slower than most echoes


def hz_at(position: Floats | Ints) -> Floats:
    """Positions count bins from 1 kHz."""
    return 1000 * 2 ** (position / BINS_PER_OCTAVE)


def position_of(hz: float) -> float:
    return BINS_PER_OCTAVE * math.log2(hz / 1000)


def nearest_hop_s(wanted_s: float) -> float:
    return 2 ** (round(2 * math.log2(1000 * wanted_s)) / 2) / 1000


def bins_in_view(hop_s: float, rate: float) -> range:
    """All those that the network can be shown."""
    low, high = position_of(LOWEST_CYCLES / hop_s), position_of(min(MOST_CYCLES / hop_s, rate / 2))
    return range(GRID * round(low / GRID), GRID * math.ceil(high / GRID - 1e-6))


class _Transform(NamedTuple):
    window: Floats  # of unit energy
    n_fft: int
    pooling: Floats  # (FFT bin, bin in view): triangular filters
    combs: Floats  # likewise: cosines that peak at each bin's harmonics


@lru_cache(maxsize=320)
def _transform(hop_s: float, rate: float, window_hops: int) -> _Transform:
    size = max(4, round(window_hops * hop_s * rate))
    window = hann(size)
    n_fft = fft.next_fast_len(size if window_hops == _LONGEST_WINDOW else 2 * size, real=True)
    linear = fft.rfftfreq(n_fft, 1 / rate).astype("f4")[:, None]
    centres = hz_at(np.array(bins_in_view(hop_s, rate))).astype("f4")
    width = np.maximum(linear[1], centres * np.float32(2 ** (1 / BINS_PER_OCTAVE) - 1))
    pooling = np.maximum(0, 1 - np.abs(linear - centres) / width)
    is_resolved = centres * window_hops * hop_s > 1.5  # a shorter window cannot part the harmonics
    combs = np.cos(np.float32(2 * np.pi) * linear / centres) * is_resolved
    return _Transform(window / np.linalg.norm(window), n_fft, pooling, combs)


class _Whitened(NamedTuple):
    """Audio divided by its noise floor, so that noise has a variance of 1."""

    samples: Floats
    rate: float
    begin_s: float


def _whiten(sound: Sound, noise: Noise, hop_s: float, frames: range, top_hz: float) -> _Whitened:
    """All that the frames' windows reach, at the lowest rate that holds ``top_hz``. The sound's ends are faded."""
    decimation = 2 ** max(0, math.floor(math.log2(sound.rate / max(2 * top_hz, _FEWEST_SAMPLES / hop_s)) + 1e-9))
    step = max(1, decimation // _LARGEST_DECIMATION)
    rate, reach = sound.rate / step, _LONGEST_WINDOW // 2 + GRID
    start, stop = (round(frame * hop_s * rate) for frame in (frames.start - reach, frames.stop + reach))
    first = max(0, start)
    recorded = read_resampled(sound, first * step, max(first * step, min(stop * step, sound.n_samples)), rate)

    n_kept = fft.next_fast_len((stop - start) * step // decimation + 2, real=True)
    padded = np.zeros(n_kept * decimation // step, "f4")
    if len(recorded):
        samples = padded[first - start :][: len(recorded)]
        samples += recorded[: len(samples)] - recorded.mean()
        # Without a fade, whitening would turn the cut ends of loud rumble into clicks.
        n_faded = min(round(2 * hop_s * rate), len(samples) // 4)
        if n_faded:
            window = hann(2 * n_faded)
            samples[:n_faded] *= window[:n_faded]
            samples[-n_faded:] *= window[n_faded:]

    new_rate = sound.rate / decimation
    hz = np.arange(n_kept // 2 + 1) * (new_rate / n_kept)
    gain = np.interp(hz, noise.hz, (noise.floor * new_rate / 2) ** -0.5 * (step / decimation)).astype("f4")
    n_low = math.ceil(LOWEST_CYCLES / hop_s / hz[1])
    gain[:n_low] *= np.maximum(2 * hz[:n_low] * hop_s / LOWEST_CYCLES - 1, 0)  # what lies below every bin fades out
    white = fft.irfft(fft.rfft(padded)[: len(hz)] * gain, n_kept)
    return _Whitened(white, new_rate, start / rate)


def _magnitudes(audio: _Whitened, transform: _Transform, centres: Floats) -> Floats:
    """By (frame, FFT bin). ``centres`` count the audio's samples."""
    size = len(transform.window)
    frames = frames_at(audio.samples, np.rint(centres - (size - 1) / 2).astype(int), size)
    frames *= transform.window
    magnitude = np.abs(fft.rfft(frames, transform.n_fft))
    magnitude += np.float32(1e-3)
    return magnitude


class Features(NamedTuple):
    channels: Floats  # (channel, frame, bin), for the network
    power: Floats  # (frame, bin): what stands above the steady background, as a sinusoid's mean square
    noise: Floats  # by bin: that background, in the same units


def features_of(sound: Sound, noise: Noise, peak: float, hop_s: float, frames: range, bins: range) -> Features:
    """Frame ``i`` is centred on ``i`` hops. ``peak`` is the most power per hertz in the stretch that is being read.

    The constants here only bring each channel to a range of about -1 to 3.
    """
    noise = noise._replace(floor=noise.floor + _DYNAMIC_RANGE * peak)
    hz = hz_at(np.arange(bins.start, bins.stop))
    audio = _whiten(sound, noise, hop_s, frames, hz[-1] * 2 ** (1 / BINS_PER_OCTAVE))
    first_column = bins.start - bins_in_view(hop_s, audio.rate).start
    columns = slice(first_column, first_column + len(bins))
    channels = np.empty((N_CHANNELS, len(frames), len(bins)), "f4")
    levels, shares, periodicities = channels[:5], channels[5:8], channels[8:12]
    centres = (np.arange(frames.start, frames.stop) * hop_s - audio.begin_s) * audio.rate
    low, high = float(hz[0]) / audio.rate, float(hz[-1]) / audio.rate

    for number, (window_hops, stride) in enumerate(_WINDOW_STRIDES.items()):
        transform = _transform(hop_s, audio.rate, window_hops)
        magnitude = _magnitudes(audio, transform, centres[::stride] + (stride - 1) / 2 * hop_s * audio.rate)
        # Pooling fourth powers keeps a thin whistle visible in a wide bin.
        reach = slice(max(0, int(0.97 * low * transform.n_fft) - 1), int(1.03 * high * transform.n_fft) + 2)
        power = np.sqrt(np.square(np.square(magnitude[:, reach])) @ transform.pooling[reach, columns])
        pooled = np.sqrt(power)
        levels[number].reshape(-1, stride, len(bins))[:] = (0.7 * np.log(pooled + 1) - 0.9)[:, None]
        if window_hops == _LEVEL_WINDOW:
            over_floor, level = power, levels[number]
        if stride == 1:
            np.multiply(pooled, 2 / (pooled.max(1, keepdims=True) + 3), out=shares[number])
        if window_hops < _LONGEST_WINDOW:
            periodicity = magnitude @ transform.combs[:, columns]
            periodicity *= 4 / (np.einsum("fb->f", magnitude)[:, None] + 3)
            periodicities[number].reshape(-1, stride, len(bins))[:] = periodicity[:, None]

    channels[12] = -over_echo(level, _ECHO_DECAY)
    floor = noise.at(hz, noise.floor)
    steady = np.maximum(noise.at(hz, noise.steady), floor)
    channels[13] = np.log1p(steady / floor) / 4
    channels[14] = np.log10(floor / max(peak, floor.max())) / 3 + 1
    channels[15] = np.log2(hz * hop_s) / 3 - 0.5

    bandwidth_hz = 1.5 / (_LEVEL_WINDOW * hop_s)  # of a Hann window
    background = bandwidth_hz * np.maximum(steady, floor * noise.hum_near(hz, bandwidth_hz))
    return Features(channels, np.maximum(over_floor * (floor * bandwidth_hz) - 2 * background, 0), background)
