"""A study's tracking job."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from helpers import HOWLS, cents, with_calls

from biopitch.core.box import Box
from biopitch.core.hints import Hints
from biopitch.io.calls import Call
from biopitch.study.f0.predict import predict_calls
from biopitch.study.f0.settings import Tracking
from biopitch.study.f0.tracker_choice import choose_trackers
from biopitch.trackers import registry
from biopitch.trackers.base import FrameGrid
from biopitch.trackers.runner import track

RATE = 16_000


@pytest.fixture
def call(tmp_path):
    """A clip from the second half of a recording."""
    soundfile.write(tmp_path / "howl.wav", with_calls(2, RATE, [(1.2, 0.5, 440)]), RATE)
    label_s = np.linspace(1.22, 1.68, 47)
    clip = {"path": str(tmp_path / "howl.wav"), "rate": RATE, "start": RATE, "stop": 2 * RATE}
    return Call(Box(1.22, 1.68), file="howl.wav", label_s=label_s, label_hz=np.full(47, 440.0), **clip)


def frames_of(call, **settings):
    job = Tracking(taxon="howls", **HOWLS, **settings)
    return predict_calls([(0, call)], choose_trackers(job, [call]), job)


@pytest.mark.parametrize("name", ["biopitch", "praat"])
def test_a_study_scores_the_contour_that_a_lab_gets(call, name):
    frames = frames_of(call, use=name)
    grid = FrameGrid(call.grid(48, 0.25), 0.012)
    in_a_lab = track(registry.load(name), call.sound(), Box(0, 1), Hints(), grid=grid).voice.contour
    np.testing.assert_allclose(frames["candidate_hz"], in_a_lab.f0_hz, rtol=1e-6)
    assert (frames["voiced"] == in_a_lab.voiced).all()
    assert cents(frames["candidate_hz"], 440)[frames["reference_hz"].notna()].max() < 30


def failing(tmp_path, error):
    (tmp_path / "mine.py").write_text(f"def track(samples, rate):\n    raise {error}\n")
    return f"{tmp_path / 'mine.py'}:track"


def test_a_trackers_own_failure_keeps_its_frames_empty(call, tmp_path):
    frames = frames_of(call, function=failing(tmp_path, "ValueError('too short')"))
    assert set(frames["error"]) == {"ValueError: too short"}
    assert frames["reference_hz"].notna().any()
    assert frames["candidate_hz"].isna().all()


@pytest.mark.parametrize("error", ["MemoryError('full')", "RuntimeError('CUDA error: full')", "OSError(28, 'full')"])
def test_the_machines_failure_fails_the_job(call, tmp_path, error):
    with pytest.raises((MemoryError, RuntimeError, OSError), match="full"):
        frames_of(call, function=failing(tmp_path, error))


def test_a_recording_that_vanishes_fails_the_job(call, tmp_path):
    (tmp_path / "howl.wav").unlink()
    with pytest.raises(OSError, match=r"howl\.wav"):
        frames_of(call, use="praat")


def test_stored_contours_keep_the_recordings_clock_and_a_missing_one_is_named(call, tmp_path):
    assert "holds no howl.csv" in frames_of(call, contours=str(tmp_path))["error"].iloc[0]
    pd.DataFrame({"Time": call.label_s, "Freq": call.label_hz}).to_csv(tmp_path / "howl.csv", index=False)
    frames = frames_of(call, contours=str(tmp_path))
    np.testing.assert_allclose(frames["candidate_hz"], frames["reference_hz"], rtol=1e-6)
