"""The distribution derivative method (Betser 2009; Muševič 2013) for each frame's strongest sinusoid."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from biopitch.analysis.fm.frames import CHUNK, Chirps, Framed
from biopitch.core.arrays import Floats, Ints

Complexes = NDArray[np.complex128]

_REACH = 4  # bins each side of the peak: fast chirps spread widely


def _solve(audio: Framed, chosen: Ints) -> tuple[Floats, Floats]:
    """Frequency and slope of the chirp exp(a0 + a1 t + a2 t²) that best fits each chosen frame.

    Let X, T and D be its spectra under the window, the window times t, and the window's derivative.
    Then a1 X + 2 a2 T = i w X - D in every bin, which is solved by least squares around the peak.
    """
    size, rate = audio.settings.frame, audio.settings.sample_rate
    bins = np.clip(audio.peaks.bin[chosen, None] + np.arange(-_REACH, _REACH + 1), 0, size // 2)
    frames = audio.frames[chosen]

    def spectrum(window: Floats) -> Complexes:
        return np.take_along_axis(fft.rfft(frames * window.astype("f4")), bins, axis=1).astype("c16")

    def inner(first: Complexes, second: Complexes) -> Complexes:
        return np.einsum("ij,ij->i", first.conj(), second)

    plain = spectrum(audio.hann)
    timed = spectrum(audio.hann * audio.time_s)
    derived = spectrum(np.pi * rate / size * np.sin(2 * np.pi * np.arange(size) / size))
    target = 2j * np.pi * audio.settings.bin_hz * bins * plain - derived

    plain_power, timed_power, cross = inner(plain, plain), inner(timed, timed), inner(plain, timed)
    plain_fit, timed_fit = inner(plain, target), inner(timed, target)
    with np.errstate(divide="ignore", invalid="ignore"):
        determinant = plain_power * timed_power - cross * cross.conj()
        a1 = (timed_power * plain_fit - cross * timed_fit) / determinant
        twice_a2 = (plain_power * timed_fit - cross.conj() * plain_fit) / determinant
    return a1.imag / (2 * np.pi), twice_a2.imag / (2 * np.pi)


def analyse(audio: Framed) -> Chirps:
    chunks = np.array_split(audio.selected, 1 + len(audio.selected) // CHUNK)
    frequency, slope = np.concatenate([_solve(audio, chunk) for chunk in chunks], axis=1)
    keep = np.isfinite(slope) & (frequency >= audio.settings.low_hz) & (frequency <= audio.settings.high_hz)
    return Chirps(audio.selected[keep], frequency[keep], slope[keep])
