"""pYIN through librosa, and our Viterbi decoding against librosa's."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest

from biopitch.dsp.viterbi import viterbi_path

JOB = """
import os, pathlib, numpy as np, biopitch, biopitch.trackers.pyin
def compiled():
    return sorted(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc"))
under_lock = compiled()
samples = np.sin(2 * np.pi * 440 * np.arange(2000) / 8000)
print(round(biopitch.track(samples, 8000, tracker="pyin", slowdown=1, fmin=300, fmax=600)["f0_hz"].median(), -1))
assert under_lock and compiled() == under_lock
"""


def test_four_cold_jobs_at_once_compile_only_under_the_lock(tmp_path):
    """Three of them read the cache that the first leaves."""
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    jobs = [
        subprocess.Popen([sys.executable, "-c", JOB], env=cold, stdout=subprocess.PIPE, text=True) for _ in range(4)
    ]
    assert [(job.communicate()[0].strip(), job.returncode) for job in jobs] == [("440.0", 0)] * 4
    assert [path.name for path in tmp_path.iterdir()] == ["biopitch-numba"]


@pytest.mark.parametrize("reach", [0, 3, 11])
def test_the_viterbi_path_equals_librosas(reach):
    import biopitch.trackers.pyin  # noqa: F401, I001  # so that librosa is compiled under its lock
    from librosa.sequence import transition_local, viterbi

    likelihood = np.random.default_rng(reach).random((60, 40)) ** 8
    # librosa 1.0 skips unlikely transitions, unless told not to; 0.11 has no such option.
    unpruned = {"transition_min_prob": None} if "transition_min_prob" in inspect.signature(viterbi).parameters else {}
    expected = viterbi(likelihood.T, transition_local(40, 2 * reach + 1), **unpruned)
    assert viterbi_path(likelihood, reach).tolist() == expected.tolist()
