"""Matching pursuit with Gaussian chirps (Gribonval 2001), with time counted from the frame's centre."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import maximum_filter1d

from biopitch.analysis.fm.frames import Chirps, Framed, band_peaks
from biopitch.core.arrays import Floats, Ints

_REFINEMENTS = 5  # at most; an atom stops as soon as one gains nothing
_SEARCH = np.arange(-10, 10)  # bins that the peak may move in one refinement
_PEAK_AND_SIDES = np.arange(-1, 2)
_NEGLIGIBLE = 1e-12  # of the strongest atom's power: what rounding leaves behind


def gaussian(size: int) -> Floats:
    window = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (0.04 * (size + 1) ** 2))
    return (window / np.linalg.norm(window)).astype("f4")


def refine(windowed: Floats, peak: Ints, band: slice) -> tuple[Ints, Floats]:
    """From unchirped atoms at ``peak``, find each frame's bin and rate in cycles per sample squared."""
    size = windowed.shape[1]
    squares = (np.arange(size) - (size - 1) / 2) ** 2
    windowed = windowed.astype("f8")  # the last refinements gain less than single precision can show
    centring = np.exp(1j * np.pi * _PEAK_AND_SIDES * (size - 1) / size)
    peak, rate, active = peak.copy(), np.zeros(len(peak)), np.arange(len(peak))
    near = np.take_along_axis(fft.rfft(windowed), peak[:, None] + _PEAK_AND_SIDES, axis=1)
    for _ in range(_REFINEMENTS):
        with np.errstate(divide="ignore", invalid="ignore"):
            # A Gaussian chirp's log spectrum is a parabola, whose complex curvature gives the rate.
            curvature = np.log((near * centring / near[:, 1:2])[:, ::2]).mean(1) * -(size**2) / np.pi**2
            trial = rate[active] + np.nan_to_num(curvature.imag / (np.pi * np.abs(curvature) ** 2), posinf=0, neginf=0)
        phase = -np.pi * trial[:, None] * squares
        spectrum = fft.fft(windowed[active] * (np.cos(phase) + 1j * np.sin(phase)))
        rows = np.arange(len(active))[:, None]
        search = np.clip(peak[active, None] + _SEARCH, band.start, band.stop - 1)
        moved = search[rows[:, 0], np.abs(spectrum[rows, search]).argmax(1)]
        found = spectrum[rows, moved[:, None] + _PEAK_AND_SIDES]
        better = np.abs(found[:, 1]) > np.abs(near[:, 1])
        active, near = active[better], found[better]
        peak[active], rate[active] = moved[better], trial[better]
        if not len(active):
            break
    return peak, rate


def projection(frames: Floats, window: Floats, peak: Ints, rate: Floats) -> Floats:
    """The part of each frame that its atom explains, at the best amplitude and phase."""
    time = (np.arange(len(window)) - (len(window) - 1) / 2).astype("f4")
    phase = np.pi * time * ((2 * peak / len(window)).astype("f4")[:, None] + rate.astype("f4")[:, None] * time)
    cos, sin = window * np.cos(phase), window * np.sin(phase)

    def inner(first: Floats, second: Floats) -> Floats:
        return np.einsum("ij,ij->i", first, second)[:, None]

    cos_power, sin_power, cross = inner(cos, cos), inner(sin, sin), inner(cos, sin)
    cos_fit, sin_fit = inner(cos, frames), inner(sin, frames)
    cos_gain = sin_power * cos_fit - cross * sin_fit
    sin_gain = cos_power * sin_fit - cross * cos_fit
    return (cos_gain * cos + sin_gain * sin) / (cos_power * sin_power - cross * cross)


def analyse(audio: Framed) -> Chirps:
    """Take the strongest atom, subtract it, refresh the frames that it overlaps, and repeat.

    Atoms too far apart to affect each other are taken in the same round. That can run
    past the quota, so the strongest are kept: those that a pursuit of one atom at a
    time would have reached first.
    """
    settings, window = audio.settings, gaussian(audio.settings.frame)
    frames = sliding_window_view(audio.samples.copy(), settings.frame, writeable=True)[:: settings.hop]
    peak, power, _ = band_peaks(frames, window, settings.bins)
    overlap = (settings.frame - 1) // settings.hop
    rounds, strengths = [], np.empty(0, "f4")
    live, negligible = np.arange(len(frames)), _NEGLIGIBLE * power.max()
    while True:
        # Frames stay live while they could still be among the strongest.
        known = np.concatenate([strengths, power[live]])
        needed = np.partition(known, -audio.quota)[-audio.quota] if len(known) >= audio.quota else 0
        live = live[power[live] >= needed]
        leading = power[live] == maximum_filter1d(power, 4 * overlap + 1)[live]
        chosen = live[leading & (power[live] > negligible)]
        chosen = chosen[np.diff(chosen, prepend=-len(frames) - 2 * overlap) > 2 * overlap]  # breaks ties
        if not len(chosen):
            break

        bins, rate = refine(frames[chosen] * window, peak[chosen], settings.bins)
        frames[chosen] -= projection(frames[chosen], window, bins, rate)
        rounds.append((chosen, bins * settings.bin_hz, rate * settings.sample_rate**2))
        strengths = np.concatenate([strengths, power[chosen]])

        touched = np.clip(chosen[:, None] + np.arange(-overlap, overlap + 1), 0, len(frames) - 1).ravel()
        peak[touched], power[touched], _ = band_peaks(frames[touched], window, settings.bins)
        is_live = np.zeros(len(frames), bool)
        is_live[live] = is_live[touched] = True
        live = np.flatnonzero(is_live)
    if not rounds:
        return Chirps(np.empty(0, int), np.empty(0), np.empty(0))
    frame, frequency, slope = (np.concatenate(arrays) for arrays in zip(*rounds, strict=True))
    kept = np.argsort(-strengths, kind="stable")[: audio.quota]
    kept = kept[np.argsort(frame[kept], kind="stable")]
    return Chirps(frame[kept], frequency[kept], slope[kept])
