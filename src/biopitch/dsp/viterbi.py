"""The likeliest path through pitch bins, where pitch moves only a few bins from one frame to the next."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biopitch.core.arrays import Floats, Ints

# As in librosa, what is impossible is merely very unlikely, so that some path always exists.
_TINY = np.finfo("f8").tiny
_LOG_TINY = np.log(_TINY)


def viterbi_path(likelihood: Floats, reach: int) -> Ints:
    """The bin of each frame, as ``librosa.sequence.viterbi`` finds it, but trying only the steps within reach.

    Parameters
    ----------
    likelihood
        Of each frame's observation, with shape (frames, bins).
    reach
        The largest step in bins. The chance of a step falls linearly with its size.
    """
    n_frames, n_bins = likelihood.shape
    step_weights = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))
    log_step = np.log(step_weights)
    # Near the ends some steps lead nowhere, and the others share their chance.
    log_total = np.log(np.convolve(np.pad(np.ones(n_bins), reach), step_weights, mode="valid"))

    # Each frame's scores become those of the best paths that end in its bins.
    scores = np.log(likelihood.astype("f8", copy=False) + _TINY)
    leaving = np.full(n_bins + 2 * reach, -np.inf)
    sources = sliding_window_view(leaving, n_bins)
    for frame in range(1, n_frames):
        previous = scores[frame - 1]
        leaving[reach : reach + n_bins] = previous - log_total
        by_step = (sources + log_step[:, None]).max(0)
        scores[frame] += np.maximum(by_step, previous.max() + _LOG_TINY)

    bins = np.full(n_frames, scores[-1].argmax())
    for frame in reversed(range(n_frames - 1)):
        next_bin = bins[frame + 1]
        near = np.arange(max(0, next_bin - reach), min(n_bins, next_bin + reach + 1))
        log_transition = np.full(n_bins, _LOG_TINY)
        log_transition[near] = log_step[near - next_bin + reach] - log_total[near]
        bins[frame] = (scores[frame] + log_transition).argmax()
    return bins
