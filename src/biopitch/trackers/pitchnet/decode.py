"""From the network's log odds to one contour, with the probabilities behind it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from biopitch.core.arrays import Bools, Floats, Ints
from biopitch.trackers.pitchnet.features import BINS_PER_OCTAVE
from biopitch.trackers.salience import around_peak

_GLIDE_COST = 0.8  # nats per bin moved between frames
_LEAP_COST = 40.0
_OCTAVE_ERRORS = tuple(round(BINS_PER_OCTAVE * np.log2(ratio)) for ratio in (1 / 3, 1 / 2, 2, 3))


class Path(NamedTuple):
    position: Floats  # fractional bin
    voicing: Floats  # probability that a call sounds
    certainty: Floats  # probability, if one does, that the position is right
    octave_doubt: Floats  # probability that it is instead a multiple or fraction of F0


def smoothest_bins(log_p: Floats, voicing: Floats) -> Ints:
    """Viterbi path. Moving costs little where nothing sounds, so that each note is judged alone."""
    emission = (np.maximum(log_p, -12) * (0.05 + voicing[:, None])).astype("f4")
    stiffness = (0.1 + np.minimum(voicing, np.roll(voicing, 1))).astype("f4")
    ramp = _GLIDE_COST * np.arange(log_p.shape[1], dtype="f4")
    for frame in range(1, len(emission)):
        before, slope = emission[frame - 1], ramp * stiffness[frame]
        before -= before.max()
        from_below = np.maximum.accumulate(before + slope) - slope
        from_above = np.maximum.accumulate((before - slope)[::-1])[::-1] + slope
        emission[frame] += np.maximum(np.maximum(from_below, from_above), -_LEAP_COST * stiffness[frame])
    costs = np.minimum(np.abs(ramp[:, None] - ramp), _LEAP_COST)
    path = [int(emission[-1].argmax())]
    for frame in range(len(emission) - 1, 0, -1):
        path.append(int((emission[frame - 1] - stiffness[frame] * costs[path[-1]]).argmax()))
    return np.array(path[::-1])


def prefer_octave_above(logits: Floats, doubled: Bools) -> Floats:
    """In frames of period doubling, name the voice and not its subharmonic, which stays as a doubt."""
    doubled = np.convolve(np.pad(doubled, 4), np.ones(9), mode="valid") > 4
    frames = np.flatnonzero(doubled)[:, None]
    lower = np.clip(logits[doubled].argmax(1)[:, None] + np.arange(-3, 4), 0, None)
    upper = np.minimum(lower + BINS_PER_OCTAVE, logits.shape[1] - 1)
    allowed = np.isfinite(logits[frames, upper]).all(1)
    frames, lower, upper = frames[allowed], lower[allowed], upper[allowed]
    logits = logits.copy()
    logits[frames, upper] = np.logaddexp(logits[frames, upper], logits[frames, lower] + np.log(0.85))
    logits[frames, lower] += np.log(0.15)
    return logits


def decode(logits: Floats, *, smooth: bool) -> Path:
    """``logits`` is (frame, bin), with minus infinity in the bins that are ruled out."""
    top = logits.max(1, keepdims=True)
    p = np.exp(logits - top)
    total = p.sum(1, keepdims=True)
    p /= total
    odds = top + np.log(total)
    voicing = expit(odds[:, 0])
    bins = p.argmax(1)
    if smooth:
        # The path picks the peak; its exact place is left to the frame, so that trills keep their depth.
        near = np.clip(smoothest_bins(logits - odds, voicing)[:, None] + np.arange(-2, 3), 0, p.shape[1] - 1)
        bins = near[np.arange(len(p)), np.take_along_axis(p, near, axis=1).argmax(1)]
    position, _ = around_peak(p, bins, 2)
    position = np.where(np.isfinite(position), position, bins)
    # The network was taught a Gaussian of half a bin, so even a sure answer spreads a little.
    distance = np.abs(np.arange(p.shape[1]) - position[:, None])
    certainty = (p * expit((1.4 - distance) * 6)).sum(1)
    doubt = np.sum([around_peak(p, bins + shift, 2)[1] for shift in _OCTAVE_ERRORS], axis=0)
    return Path(position, voicing, certainty, doubt)
