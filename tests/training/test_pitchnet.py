"""The scenes that teach the biopitch tracker, and its training."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from biopitch.trackers.pitchnet.reliability import load_judge
from biopitch.trackers.pitchnet.settings import SETTINGS
from biopitch.training.pitchnet import batches, judging, network, train

SCHEDULE = train.Schedule(steps=4, clips=1, learning_rate=0.01, seed=5)


@pytest.mark.filterwarnings("ignore")
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_SAVE_EVERY", 3)
    whole = train.train(tmp_path / "whole.onnx", tmp_path / "unfinished.pt", SCHEDULE)
    steps_run = []

    def counted(seed, step, clips, **options):
        steps_run.append(step)
        return batches.training_batch(seed, step, clips, **options)

    monkeypatch.setattr(train, "training_batch", counted)
    resumed = train.train(tmp_path / "resumed.onnx", tmp_path / "unfinished.pt", SCHEDULE)
    assert steps_run == [3]
    assert resumed == whole
    assert (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()
    other_seed = train.train(tmp_path / "other.onnx", tmp_path / "unfinished.pt", replace(SCHEDULE, steps=1, seed=6))
    assert other_seed != whole[:1]


def test_the_harmonic_stack_has_the_right_gradient():
    x = torch.randn(1, 2, 30, 4, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: network._StackShifts.apply(x, [-5, 0, 3, 12]), (x,), fast_mode=True)


def test_scenes_label_up_to_three_voices_at_once():
    voices_per_frame = np.concatenate([batches.training_batch(0, step, 8).voices.sum(2).ravel() for step in range(4)])
    assert {0, 1, 2} <= set(np.rint(voices_per_frame)) <= {0, 1, 2, 3}


def test_the_shipped_reliability_is_calibrated_on_new_scenes():
    signs, shares = judging.judged_calls(SETTINGS, 90, seed=99)
    expected = load_judge(SETTINGS.model)(signs)
    assert np.corrcoef(expected, shares)[0, 1] > 0.55
    assert abs(expected.mean() - shares.mean()) < 0.06


def test_fitting_recovers_a_known_relation():
    signs = np.random.default_rng(0).uniform(size=(400, 3))
    shares = 0.1 + 0.8 * signs[:, 1]
    assert np.abs(judging.fit_judge(signs, shares, seed=0)(signs) - shares).max() < 0.05
