"""Trackers leave nothing behind that can break a later run, and send nothing anywhere."""

import os
import platform
import shutil
import subprocess
import sys

import pytest
from helpers import require

from biopitch.trackers.compute import onnx_session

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


def test_no_tracker_but_pyin_loads_numba():
    """So jobs that start together cannot corrupt its cache, and one that is already corrupt is never read."""
    code = f"""
import sys
sys.modules["numba"] = sys.modules["librosa"] = None  # importing either now fails
{TRACK}
for name in ("praat", "biopitch", "swift-f0", "basic-pitch", "pesto-music"):
    print(heard(name))
print(heard("crepe-music", capacity="tiny", decoder="viterbi"))
"""
    assert python(code, env=os.environ) == ["440.0"] * 6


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


def test_tracking_leaves_the_callers_arithmetic_alone():
    code = f"""
import os, sys
{TRACK}
from biopitch.trackers.compute import _network_thread
def keeps_tiny_numbers():
    return sys.float_info.min / 2 > 0
for name, options in (("biopitch", dict()), ("basic-pitch", dict()), ("crepe-music", dict(capacity="tiny"))):
    print(heard(name, **options), keeps_tiny_numbers())
print(_network_thread(os.getpid()).submit(keeps_tiny_numbers).result())
"""
    *in_caller, in_network = python(code, env=os.environ)
    assert in_caller == ["440.0", "True"] * 3
    assert in_network == "False" or platform.machine() not in ("x86_64", "AMD64")


def test_a_missing_visual_cpp_runtime_is_named(tmp_path, monkeypatch):
    failure = "DLL load failed while importing onnxruntime_pybind11_state: The specified module could not be found."
    (tmp_path / "onnxruntime.py").write_text(f"raise ImportError({failure!r})")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with pytest.raises(ImportError, match=r"Visual C\+\+ Redistributable"):
        onnx_session(tmp_path / "weights.onnx")
