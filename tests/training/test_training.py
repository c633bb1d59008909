import numpy as np
import pandas as pd
import pesto
import pytest
import torch
from helpers import HOWLS, TRILLS, cents

import biopitch
from biopitch.core.errors import InputError
from biopitch.dsp.resample import resample
from biopitch.io.calls import to_table
from biopitch.study import splits
from biopitch.study.config import f0 as sections
from biopitch.study.f0.dataset import read_calls
from biopitch.study.f0.settings import Tracking
from biopitch.study.f0.tracker_choice import choose_trackers
from biopitch.study.groups import index_calls, labelled_folds
from biopitch.trackers import crepe_network, saved
from biopitch.training import crepe, pesto_losses, stream
from biopitch.training import pesto as pesto_training
from biopitch.training.job import train_and_save
from biopitch.training.resume import Checkpoint
from biopitch.training.settings import CrepeTraining, PestoTraining, Scale
from biopitch.workflow.shards import Folder

TAXA = {"howls": HOWLS, "trills": TRILLS}
JOB = Tracking(taxon="renamed", **HOWLS)


def crepe_settings(**changes):
    section = sections.Crepe(capacity="tiny", max_steps=20, batch_size=16)
    return CrepeTraining(**section.model_dump() | {"seed": 0, "taxa": TAXA} | changes)


def pesto_settings(**changes):
    section = sections.Pesto(max_steps=20, batch_size=16, learning_rate=3e-3)
    return PestoTraining(**section.model_dump() | {"seed": 0, "taxon": "howls", "taxa": {"howls": HOWLS}} | changes)


@pytest.fixture(scope="module")
def indexes(corpus, tmp_path_factory):
    found = {}
    for name in TAXA:
        shard = tmp_path_factory.mktemp(name) / "s.parquet"
        to_table(read_calls(Folder(corpus / name, corpus / name), "s")).to_parquet(shard)
        found[name] = index_calls([shard], corpus / name, corpus / name / "manifest.csv").assign(taxon=name)
    return found


def calls_of(index):
    return [call for _, call in stream.load_calls(index, labels=True)]


def accuracy(index, scale, **options):
    hits = []
    for call in calls_of(index):
        frames = biopitch.track(call.samples(), call.rate, step_s=scale["window_ms"] / 4000, **options)
        truth = call.reference(frames["time_s"].to_numpy())
        hits.append(np.mean(cents(frames["candidate_hz"], truth)[np.isfinite(truth)] < 50))
    return np.mean(hits)


@pytest.mark.parametrize("n_folds", [2, 3, 5])
def test_folds_keep_groups_whole(indexes, n_folds):
    folds = labelled_folds(indexes["howls"], n_folds, 0)
    assert (folds.groupby("group")["fold"].nunique() == 1).all()
    for fold in range(n_folds):
        calls = splits.conspecific(indexes["howls"], fold, n_folds, 0)
        assert not set(calls["group"]) & set(folds.loc[folds["fold"] == fold, "group"])
        assert (calls.groupby("group")["role"].nunique() == 1).all()
        assert set(calls["role"]) == ({"train", "validation"} if fold < 4 else set())


def test_heterospecific_sets_hold_nothing_of_the_target(indexes):
    mixed = pd.concat([indexes["trills"], indexes["howls"][:3].assign(taxon="trills")], ignore_index=True)
    calls = splits.heterospecific(indexes["howls"], [mixed], 10, 0)
    assert len(calls) == 10
    assert not set(calls["audio_digest"]) & set(indexes["howls"]["audio_digest"])


def test_no_held_out_audio_is_opened_and_a_short_run_learns(indexes, tmp_path, monkeypatch):
    # Slowed too little for CREPE's window, so that there is something to learn.
    scale = TRILLS | {"slowdown": 3}
    index, opened, samples = indexes["trills"], set(), stream.Call.samples
    held_out, model = index[labelled_folds(index, 4, 0)["fold"] == 0], str(tmp_path / "fold0.pt")
    settings = crepe_settings(max_steps=100, taxon="trills", taxa={"trills": scale})
    with monkeypatch.context() as patch:
        patch.setattr(stream.Call, "samples", lambda call: opened.add(call.file) or samples(call))
        train_and_save(crepe.fine_tune, splits.conspecific(index, 0, 4, 0), settings, model)
    assert (
        opened
        == set(index["file"]) - set(held_out["file"])
        == {call.file for call in saved.load_model(model).trained_on}
    )
    assert saved.load_model(model).slowdown == 3
    before = accuracy(held_out, scale, tracker="crepe-music", capacity="tiny", slowdown=3)
    assert accuracy(held_out, scale, tracker=model) > before + 0.1

    choose_trackers(JOB, calls_of(held_out), [model])
    with pytest.raises(InputError, match="was trained on the labels of"):
        choose_trackers(JOB, calls_of(index.assign(file="copy.wav")), [model])


@pytest.mark.parametrize(
    ("trainer", "settings"), [(crepe.fine_tune, crepe_settings()), (pesto_training.self_supervise, pesto_settings())]
)
def test_a_killed_run_resumes_to_the_same_weights(indexes, tmp_path, trainer, settings):
    class Killed(Checkpoint):
        def save(self, state):
            super().save(state)
            raise KeyboardInterrupt

    calls, path = splits.conspecific(indexes["howls"], None, 2, 0), tmp_path / "model.resume"
    whole = trainer(calls, settings, Checkpoint(None, calls, settings))
    with pytest.raises(KeyboardInterrupt):
        trainer(calls, settings, Killed(path, calls, settings))
    assert Checkpoint(path, calls, settings).load().step == 10
    assert Checkpoint(path, calls[1:], settings).load().step == 0
    resumed = trainer(calls, settings, Checkpoint(path, calls, settings))
    assert resumed.history == whole.history
    expected, found = (model.crepe_weights or model.pesto_checkpoint["state_dict"] for model in (whole, resumed))
    assert all(torch.equal(value, found[name]) for name, value in expected.items())


def test_targets_and_labels_out_of_range(indexes):
    wanted = crepe.targets(np.array([crepe.BIN_HZ[100], np.nan]))
    np.testing.assert_allclose(wanted[0, 99:102], [np.exp(-0.32), 1, np.exp(-0.32)], rtol=1e-5)
    assert not wanted[1].any()
    partly = {"trills": Scale(**TRILLS | {"slowdown": 1.8})}
    voiced, outside = crepe.count_labels(indexes["trills"], partly)
    assert 0 < outside < voiced
    _, drawn = crepe.draw(indexes["trills"], partly, 500, np.random.default_rng(0))
    peaks = drawn.max(1).values
    assert ((peaks == 0) | (peaks > 0.9)).all()


def test_pesto_losses_behave_as_defined():
    peak, shift = torch.eye(384), torch.tensor([7, -16])
    original, shifted = peak[[100, 200]], peak[[107, 184]]
    agreeing = np.log(np.e + 383) - 1
    assert pesto_losses.invariance(original, original).item() == pytest.approx(agreeing)
    assert pesto_losses.invariance(original, shifted).item() == pytest.approx(agreeing + 1)
    assert pesto_losses.shifted_cross_entropy(original, shifted, shift).item() == pytest.approx(np.log(np.e + 415) - 1)
    assert pesto_losses.shifted_cross_entropy(original, shifted, -shift).item() == pytest.approx(np.log(np.e + 415))
    assert pesto_losses.equivariance(original, shifted, shift).item() == pytest.approx(0, abs=1e-9)
    tau = 2 ** (1 / 6) - 1
    an_octave_off = pesto_losses.equivariance(peak[[100]], peak[[136]], torch.tensor([0])).item()
    assert an_octave_off == pytest.approx((tau * (1 - tau / 2) + tau * (0.5 - tau / 2)) / 2, rel=1e-5)
    clean, raised, steps = pesto_losses.views(torch.eye(251)[[120] * 50])
    assert torch.equal(raised.argmax(1) - clean.argmax(1), steps)


def test_losses_with_small_gradients_get_more_weight():
    layer = torch.ones(1, requires_grad=True)
    weights, norms = pesto_losses.balance(layer * torch.tensor([1.0, 2, 1001]), layer, torch.tensor([1.0, 0, 1]))
    np.testing.assert_allclose(norms, [1, 0.002, 2], rtol=1e-5)
    np.testing.assert_allclose(weights, 1 - norms / 3.002, rtol=1e-5)


def test_pesto_learns_without_labels_and_its_package_opens_the_result(indexes, tmp_path):
    # No shard to read labels from.
    calls, model = indexes["howls"].assign(shard="absent", role="audio"), str(tmp_path / "howls.ckpt")
    train_and_save(pesto_training.self_supervise, calls, pesto_settings(max_steps=250), model)
    assert not saved.load_model(model).facts["collapsed"]
    assert accuracy(indexes["howls"], HOWLS, tracker=model) > 0.7
    call = calls_of(indexes["howls"])[0]
    choose_trackers(JOB, [call], [model])
    samples = resample(call.samples(), call.rate, 16_000)
    with torch.no_grad():
        pitch = pesto.load_model(model, 10.0, 16_000)(torch.from_numpy(samples), convert_to_freq=True)[0]
    assert np.nanmedian(cents(pitch.numpy(), call.reference(np.arange(len(pitch)) / 100))) < 50


def test_a_collapsed_pesto_is_noticed(indexes):
    calls, untrained = indexes["howls"], pesto_settings(max_steps=1, learning_rate=50)
    assert pesto_training.self_supervise(calls, untrained, Checkpoint(None, calls, 0)).facts["collapsed"]


def test_models_that_must_not_load_or_be_scored(tmp_path):
    torch.save({"format_version": 1, "code": pd.Timestamp(0)}, tmp_path / "pickled.pt")
    torch.save({"format_version": 99}, tmp_path / "future.pt")
    torch.save(crepe_network.music_weights("tiny"), tmp_path / "published.pth")
    (tmp_path / "cut.pt").write_bytes((tmp_path / "published.pth").read_bytes()[:9000])
    for name, message in (("pickled.pt", "more than weights"), ("future.pt", "newer biopitch"), ("cut.pt", "damaged")):
        with pytest.raises(InputError, match=message):
            saved.load_model(tmp_path / name)
    samples = np.sin(np.arange(8000) * 2 * np.pi * 440 / 16_000)
    assert cents(biopitch.track(samples, 16_000, tracker=tmp_path / "published.pth")["f0_hz"].median(), 440) < 20
    with pytest.raises(InputError, match="does not list what it was trained on"):
        choose_trackers(JOB, [], [str(tmp_path / "published.pth")])


def test_a_run_with_nothing_to_learn_saves_why(indexes, tmp_path):
    train_and_save(crepe.fine_tune, indexes["howls"][:1].assign(role="train"), crepe_settings(), tmp_path / "none.pt")
    with pytest.raises(InputError, match="no model was trained: fewer than two"):
        biopitch.track([0, 1], 16_000, tracker=tmp_path / "none.pt")


@pytest.mark.parametrize(("name", "n_calls"), [("crepe-consp-trills.pt", 6), ("pesto-bio-trills.ckpt", 12)])
def test_the_first_releases_models_open_and_track(data, indexes, name, n_calls):
    path = data / "release-0.1" / name
    model = saved.load_model(path)
    assert (model.slowdown, len(model.trained_on), model.facts["n_calls"]) == (8, n_calls, n_calls)
    assert model.history[-1]["step"] == model.facts["steps"]
    assert accuracy(indexes["trills"][:4], TRILLS, tracker=path) > 0.7
