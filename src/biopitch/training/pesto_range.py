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


def call_band(excerpts: Iterable[Excerpt], window_s: float) -> tuple[float, float]:
    """The slowed frequencies between which most calls have their strongest sound above the background."""
    size = max(64, round(2 * window_s * RATE))
    peaks = []
    for excerpt in excerpts:
        frames = sliding_window_view(np.pad(excerpt.samples, size), size)[excerpt.centres + size // 2]
        power = np.abs(fft.rfft(frames * np.hanning(size).astype("f4")))[:, 3:] ** 2
        excess = power - 10 * np.quantile(power, 0.2, axis=0)
        loudest = np.argsort(-excess.max(1))[: max(1, len(excess) // 5)]
        peaks.append(np.quantile(excess[loudest].argmax(1) + 3, [0.2, 0.8]) * RATE / size)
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


def calibrate(
    encoder: Resnet1d, transform: ConstantQ, band: tuple[float, float], background: Floats, rng: np.random.Generator
) -> tuple[float, float]:
    """The output's offset from MIDI pitch in semitones, and the share of tones that one offset fits.

    The tones span the taxon's band and sound over its own ``background`` frames, so that
    they resemble what the network has seen. A low share means that it follows no pitch.
    """
    lowest, highest = transform.bin_hz[[2 * MAX_SHIFT, -2 * MAX_SHIFT]]
    f0_hz = np.geomspace(max(band[0] / 1.4, lowest), min(band[1] * 1.2, highest), _CALIBRATION_TONES)
    time, orders = np.arange(transform.width) / RATE, np.arange(1, 6)[:, None]
    tones = []
    for f0 in f0_hz:
        gains = np.where(orders == 1, 1, rng.uniform(0, 1, orders.shape) * rng.uniform(0, 1)) * (orders * f0 < RATE / 2)
        tone = rng.uniform(0.1, 0.5) * (gains * np.sin(2 * np.pi * orders * f0 * time)).sum(0)
        tones.append(transform(tone.astype("f4"), np.array([transform.width // 2]))[0])
    noise = background[rng.integers(len(background), size=len(tones))]
    outputs = network.activations(encoder, 10 * np.log10(10 ** (np.array(tones) / 10) + 10 ** (noise / 10)))
    heard_bins, _ = around_peak(outputs, outputs.argmax(1), network.AVERAGED_BINS)
    midi_notes = 69 + 12 * np.log2(f0_hz / 440)
    offsets = heard_bins / BINS_PER_SEMITONE - midi_notes
    agree = np.abs(offsets[:, None] - offsets) < 0.5
    fitting = agree[agree.sum(1).argmax()]
    return float(np.median(offsets[fitting])), float(fitting.mean())
