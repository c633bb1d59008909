"""The call finder, on synthetic scenes with known answers and on the real sets."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from finding_helpers import RATE, assert_spans, boxes, calls_in, note, scene, times
from helpers import noise, tone
from scipy.signal import fftconvolve

from biopitch.analysis.finding import activity, search
from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.marks import Marks
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def coloured(seconds, rate, exponent, seed=0):
    white = noise(seconds, rate, seed=seed)
    hz = np.maximum(np.fft.rfftfreq(len(white), 1 / rate), 1)
    samples = np.fft.irfft(np.fft.rfft(white) * hz ** (-exponent / 2), len(white))
    return (0.05 * samples / samples.std()).astype("f4")


@pytest.mark.parametrize(
    ("f0_hz", "seconds", "rate"),
    [
        (18, 4, 1000),
        (20, 3, 16000),
        (110, 1, 8000),
        (500, 0.4, 8000),
        (2000, 0.1, 44100),
        (8000, 0.05, 48000),
        (22000, 2, 96000),
        (45000, 0.01, 250000),
        (70000, 0.001, 500000),
        (130000, 0.003, 384000),
    ],
)
def test_calls_from_rumbles_to_bat_pulses_get_one_box_each(f0_hz, seconds, rate):
    spacing = max(2.5 * seconds, 0.02)
    begins = spacing * np.array([0.5, 1.5, 2.6])
    call = note(f0_hz, seconds, rate, partials=(1, 0.5, 0.25) if f0_hz < rate / 7 else (1,), glide_oct=0.1)
    found = boxes(scene(3.5 * spacing, [(begin, call) for begin in begins], rate), rate)
    assert_spans(found, begins, seconds, within=max(0.15 * seconds, 0.0004))
    assert all(0.25 * f0_hz < box.low_hz < f0_hz < box.high_hz for box in found)


@pytest.mark.parametrize("f0_hz", [150, 400, 900, 1500])
def test_a_stack_is_one_call_whose_band_holds_its_weak_fundamental(f0_hz):
    (box,) = boxes(scene(2, [(0.8, note(f0_hz, 0.4, partials=(0.12, 0.3, 0.6, 1, 1, 0.7), glide_oct=0.1))]))
    assert 0.3 * f0_hz < box.low_hz < f0_hz


def test_a_trill_is_a_row_for_each_note_and_a_croak_is_one_row():
    begins = 0.5 + 0.04 * np.arange(20)
    assert_spans(boxes(scene(2, [(begin, note(4000, 0.02, glide_oct=-0.5)) for begin in begins])), begins, 0.02, 0.005)
    pulses = [(0.5 + 0.016 * number, note(2600, 0.004)) for number in range(25)]
    assert_spans(boxes(scene(2, pulses)), [0.5], 0.39, within=0.01)


@pytest.mark.xfail(
    reason="a hook after 25 ms of silence gets a row of its own, as a trill's next note does", strict=True
)
def test_a_hook_belongs_to_its_note():
    begins = (0.5, 0.9, 1.3)
    notes = [(begin, note(5000, 0.08, glide_oct=-0.7)) for begin in begins]
    hooks = [(begin + 0.105, note(4300, 0.02)) for begin in begins]
    assert_spans(boxes(scene(2, notes + hooks)), begins, 0.125, within=0.01)


def test_a_call_ends_before_its_echo():
    tail = noise(0.8, RATE, level=1, seed=1) * np.logspace(0, -3, round(0.8 * RATE))
    room = np.concatenate([[1], np.zeros(200), 0.5 * tail / np.linalg.norm(tail)])
    dry = scene(4, [(begin, note(4500, 0.1, glide_oct=-0.6)) for begin in (1, 1.4, 1.8)], level=0)
    assert_spans(boxes(fftconvolve(dry, room)[: len(dry)] + noise(4, RATE)), (1, 1.4, 1.8), 0.1, within=0.03)


@pytest.mark.parametrize("level", [0, 0.002])
def test_a_noisy_call_counts(level):
    bark = np.convolve(noise(0.15, RATE, level=0.1, seed=2), np.sinc(np.arange(-8, 9) / 8) * np.cos(np.arange(17)))
    assert_spans(boxes(scene(2, [(0.5, bark), (1.2, bark)], level=level)), (0.5, 1.2), 0.15, within=0.015)


def test_a_bird_that_sings_through_a_hoot_has_its_own_box():
    hoot, chirp = boxes(scene(3, [(1, note(400, 1)), (1.4, note(5000, 0.1) / 2)]))
    assert hoot.high_hz < 1000 < chirp.low_hz


@pytest.mark.parametrize(
    ("exponent", "rate", "seconds"), [(0, 8000, 200), (1, 48000, 60), (2, 8000, 340), (1, 384000, 4)]
)
def test_coloured_noise_has_no_calls(exponent, rate, seconds):
    assert boxes(coloured(seconds, rate, exponent), rate) == []


def test_short_files_of_noise_have_no_calls():
    for seed, seconds in enumerate(np.geomspace(0.01, 3, 60)):
        assert boxes(coloured(seconds, RATE, seed % 3, seed)) == [], seconds


def test_hum_drone_and_gusts_are_background():
    hum = tone(50, 20, RATE, partials=(1, 0.6, 0.5, 0.3))
    drone = np.concatenate([np.zeros(9 * RATE), tone(6500, 11, RATE, partials=(0.2,))])
    gusts = coloured(20, RATE, 2) * 10 ** (np.sin(np.arange(20 * RATE) / RATE * 2) / 2)
    calls = scene(20, [(4, note(3000, 0.2)), (15, note(3000, 0.2))])
    assert_spans(boxes(calls + hum + drone + gusts), (4, 15), 0.2, within=0.02)
    assert boxes(noise(20, RATE) + hum) == []
    assert boxes(noise(20, RATE, 0.02) + drone + gusts) == []


def test_silence_dither_and_scraps_have_no_calls():
    dither = np.concatenate([np.zeros(RATE, "f4"), noise(2, RATE, level=3e-5)])
    padded = np.concatenate([np.zeros(3 * RATE, "f4"), noise(4, RATE)])
    for samples in (np.zeros(RATE, "f4"), np.full(RATE, 0.3, "f4"), dither, padded, noise(0.001, RATE), np.zeros(0)):
        assert boxes(samples) == []


@pytest.mark.parametrize(
    ("f0_hz", "seconds", "rate"), [(25, 5, 8000), (440, 1, 44100), (3000, 10, RATE), (8e4, 0.01, 3e5)]
)
@pytest.mark.parametrize("level", [0, 0.002])
def test_a_recording_of_nothing_but_one_tone_is_one_call(f0_hz, seconds, rate, level):
    (box,) = boxes(tone(f0_hz, seconds, rate, (1, 0.5) if f0_hz < 8e4 else (1,)) + noise(seconds, rate, level), rate)
    assert box.duration_s > 0.95 * seconds
    assert 0.5 * f0_hz < box.low_hz < f0_hz < box.high_hz


def test_fmin_and_fmax_narrow_the_search():
    samples = scene(3, [(0.5, note(1000, 0.2)), (1.5, note(3000, 0.2)), (2.2, note(5000, 0.2))])
    assert_spans(boxes(samples, fmin=2000), (1.5, 2.2), 0.2, within=0.02)
    (box,) = boxes(samples, fmin=2000, fmax=4000)
    assert 2000 <= box.low_hz < 3000 < box.high_hz <= 4000
    assert boxes(samples, fmin=30000) == []


def test_the_level_above_the_background_follows_the_call_and_not_the_gain():
    samples = scene(3, [(0.5, note(3000, 0.2)), (1.5, note(3000, 0.2) / 10**0.5)])
    near, far = (call.above_background_db for call in calls_in(samples))
    in_500_hz = 10 * np.log10(np.var(note(3000, 0.2)) / (0.002**2 * 500 / (RATE / 2)))
    assert near == pytest.approx(in_500_hz, abs=3)
    assert near - far == pytest.approx(10, abs=1)
    assert calls_in(samples / 20)[0].above_background_db == pytest.approx(near, abs=0.1)


def test_block_boundaries_do_not_move_a_call(monkeypatch):
    begins = np.arange(0.5, 39, 0.37)
    samples = scene(40, [(begin, note(3500, 0.25, glide_oct=0.3)) for begin in begins])
    whole = boxes(samples)
    monkeypatch.setattr(search, "FRAMES_PER_RUN", 40 * activity.GRID)
    in_blocks = boxes(samples)
    assert len(whole) == len(begins)
    np.testing.assert_allclose(times(in_blocks), times(whole), atol=1e-5)
    assert [(box.low_hz, box.high_hz) for box in in_blocks] == [(box.low_hz, box.high_hz) for box in whole]
    np.testing.assert_allclose(times(boxes(samples[1234:])) + 1234 / RATE, times(whole), atol=0.002)


def test_memory_does_not_grow_with_the_recording():
    loop = scene(64, [(30, note(1200, 0.3, 4000))], 4000)

    def peak_bytes(minutes):
        sound = Sound(lambda start, stop: loop[np.arange(start, stop) % len(loop)], minutes * len(loop), 4000)
        tracemalloc.start()
        assert len(list(find_calls(sound, Band(600, 2000)))) == minutes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(45) < 1.2 * peak_bytes(15)


def f1(recordings):
    """Labels hardly overlap each other, so counting those with a box over half their union is all but one to one."""
    right = total = 0
    for labels, found in recordings:
        shared = np.minimum.outer(labels[:, 1], found[:, 1]) - np.maximum.outer(labels[:, 0], found[:, 0])
        union = np.maximum.outer(labels[:, 1], found[:, 1]) - np.minimum.outer(labels[:, 0], found[:, 0])
        fits = shared >= union / 2
        right += min(fits.any(axis=0).sum(), fits.any(axis=1).sum())
        total += len(labels) + len(found)
    return 2 * right / total


def test_f1_on_the_real_sets(data):
    plain, with_examples = [], []
    for table in sorted((data / "detection").glob("*.examples.csv")):
        folder = table.with_name(table.name.split(".")[0])
        sounds = {path.name: Sound.from_samples(*sf.read(path, dtype="float32")) for path in folder.glob("*.flac")}
        labels = {name: pd.read_csv((folder / name).with_suffix(".csv")) for name in sounds}
        spans = {name: rows[["begin_s", "end_s"]].to_numpy(float) for name, rows in labels.items()}
        examples = pd.read_csv(table).sort_values("begin_s").to_numpy()
        like = learn_detector([Marks(name, partial(sounds.get, name), [Box(*limits)]) for name, *limits in examples])
        for scores, option in ((plain, None), (with_examples, like)):
            found = {
                name: times([call.box for call in (option.find(sounds[name]) if option else find_calls(sounds[name]))])
                for name in sounds
            }
            scores.append(f1((spans[name], found[name]) for name in sounds))
    assert len(plain) == 6
    assert np.mean(plain) > 0.77, plain
    assert np.mean(with_examples) > 0.83, with_examples


def test_a_sweep_from_ultrasound_down_to_audible_sound_is_one_whole_call():
    rate, begins = 200_000, (0.1, 0.3, 0.5)
    found = boxes(scene(0.7, [(begin, note(21_000, 0.04, rate, glide_oct=-1.8)) for begin in begins], rate), rate)
    assert_spans(found, begins, 0.04, within=0.004)
    assert all(box.high_hz > 36_000 for box in found)


def test_a_lone_call_in_a_brief_clip_is_found(data):
    clips = [sf.read(path) for path in sorted((data / "calls/mice").glob("*.wav"))]
    assert np.mean([bool(boxes(samples, rate)) for samples, rate in clips]) > 0.96
