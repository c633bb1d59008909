"""Viterbi decoding that visits only the transitions that can happen."""

import numpy as np

from biopitch.core.arrays import Floats, Ints


def sparse_viterbi(prob: Floats, transition: Floats, *, p_init: Floats) -> Ints:
    """The path of ``librosa.sequence.viterbi``, for ``prob`` by (state, frame).

    Pitch moves only a few states per frame, so this is many times quicker. As in
    librosa, an impossible transition is merely very unlikely.
    """
    tiny = np.finfo(prob.dtype).tiny
    width = int((transition > 0).sum(0).max())
    sources = np.sort(np.argsort(transition.T <= 0, axis=1, kind="stable")[:, :width], axis=1)
    costs = np.log(np.take_along_axis(transition.T, sources, axis=1) + tiny)
    emission, states = np.log(prob.T + tiny), np.arange(len(transition))
    value, pointers = emission[0] + np.log(p_init + tiny), np.empty(emission.shape, "i4")
    for frame in range(1, len(emission)):
        candidates = value.take(sources) + costs
        best = candidates.argmax(1)
        near, anywhere = candidates[states, best], value.max() + np.log(tiny)
        pointers[frame] = np.where(near >= anywhere, sources[states, best], value.argmax())
        value = np.maximum(near, anywhere) + emission[frame]
    path = [int(value.argmax())]
    for frame in range(len(emission) - 1, 0, -1):
        path.append(pointers[frame, path[-1]])
    return np.array(path[::-1])
