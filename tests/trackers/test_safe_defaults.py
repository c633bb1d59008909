"""Trackers leave nothing behind that can break a later run, and send nothing anywhere."""

import os
import shutil
import subprocess
import sys

from helpers import require

TRACK = """
import numpy as np, biopitch
samples = np.sin(2 * np.pi * 440 * np.arange(4000) / 16_000)
def heard(tracker, **options):
    return round(biopitch.track(samples, 16_000, tracker=tracker, slowdown=1, **options)["f0_hz"].median(), -1)
"""


def python(code, *, prefix=(), env):
    done = subprocess.run([*prefix, sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.split()


def test_no_built_in_tracker_loads_numba():
    """So jobs that start together cannot corrupt its cache, and one that is already corrupt is never read."""
    code = f"""
import sys
sys.modules["numba"] = sys.modules["librosa"] = None  # importing either now fails
{TRACK}
for name in ("pyin", "praat", "biopitch", "swift-f0", "basic-pitch", "pesto-music"):
    print(heard(name))
print(heard("crepe-music", capacity="tiny", decoder="viterbi"))
"""
    assert python(code, env=os.environ) == ["440.0"] * 7


def test_a_users_function_compiles_into_a_cache_of_its_own(tmp_path):
    function = "import numba\n@numba.njit(cache=True)\ndef track(samples, rate):\n    return rate\ntrack(0, 0)\n"
    (tmp_path / "mine.py").write_text(function)
    code = f"""
import os, pathlib
from biopitch.trackers.external import Function
Function({f"{tmp_path / 'mine.py'}:track"!r})
print(len(list(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbi"))))
"""
    assert python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "shared"), "TMPDIR": str(tmp_path)}) == [
        "1"
    ]
    assert not list(tmp_path.rglob("*.nb?"))


def test_onnxruntime_collects_no_telemetry(tmp_path):
    """It stores events in the home folder before it sends them. Each run here is cut off from every network."""
    offline = ["unshare", "--map-root-user", "--net"]
    require(shutil.which("unshare") and subprocess.run([*offline, "true"]).returncode == 0, "network namespaces")

    def stored_by(code, name):
        home = tmp_path / name
        home.mkdir()
        # CI=true and the like also silence it, so next to nothing is inherited.
        inherited = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
        python(code, prefix=offline, env=inherited | {"HOME": str(home)})
        return [file for file in home.rglob("*") if file.is_file()]

    assert stored_by("import onnxruntime", "unguarded"), "this test can no longer see telemetry"
    assert not stored_by(TRACK + "heard('biopitch')", "ours")
    assert not stored_by("import biopitch.trackers.swift", "swift")
