"""The biopitch tracker, on a generator that its training never used."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import cents, noise, tone, with_calls

import biopitch
from biopitch.study import synthetic
from biopitch.trackers.pitchnet import contour, scales
from biopitch.training.pitchnet import scenes, train


def accuracy(frames, time_s, f0_hz, column="f0_hz"):
    found = 2 ** np.interp(time_s, frames["time_s"], np.log2(frames[column].fillna(1)))
    return np.mean(cents(found, f0_hz) < 50)


@pytest.mark.parametrize("name", synthetic.ANIMALS)
def test_every_kind_of_call_with_no_settings(name):
    animal, rng = synthetic.ANIMALS[name], np.random.default_rng(1)
    calls = [synthetic.call(animal, rng) for _ in range(4)]
    assert np.mean([accuracy(biopitch.track(samples, animal.rate), *truth) for samples, *truth in calls]) > 0.85


def test_interference_from_hum_clicks_and_a_second_voice():
    samples, *truth = synthetic.call(synthetic.ANIMALS["barks"], np.random.default_rng(2))
    time = np.arange(len(samples)) / 44_100
    samples += 0.04 * np.sin(2 * np.pi * 50 * time) + 0.03 * np.sin(2 * np.pi * 6100 * time)
    samples += 0.015 * synthetic.voice(2500 + 4000 * time, 44_100)
    samples[::1500] += 0.8
    assert accuracy(biopitch.track(samples, 44_100), *truth) > 0.9


@pytest.mark.parametrize(("f0_hz", "seconds", "rate"), [(10, 8, 2000), (150_000, 0.01, 500_000), (3000, 0.01, 44_100)])
def test_the_ends_of_its_range(f0_hz, seconds, rate):
    assert cents(biopitch.track(tone(f0_hz, seconds, rate), rate)["f0_hz"].median(), f0_hz) < 15


def test_ten_times_the_rate_gives_ten_times_the_f0():
    samples, *_ = synthetic.call(synthetic.ANIMALS["trills"], np.random.default_rng(0))
    slow, fast = biopitch.track(samples, 32_000), biopitch.track(samples, 320_000)
    np.testing.assert_allclose(fast["f0_hz"], 10 * slow["f0_hz"], rtol=1e-6)
    np.testing.assert_allclose(fast["time_s"], slow["time_s"] / 10)


def test_the_scale_changes_along_a_recording():
    calls = [(1, 3, 25), (5, 0.1, 9000), (7, 1, 300), (9, 2.5, 30), (12, 0.05, 15_000)]
    frames = biopitch.track(with_calls(13, 48_000, calls), 48_000)
    for begin, duration, f0_hz in calls:
        assert accuracy(frames, begin + duration * np.linspace(0.1, 0.9, 30), f0_hz) > 0.9, f0_hz


def test_blocks_leave_no_seam(monkeypatch):
    monkeypatch.setattr(contour, "_BLOCK", 2**17)
    time = np.arange(20 * 16_000) / 16_000
    f0_hz = 600 * 2 ** (0.3 * np.sin(2 * np.pi * time / 1.3))
    frames = biopitch.track(tone(f0_hz, 20, 16_000) + noise(20, 16_000, 0.01), 16_000)
    inner = frames[frames["time_s"].between(0.5, 19.5)]
    assert cents(inner["f0_hz"], np.interp(inner["time_s"], time, f0_hz)).max(initial=0) < 30
    assert inner["f0_hz"].notna().all()


@pytest.mark.parametrize("redness", [0, 0.9, 0.999])
def test_plain_noise_is_unvoiced(redness):
    rng = np.random.default_rng(3)
    tracks = [biopitch.track(synthetic.coloured_noise(size, redness, rng), 48_000) for size in (5000, 40_000, 150_000)]
    assert np.mean([frames["f0_hz"].notna().mean() for frames in tracks]) < 0.01
    assert max(frames.attrs["reliability"] for frames in tracks) < 0.3


def test_limits_pick_the_quieter_of_two_animals():
    samples = with_calls(1, 32_000, [(0.2, 0.6, 3100)]) + 0.2 * with_calls(1, 32_000, [(0.2, 0.6, 430)])
    assert cents(biopitch.track(samples, 32_000, fmin=300, fmax=600)["f0_hz"].median(), 430) < 20
    assert cents(biopitch.track(samples, 32_000, fmin=2500, fmax=4000)["f0_hz"].median(), 3100) < 20


def test_reliability_follows_accuracy():
    rng, pairs = np.random.default_rng(4), []
    for name in ("trills", "squeaks", "howls"):
        for snr_db in np.linspace(-24, 6, 8):
            animal = replace(synthetic.ANIMALS[name], snr_db=snr_db)
            samples, *truth = synthetic.call(animal, rng)
            frames = biopitch.track(samples, animal.rate)
            pairs.append((frames.attrs["reliability"], accuracy(frames, *truth, "candidate_hz")))
    expected, found = np.array(pairs).T
    assert np.corrcoef(expected, found)[0, 1] > 0.8
    assert abs(expected.mean() - found.mean()) < 0.12


def test_the_shipped_weights_are_small():
    assert scales.WEIGHTS.stat().st_size < 2 * 2**20


@pytest.mark.filterwarnings("ignore")
def test_training_is_seeded_and_its_export_runs(tmp_path):
    first, second = (train.train(tmp_path / f"{n}.onnx", steps=3, clips=2, learning_rate=0.01, seed=5) for n in "ab")
    assert first.equals(second)
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()
    assert np.isfinite(contour.trace_samples(tone(440, 0.2, 8000), 8000, weights=tmp_path / "a.onnx").f0_hz).all()
    assert not np.array_equal(scenes.training_batch(5, 0, 1)[0], scenes.training_batch(6, 0, 1)[0])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_length_rate_level_and_band_gives_a_well_formed_table():
    rng = np.random.default_rng(0)
    for _ in range(80):
        size, rate = int(2 ** rng.uniform(0, 14.5)), int(2 ** rng.uniform(9, 19))
        samples = np.sin(np.arange(size) * 2 ** rng.uniform(-8, 1.6)) + rng.choice([0, 0.1, 5]) * rng.normal(size=size)
        samples = samples * (np.arange(size) > rng.uniform(-size, size)) * 10 ** rng.uniform(-9, 5) + rng.choice([0, 3])
        fmin = rate * 2 ** rng.uniform(-9, -1.1)
        limits = {"fmin": fmin, "fmax": max(12, fmin * 2 ** rng.uniform(0.05, 4))} if rng.random() < 0.5 else {}
        frames = biopitch.track(samples, rate, **limits)
        assert frames["confidence"].between(0, 1).all()
        assert len(frames) and (np.diff(frames["time_s"]) > 0).all()
        assert 0 <= frames.attrs["reliability"] <= 1
        assert frames["f0_hz"].dropna().between(0.93 * limits.get("fmin", 8), 1.07 * limits.get("fmax", rate / 2)).all()
