"""The biopitch tracker, on a generator that its training never used."""

import cProfile
import pstats
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cents, noise, tone, with_calls

import biopitch
from biopitch.core.box import Box
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample
from biopitch.study import synthetic
from biopitch.trackers.pitchnet import salience, stretches, tracker

RATE = 32_000
TIME = np.arange(RATE // 2) / RATE


def voices_in(samples, box=None, rate=RATE, **hints):
    sound = Sound.from_samples(np.asarray(samples, "f4"), rate)
    return tracker.track_voices(sound, box or Box(0, sound.duration_s), Hints(**hints))


def share_followed(voice, time_s, f0_hz):
    contour = voice.contour
    found = np.interp(time_s, contour.time_s, np.where(contour.voiced, contour.f0_hz, 1))
    return np.mean(cents(found, f0_hz) < 50)


def voiced_span(voice):
    return voice.contour.time_s[voice.contour.voiced][[0, -1]]


def in_noise(call, before=0.25, after=0.25, rate=RATE):
    samples = np.pad(call, (round(before * rate), round(after * rate)))
    return samples + noise(len(samples) / rate, rate)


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
    voiced = slow.dropna(subset="f0_hz")
    assert accuracy(fast, voiced["time_s"] / 10, 10 * voiced["f0_hz"]) > 0.95
    assert cents(fast["f0_hz"].median(), 10 * slow["f0_hz"].median()) < 15


def test_a_call_gets_the_same_contour_at_any_sample_rate():
    samples, *_ = synthetic.call(synthetic.ANIMALS["trills"], np.random.default_rng(0))
    as_recorded = biopitch.track(samples, 32_000)
    resampled = biopitch.track(resample(samples, 32_000, 44_100), 44_100)
    both = as_recorded.merge(resampled, on="time_s").dropna()
    assert len(both) > 0.95 * as_recorded["f0_hz"].notna().sum()
    assert np.percentile(cents(both["f0_hz_x"], both["f0_hz_y"]), 95) < 5


def test_the_scale_changes_along_a_recording():
    calls = [(1, 3, 25), (5, 0.1, 9000), (7, 1, 300), (9, 2.5, 30), (12, 0.05, 15_000)]
    frames = biopitch.track(with_calls(13, 48_000, calls), 48_000)
    for begin, duration, f0_hz in calls:
        assert accuracy(frames, begin + duration * np.linspace(0.1, 0.9, 30), f0_hz) > 0.9, f0_hz


def test_blocks_leave_no_seam(monkeypatch):
    monkeypatch.setattr(stretches, "_BLOCK_FRAMES", 2048)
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
            pairs.append((frames.attrs["reliability"], accuracy(frames, *truth)))
    expected, found = np.array(pairs).T
    assert np.corrcoef(expected, found)[0, 1] > 0.8
    assert abs(expected.mean() - found.mean()) < 0.12


def test_the_shipped_weights_are_small():
    assert (tracker.MODEL / "weights.onnx").stat().st_size < 2 * 2**20


def test_two_whistles_in_a_simple_ratio_are_two_voices():
    voices = voices_in(in_noise(tone(3000 + 40 * TIME, 0.5, RATE, (1,)) + tone(4000 - 40 * TIME, 0.5, RATE, (1,))))
    medians = sorted(np.median(voice.contour.f0_hz[voice.contour.voiced]) for voice in voices[:2])
    np.testing.assert_allclose(medians, [3010, 3990], rtol=0.005)
    assert all(voice.voicing < 0.5 for voice in voices[2:])  # their common divisor


def test_voices_keep_their_own_course_through_a_crossing():
    rising, falling = 2000 * 2 ** (1.6 * TIME), 3500 * 2 ** (-1.6 * TIME)
    voices = voices_in(in_noise(tone(rising, 0.5, RATE, (1, 0.2)) + 0.7 * tone(falling, 0.5, RATE, (1, 0.1))))
    assert share_followed(voices[0], 0.25 + TIME, rising) > 0.9
    assert share_followed(voices[1], 0.25 + TIME, falling) > 0.85


@pytest.mark.parametrize("louder_db", [6, 20])
def test_a_box_picks_its_voice_beside_a_louder_one(louder_db):
    ours, theirs = 1500 + 500 * TIME, 5200 - 900 * TIME
    samples = in_noise(tone(ours, 0.5, RATE, (1,)) * 10 ** (-louder_db / 20) + tone(theirs, 0.5, RATE, (1,)))
    assert share_followed(voices_in(samples, Box(0.24, 0.76, 1400, 1900))[0], 0.25 + TIME, ours) > 0.9


def test_a_box_picks_the_voice_that_fits_it_where_both_lie_inside():
    long, short = 3000 + 200 * TIME, 2400 * 2 ** (15 * TIME[: RATE // 5] ** 2)
    samples = in_noise(tone(long, 0.5, RATE, (1,)) + np.pad(0.7 * tone(short, 0.2, RATE, (1,)), 4800))
    found = voices_in(samples, Box(0.395, 0.605, 2300, 3750))[0]
    apart = cents(short, long[4800:-4800]) > 100  # nearer than a semitone, the two beat as one tone
    assert share_followed(found, 0.4 + TIME[: RATE // 5][apart], short[apart]) > 0.85


def test_a_note_ends_before_its_echo():
    f0_hz = 3000 + 6000 * TIME[: RATE // 10]
    tail = np.random.default_rng(0).standard_normal(len(TIME)) * np.exp(-TIME / 0.12)
    room = np.concatenate([[1], 0.5 * tail / np.linalg.norm(tail)])
    found = voices_in(in_noise(np.convolve(tone(f0_hz, 0.1, RATE), room)))[0]
    np.testing.assert_allclose(voiced_span(found), [0.25, 0.35], atol=0.012)


def test_hum_is_no_voice_beside_a_call():
    samples = in_noise(0.2 * tone(2200 + 900 * TIME, 0.5, RATE, (1,)), 1, 1)
    time = np.arange(len(samples)) / RATE
    samples += sum(0.1 / order * np.sin(2 * np.pi * 60 * order * time) for order in (1, 2, 3, 5))
    found = biopitch.track(samples, RATE).dropna(subset="f0_hz")
    assert found["time_s"].between(0.99, 1.51).all()
    assert cents(found["f0_hz"].median(), 2425) < 20


def test_a_bark_of_noise_has_no_reliable_contour():
    burst = synthetic.coloured_noise(RATE // 5, 0.85, np.random.default_rng(1)) * np.hanning(RATE // 5)
    found = voices_in(in_noise(0.2 * burst))[0]
    assert found.contour.voiced.mean() < 0.02
    assert found.reliability < 0.3


def test_a_clip_leaves_out_a_distant_animal_and_the_next_call():
    near, distant = (
        with_calls(1.5, RATE, [(0.5, 0.4, 2000), (1.4, 0.1, 2100)]),
        with_calls(1.5, RATE, [(0.1, 0.2, 2400)]),
    )
    np.testing.assert_allclose(voiced_span(voices_in(near + 0.08 * distant)[0]), [0.5, 0.9], atol=0.015)


def test_reliability_does_not_punish_a_clean_fast_trill():
    slow, fast = (4000 * 2 ** (0.2 * np.sin(2 * np.pi * rate * TIME)) for rate in (3, 80))
    found = [voices_in(in_noise(tone(f0_hz, 0.5, RATE, (1, 0.1))))[0] for f0_hz in (slow, fast)]
    assert share_followed(found[1], 0.25 + TIME, fast) > 0.9
    assert min(voice.reliability for voice in found) > 0.85


def test_the_network_runs_only_where_something_sounds(monkeypatch):
    read_s, read_at = [], salience.read_at

    def counting(sound, stretch, *arguments):
        read_s.append(stretch.end_s - stretch.begin_s)
        return read_at(sound, stretch, *arguments)

    monkeypatch.setattr(salience, "read_at", counting)
    frames = biopitch.track(with_calls(40, RATE, [(20, 0.3, 3000)]), RATE)
    assert frames.dropna(subset="f0_hz")["time_s"].between(19.99, 20.31).all()
    assert 0.3 < sum(read_s) < 8


def test_the_work_for_one_long_box_is_in_proportion_to_its_length():
    def function_calls(seconds):
        samples = with_calls(seconds, 8000, [(begin, 0.12, 700) for begin in np.arange(0.1, seconds - 0.2, 0.25)])
        with cProfile.Profile() as profile:
            biopitch.measure(samples, 8000, selections=pd.DataFrame({"begin_s": [0], "end_s": [seconds]}))
        return pstats.Stats(profile).total_calls

    function_calls(1)  # for the imports
    assert function_calls(30) < 1.2 * 6 * function_calls(5)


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
        assert frames["f0_hz"].dropna().between(limits.get("fmin", 9), limits.get("fmax", rate / 2)).all()


@pytest.mark.parametrize("louder", [0, 1])
def test_two_boxes_that_hold_the_same_two_voices_get_one_each(louder):
    pitches = [f0_hz * 2 ** (0.4 * np.sin(2 * np.pi * 3 * TIME + turn)) for f0_hz, turn in [(2000, 0), (2450, 0.15)]]
    calls = [tone(f0_hz, 0.5, RATE, (1,)) * (1 if number == louder else 0.5) for number, f0_hz in enumerate(pitches)]
    boxes = pd.DataFrame({"begin_s": 0.24, "end_s": 0.76, "low_hz": [1200, 1450], "high_hz": [3700, 4300]})
    rows = biopitch.measure(in_noise(sum(calls)), RATE, selections=boxes).calls
    np.testing.assert_allclose(rows["f0_median_hz"], np.median(pitches, axis=1), rtol=0.02)


def test_two_boxes_around_one_call_both_get_it_beside_a_weaker_voice():
    samples = in_noise(tone(2000 + 400 * TIME, 0.5, RATE, (1,)) + 0.5 * tone(2900 - 300 * TIME, 0.5, RATE, (1,)))
    boxes = pd.DataFrame(
        {"begin_s": [0.24, 0.2], "end_s": [0.76, 0.8], "low_hz": [1700, 1500], "high_hz": [3200, 3600]}
    )
    np.testing.assert_allclose(biopitch.measure(samples, RATE, selections=boxes).calls["f0_median_hz"], 2100, rtol=0.01)


def test_a_sound_below_the_box_is_no_part_of_the_call():
    samples = with_calls(1, RATE, [(0.2, 0.3, 5000), (0.6, 0.1, 1700)])
    np.testing.assert_allclose(voiced_span(voices_in(samples, Box(0.15, 0.75, 4000, 6000))[0]), [0.2, 0.5], atol=0.01)


def test_a_low_voice_is_followed_far_below_its_formant():
    f0_hz = 150 * 2 ** (-1.6 * TIME)
    samples = tone(f0_hz, 0.5, RATE, [0.02 + np.exp(-(((order - 10) / 3) ** 2)) for order in range(1, 20)])
    assert share_followed(voices_in(in_noise(samples))[0], 0.25 + TIME, f0_hz) > 0.9


def test_what_is_voiced_does_not_flicker_with_a_shift_of_a_few_samples():
    rng, changes = np.random.default_rng(5), []
    for name in ("trills", "howls", "squeaks"):
        animal = replace(synthetic.ANIMALS[name], snr_db=3)
        for _ in range(3):
            samples, *_ = synthetic.call(animal, rng)
            contours = [voices_in(samples[shift:], rate=animal.rate)[0].contour for shift in (0, 3, 7)]
            voiced_s = [np.gradient(contour.time_s) @ contour.voiced for contour in contours]
            changes.append(np.ptp(voiced_s) / np.mean(voiced_s))
    assert np.mean(changes) < 0.03


def test_a_scrap_beside_a_call_does_not_hand_it_to_an_overlapping_box():
    samples = in_noise(tone(3500, 0.5, RATE, (1,)) + np.pad(0.5 * tone(2600, 0.04, RATE, (1,)), (7000, 7720)))
    sound, box = Sound.from_samples(samples, RATE), Box(0.24, 0.76, 2400, 4000)
    found = tracker.track_voices(sound, box, Hints(), neighbours=[Box(0.4, 0.9, 3000, 5000)])[0]
    assert share_followed(found, 0.26 + 0.96 * TIME, 3500) == 1


@pytest.mark.parametrize("level_db", [-20, -14])
def test_a_spell_of_subharmonics_leaves_the_f0_as_it_was_and_is_reported(level_db):
    f0_hz = 620 * 2 ** (0.1 * np.sin(2 * np.pi * TIME))
    halves = tone(f0_hz / 2, 0.5, RATE, (1, 0, 0.7, 0, 0.45, 0, 0.25)) * ((TIME > 0.15) & (TIME < 0.35))
    samples = in_noise(tone(f0_hz, 0.5, RATE, (1, 0.6, 0.4, 0.2)) + 10 ** (level_db / 20) * halves)
    [call] = biopitch.measure(samples, RATE).calls.itertuples()
    assert (call.f0_min_hz, call.f0_max_hz) == pytest.approx((f0_hz.min(), f0_hz.max()), rel=0.02)
    assert call.subharmonic_share == pytest.approx(0.4, abs=0.12)
    assert call.subharmonic_hz == pytest.approx(331, rel=0.02)
