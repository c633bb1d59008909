"""Two whistles in a simple ratio are two voices, not harmonics of one that nobody made.

Away from their onsets the network cannot tell the difference. But no animal makes exactly two partials and no
fundamental, with all the others far below.
"""

from dataclasses import replace

import numpy as np

from biopitch.trackers.pitchnet.salience import HARMONIC_BINS, Salience, gather

_LIKELY = 0.1  # probability in three bins
_OTHERS_AT_MOST = 0.004  # of the two partials' power, or 24 dB down
_WEAKER_AT_LEAST = 0.03  # of the stronger one's power; a lone partial is the network's to judge
_PEAK = np.arange(-2, 3)


def without_phantoms(reading: Salience) -> Salience:
    """Move the probability of each such F0 to its two partials."""
    frames, bins = reading.peaks(_LIKELY)
    # A partial that is lost in noise may be as strong as the noise.
    power = gather(reading.power + reading.noise, frames, bins[:, None] + HARMONIC_BINS)
    order = np.argsort(-power, axis=1)[:, :2]
    stronger, weaker = np.take_along_axis(power, order, axis=1).T
    is_pair = (weaker > _WEAKER_AT_LEAST * stronger) & (power.sum(1) < (1 + _OTHERS_AT_MOST) * (stronger + weaker))
    is_phantom = is_pair & (order > 0).all(1)
    if not is_phantom.any():
        return reading

    probability = reading.probability.copy()
    frames = frames[is_phantom, None]
    peak = np.clip(bins[is_phantom, None] + _PEAK, 0, probability.shape[1] - 1)
    moved = probability[frames, peak]
    probability[frames, peak] = 0
    for partial in order[is_phantom].T:
        probability[frames, np.minimum(peak + HARMONIC_BINS[partial, None], probability.shape[1] - 1)] += moved
    return replace(reading, probability=probability)
