"""The likeliest path through pitch bins, where pitch moves only a few bins from one frame to the next."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biopitch.core.arrays import Floats, Ints

# As in librosa, what is impossible is merely very unlikely, so that some path always exists.
_TINY = np.finfo("f8").tiny
_LOG_TINY = np.log(_TINY)


def viterbi_path(likelihood: Floats, reach: int, switch: Floats | None = None) -> tuple[Ints, Ints]:
    """Decode a hidden Markov model whose state is a mode, such as voiced or unvoiced, and a pitch bin.

    The path is that of ``librosa.sequence.viterbi`` from a uniform start, but only the steps within reach are tried.

    Parameters
    ----------
    likelihood
        Of each frame's observation, with shape (frames, modes, bins).
    reach
        The largest step in bins. The chance of a step falls linearly with its size.
    switch
        The chance of going from the mode of a row to that of a column. None for a single mode.

    Returns
    -------
    modes, bins
        For each frame.
    """
    n_frames, n_modes, n_bins = likelihood.shape
    log_switch = np.log(np.ones((1, 1)) if switch is None else switch)
    step_weights = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))
    log_step = np.log(step_weights)
    # Near the ends some steps lead nowhere, and the others share their chance.
    log_total = np.log(np.convolve(np.pad(np.ones(n_bins), reach), step_weights, mode="valid"))

    # Each frame's scores become those of the best paths that end in its states.
    scores = np.log(likelihood.astype("f8", copy=False) + _TINY)
    leaving = np.full((n_modes, n_bins + 2 * reach), -np.inf)  # by the mode to come and the bin left
    sources = sliding_window_view(leaving, n_bins, axis=1)
    for frame in range(1, n_frames):
        previous = scores[frame - 1]
        leaving[:, reach : reach + n_bins] = (previous[:, None] + log_switch[..., None]).max(0) - log_total
        by_step = (sources + log_step[:, None]).max(1)
        scores[frame] += np.maximum(by_step, previous.max() + _LOG_TINY)

    modes, bins = np.zeros((2, n_frames), int)
    modes[-1], bins[-1] = divmod(scores[-1].argmax(), n_bins)
    for frame in reversed(range(n_frames - 1)):
        next_mode, next_bin = modes[frame + 1], bins[frame + 1]
        near = np.arange(max(0, next_bin - reach), min(n_bins, next_bin + reach + 1))
        log_transition = np.full((n_modes, n_bins), _LOG_TINY)
        log_transition[:, near] = log_switch[:, [next_mode]] + log_step[near - next_bin + reach] - log_total[near]
        modes[frame], bins[frame] = divmod((scores[frame] + log_transition).argmax(), n_bins)
    return modes, bins
