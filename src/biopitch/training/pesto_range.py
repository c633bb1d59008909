"""Fit PESTO's input to a taxon, and its output to hertz, from the audio alone."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pesto.model import Resnet1d
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.trackers import pesto_network as network
from biopitch.trackers.pesto_format import TransformParams
from biopitch.trackers.pesto_network import BINS_PER_OCTAVE, BINS_PER_SEMITONE, MAX_SHIFT, RATE, ConstantQ, Q
from biopitch.trackers.salience import around_peak
from biopitch.training.stream import Excerpt

N_BINS = 251  # pesto's own confidence network takes no other number
_CALIBRATION_TONES = 96
_FIT_SEMITONES = 0.5  # 50 cents, as in pitch accuracy
_LOWEST_BIN = 3  # those below hold the recording's offset, and less than three periods


def call_band(excerpts: Iterable[Excerpt], window_s: float) -> tuple[float, float]:
    """The slowed frequencies between which most calls have their strongest sound above the background."""
    size = max(64, round(2 * window_s * RATE))
    peaks = []
    for excerpt in excerpts:
        frames = sliding_window_view(np.pad(excerpt.samples, size), size)[excerpt.centres + size // 2]
        power = np.abs(fft.rfft(frames * np.hanning(size).astype("f4")))[:, _LOWEST_BIN:] ** 2
        background = np.quantile(power, 0.2, axis=0)
        excess = power - 10 * background  # so that its own swings of up to 10 dB do not count
        loudest_fifth = np.argsort(-excess.max(1))[: max(1, len(excess) // 5)]
        peak_bins = excess[loudest_fifth].argmax(1) + _LOWEST_BIN
        peaks.append(np.quantile(peak_bins, [0.2, 0.8]) * RATE / size)
    low, high = np.median(peaks, axis=0)
    return float(low), float(high)


def transform_for(band: tuple[float, float], window_s: float, nyquist_hz: float) -> TransformParams:
    """``hcqt_params`` whose six octaves surround the band, with kernels short enough for the taxon's window."""
    span = 2 ** ((N_BINS - 1) / BINS_PER_OCTAVE)
    centre = np.sqrt(band[0] * band[1])
    # Bins above Nyquist are empty, so there are no more of them than the crop removes.
    top = min(0.49 * RATE, centre * np.sqrt(span), 0.9 * nyquist_hz * 2 ** (MAX_SHIFT / BINS_PER_OCTAVE))
    # A kernel lasts Q / (f + Q * gamma) seconds.
    gamma = max(0.0, 1 / (2 * window_s) - centre / Q, 1 / (16 * window_s))
    return TransformParams(
        harmonics=[1],
        fmin=float(top / span),
        fmax=None,
        bins_per_semitone=BINS_PER_SEMITONE,
        n_bins=N_BINS,
        center_bins=True,
        gamma=float(gamma),
    )


def _tone_frame(f0_hz: float, transform: ConstantQ, rng: np.random.Generator) -> Floats:
    """The constant-Q frame of a tone with five partials, whose overtones and level are random."""
    time_s = np.arange(transform.width) / RATE
    partials = np.arange(1, 6)[:, None]
    overtone_gains = rng.uniform(0, 1, partials.shape) * rng.uniform(0, 1)
    gains = np.where(partials == 1, 1, overtone_gains) * (partials * f0_hz < RATE / 2)
    tone = rng.uniform(0.1, 0.5) * (gains * np.sin(2 * np.pi * partials * f0_hz * time_s)).sum(0)
    return transform(tone.astype("f4"), np.array([transform.width // 2]))[0]


def calibrate(
    encoder: Resnet1d, transform: ConstantQ, band: tuple[float, float], background: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """The output's offset from MIDI pitch in semitones, and the share of tones that one offset fits.

    The tones span the taxon's band and sound over its own ``background`` frames, so that
    they resemble what the network has seen. A low share means that it follows no pitch.
    """
    lowest, highest = transform.bin_hz[[2 * MAX_SHIFT, -2 * MAX_SHIFT]]
    f0_hz = np.geomspace(max(band[0] / 1.4, lowest), min(band[1] * 1.2, highest), _CALIBRATION_TONES)
    tones_db = np.array([_tone_frame(f0, transform, rng) for f0 in f0_hz])
    noise_db = background[rng.integers(len(background), size=len(tones_db))]
    mixed_db = 10 * np.log10(10 ** (tones_db / 10) + 10 ** (noise_db / 10))

    outputs = network.activations(encoder, mixed_db)
    heard_bins, _ = around_peak(outputs, outputs.argmax(1), network.AVERAGED_BINS)
    midi_notes = 69 + 12 * np.log2(f0_hz / 440)
    offsets = heard_bins / BINS_PER_SEMITONE - midi_notes
    agree = np.abs(offsets[:, None] - offsets) < _FIT_SEMITONES
    fitting = agree[agree.sum(1).argmax()]
    return float(np.median(offsets[fitting])), float(fitting.mean())
