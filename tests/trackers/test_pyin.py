"""Our pYIN and Viterbi decoding against librosa's."""

import inspect

import numpy as np
import pytest
from helpers import noise, tone

from biopitch.dsp.viterbi import viterbi_path
from biopitch.trackers.pyin import pyin


@pytest.fixture(scope="module")
def librosa(tmp_path_factory):
    """librosa, compiled into a folder of its own, since test runs that shared numba's cache could corrupt it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(tmp_path_factory.mktemp("numba")))
        import librosa
        import numba

        numba.config.reload_config()
        yield librosa


def unpruned(function):
    """librosa 1.0 skips unlikely transitions, unless told not to; 0.11 has no such option."""
    return {"transition_min_prob": None} if "transition_min_prob" in inspect.signature(function).parameters else {}


@pytest.mark.parametrize(("fmin", "fmax", "window", "hop"), [(80, 1500, 256, 80), (260, 4000, 65, 16)])
def test_pyin_equals_librosas(librosa, fmin, fmax, window, hop):
    rate = 8000
    glide, leap = tone(np.geomspace(200, 500, 2400), 0.3, rate), tone(1300, 0.1, rate)
    faint = tone(330, 0.2, rate, partials=(0.3, 1, 0.5)) + noise(0.2, rate, 0.08)
    samples = np.concatenate([glide, leap, noise(0.1, rate, 0.1), np.zeros(400), faint]).astype("f8")

    expected_hz, voiced, expected_probability = librosa.pyin(
        samples,
        sr=rate,
        fmin=fmin,
        fmax=fmax,
        frame_length=window,
        hop_length=hop,
        center=False,
        **unpruned(librosa.pyin),
    )
    f0_hz, probability = pyin(samples, rate, fmin=fmin, fmax=fmax, window=window, hop=hop)
    assert 0.3 < voiced.mean() < 0.95
    np.testing.assert_allclose(probability, expected_probability, atol=1e-9)
    np.testing.assert_allclose(f0_hz, expected_hz, rtol=1e-9)


@pytest.mark.parametrize("reach", [0, 3, 11])
def test_the_viterbi_path_equals_librosas(librosa, reach):
    likelihood = np.random.default_rng(reach).random((60, 40)) ** 8
    transition = librosa.sequence.transition_local(40, 2 * reach + 1)
    expected = librosa.sequence.viterbi(likelihood.T, transition, **unpruned(librosa.sequence.viterbi))
    assert viterbi_path(likelihood[:, None], reach)[1].tolist() == expected.tolist()
