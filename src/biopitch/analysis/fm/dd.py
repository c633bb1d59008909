"""The distribution derivative method (Betser 2009; Muševič 2013) for each frame's strongest sinusoid."""

import numpy as np
from scipy import fft

from biopitch.analysis.fm.frames import CHUNK, Chirps, Framed
from biopitch.core.arrays import Floats, Ints

_REACH = 4  # bins each side of the peak: fast chirps spread widely


def _solve(audio: Framed, chosen: Ints) -> tuple[Floats, Floats]:
    """Fit exp(a0 + a1 t + a2 t²) by least squares on a1 X + 2 a2 T = i w X - D."""
    size, rate = audio.settings.frame, audio.settings.sample_rate
    derivative = np.pi * rate / size * np.sin(2 * np.pi * np.arange(size) / size)
    bins = np.clip(audio.peaks[0][chosen, None] + np.arange(-_REACH, _REACH + 1), 0, size // 2)
    frames = audio.frames[chosen]
    x, t, d = (
        np.take_along_axis(fft.rfft(frames * window.astype("f4")), bins, axis=1).astype("c16")
        for window in (audio.hann, audio.hann * audio.time_s, derivative)
    )
    y = 2j * np.pi * audio.settings.bin_hz * bins * x - d
    xx, xt, tt, xy, ty = (np.einsum("ij,ij->i", u.conj(), v) for u, v in ((x, x), (x, t), (t, t), (x, y), (t, y)))
    with np.errstate(divide="ignore", invalid="ignore"):
        determinant = xx * tt - xt * xt.conj()
        a1, twice_a2 = (tt * xy - xt * ty) / determinant, (xx * ty - xt.conj() * xy) / determinant
    return a1.imag / (2 * np.pi), twice_a2.imag / (2 * np.pi)


def analyse(audio: Framed) -> Chirps:
    chunks = np.array_split(audio.selected, 1 + len(audio.selected) // CHUNK)
    frequency, slope = np.concatenate([_solve(audio, chunk) for chunk in chunks], axis=1)
    keep = np.isfinite(slope) & (frequency >= audio.settings.low_hz) & (frequency <= audio.settings.high_hz)
    return Chirps(audio.selected[keep], frequency[keep], slope[keep])
