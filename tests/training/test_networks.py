"""The scenes that teach the finder and the tracker, and their training."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from biopitch.analysis.finding import activity
from biopitch.dsp.scales import AUDIBLE, HOP, SCALES
from biopitch.trackers.compute import onnx_session
from biopitch.trackers.perceptron import load_perceptron
from biopitch.trackers.pitchnet.tracker import MODEL
from biopitch.training import fitting
from biopitch.training.finder import batches as finder_batches
from biopitch.training.finder import scoring
from biopitch.training.finder import train as finder_train
from biopitch.training.perceptron import fit_perceptron
from biopitch.training.pitchnet import batches, judging, network, train
from biopitch.training.scenes import animals, field

SCHEDULE = fitting.Schedule(steps=4, clips=1, learning_rate=0.01, seed=5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", [train, finder_train], ids=["tracker", "finder"])
def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch, module):
    monkeypatch.setattr(fitting, "_SAVE_EVERY", 3)
    whole = module.train(tmp_path / "whole.onnx", tmp_path / "unfinished.pt", SCHEDULE)
    steps_run, training_batch = [], module.training_batch

    def counted(seed, step, clips):
        steps_run.append(step)
        return training_batch(seed, step, clips)

    monkeypatch.setattr(module, "training_batch", counted)
    resumed = module.train(tmp_path / "resumed.onnx", tmp_path / "unfinished.pt", SCHEDULE)
    assert steps_run == [3]
    assert resumed == whole
    assert (tmp_path / "resumed.onnx").read_bytes() == (tmp_path / "whole.onnx").read_bytes()
    other_seed = module.train(tmp_path / "other.onnx", tmp_path / "unfinished.pt", replace(SCHEDULE, steps=1, seed=6))
    assert other_seed != whole[:1]


def test_training_can_begin_from_the_shipped_weights():
    features, started = batches.training_batch(0, 1, 1).features, network.PitchNet()
    fitting.start_from(started, MODEL / "weights.onnx")
    shipped, _ = onnx_session(MODEL / "weights.onnx").run(None, {"features": features})
    assert np.corrcoef(shipped.ravel(), started(torch.from_numpy(features))[0].detach().ravel())[0, 1] > 0.99


def test_the_harmonic_stack_has_the_right_gradient():
    x = torch.randn(1, 2, 30, 4, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: network._StackShifts.apply(x, [-5, 0, 3, 12]), (x,), fast_mode=True)


def test_scenes_label_up_to_three_voices_at_once():
    voices_per_frame = np.concatenate([batches.training_batch(0, step, 8).voices.sum(2).ravel() for step in range(4)])
    assert {0, 1, 2} <= set(np.rint(voices_per_frame)) <= {0, 1, 2, 3}


@pytest.mark.parametrize("seed", range(3))
def test_a_field_scene_marks_each_syllable_where_it_was_sung(monkeypatch, seed):
    song, sing = [], animals.Animal.sing

    def remembered(*arguments, **options):
        song.extend(sing(*arguments, **options))
        return song

    alone = field._SETTINGS[AUDIBLE]._replace(guilds={animals.FINCH: 1}, sources={}, counts=(0, 1))
    monkeypatch.setitem(field._SETTINGS, AUDIBLE, alone)
    monkeypatch.setattr(field, "_height_db", lambda rng: 60)
    monkeypatch.setattr(animals.Animal, "sing", remembered)
    scene = field.field_scene(np.random.default_rng(seed), AUDIBLE, 2000)
    spans = np.array([(placed.start, placed.start + len(placed.syllable.samples)) for placed in song]) / HOP
    assert len(scene.calls) > len(song) / 2
    for call in scene.calls:
        [(begin, end)] = spans[(spans[:, 0] < call.end - 2) & (call.begin + 2 < spans[:, 1])]
        assert begin - 1 < call.begin < call.end < end + 2


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale.name)
def test_every_kind_of_weather_and_animal_gives_finite_sound(scale):
    rng, setting = np.random.default_rng(0), field._SETTINGS[scale]
    sounds = [source(rng, 200 * HOP, scale.rate) for source in setting.sources]
    assert {len(sound) for sound in sounds} == {200 * HOP}
    sounds += [animals.Animal.draw(rng, guild, scale.rate).syllable(1).samples for guild in setting.guilds]
    assert all(np.isfinite(sound).all() for sound in sounds)


def test_calls_that_touch_are_taught_with_a_gap():
    scene = finder_batches.numbered_scene(0, 0)
    calls = [field.MarkedCall(begin, begin + 50, (60, 66), (58, 80), 9, 0, 30) for begin in (100, 150)]
    taught = finder_batches.targets_of(scene._replace(calls=calls), 256)[0].max(1)
    assert np.flatnonzero(np.diff(taught)).tolist() == [99, 146, 149, 199]


def test_the_shipped_reliability_is_calibrated_on_new_scenes():
    signs, shares = judging.judged_calls(MODEL, 90, seed=99)
    expected = load_perceptron(MODEL / "reliability.json")(signs)
    assert np.corrcoef(expected, shares)[0, 1] > 0.55
    assert abs(expected.mean() - shares.mean()) < 0.06


def test_the_shipped_score_is_calibrated_on_new_scenes():
    evidence, certainties = scoring.judged_sounds(activity.MODEL, 50, seed=99)
    scores = load_perceptron(activity.MODEL / "scores.json")(evidence)
    assert np.corrcoef(scores, certainties)[0, 1] > 0.5
    assert abs(scores.mean() - certainties.mean()) < 0.08


def test_the_finders_weights_are_small():
    assert (activity.MODEL / "weights.onnx").stat().st_size < 2_000_000


def test_fitting_recovers_a_known_relation():
    signs = np.random.default_rng(0).uniform(size=(400, 3))
    shares = 0.1 + 0.8 * signs[:, 1]
    assert np.abs(fit_perceptron(signs, shares, seed=0)(signs) - shares).max() < 0.05
