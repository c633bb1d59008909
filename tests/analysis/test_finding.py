"""The call finder, on synthetic scenes with known answers and on the real sets."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import noise, tone
from scipy.signal import fftconvolve

from biopitch.analysis.finding import activity, search
from biopitch.analysis.finding.examples import describe_examples
from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.finding.like import find_like
from biopitch.core.box import Band, Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RATE = 22050


def note(f0_hz, seconds, rate=RATE, partials=(1,), glide_oct=0.0):
    contour = f0_hz * 2 ** (glide_oct * np.linspace(-0.5, 0.5, round(seconds * rate)))
    samples = tone(contour, seconds, rate, partials)
    return samples * np.minimum(1, 10 * np.sin(np.linspace(0, np.pi, len(samples)))).astype("f4")


def scene(seconds, notes, rate=RATE, level=0.002):
    """Faint noise with each (begin, samples) added."""
    samples = noise(seconds, rate, level)
    for begin_s, call in notes:
        samples[round(begin_s * rate) :][: len(call)] += call
    return samples


def coloured(seconds, rate, exponent, seed=0):
    white = noise(seconds, rate, seed=seed)
    hz = np.maximum(np.fft.rfftfreq(len(white), 1 / rate), 1)
    samples = np.fft.irfft(np.fft.rfft(white) * hz ** (-exponent / 2), len(white))
    return (0.05 * samples / samples.std()).astype("f4")


def calls_in(samples, rate=RATE, fmin=None, fmax=None, like=None):
    sound, band = Sound.from_samples(np.asarray(samples, "f4"), rate), Band.between(fmin, fmax)
    return list(find_like(sound, like, band) if like else find_calls(sound, band))


def boxes(samples, rate=RATE, **options):
    return [call.box for call in calls_in(samples, rate, **options)]


def times(found):
    return np.array([(box.begin_s, box.end_s) for box in found]).reshape(-1, 2)


def assert_spans(found, begins_s, seconds, within):
    np.testing.assert_allclose(times(found), [(begin, begin + seconds) for begin in begins_s], atol=within)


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
    assert all(0.4 * f0_hz < box.low_hz < f0_hz < box.high_hz for box in found)


@pytest.mark.parametrize("f0_hz", [150, 400, 900, 1500])
def test_a_stack_is_one_call_whose_band_holds_its_weak_fundamental(f0_hz):
    (box,) = boxes(scene(2, [(0.8, note(f0_hz, 0.4, partials=(0.12, 0.3, 0.6, 1, 1, 0.7), glide_oct=0.1))]))
    assert 0.3 * f0_hz < box.low_hz < f0_hz


def test_a_trill_is_a_row_for_each_note_and_a_croak_is_one_row():
    begins = 0.5 + 0.04 * np.arange(20)
    assert_spans(boxes(scene(2, [(begin, note(4000, 0.02, glide_oct=-0.5)) for begin in begins])), begins, 0.02, 0.005)
    pulses = [(0.5 + 0.016 * number, note(2600, 0.004)) for number in range(25)]
    assert_spans(boxes(scene(2, pulses)), [0.5], 0.39, within=0.01)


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


def test_two_whistles_that_overlap_are_two_boxes():
    first, second = boxes(scene(1.5, [(0.3, note(3000, 0.5)), (0.45, note(4000, 0.5))]))
    assert_spans([first, second], (0.3, 0.45), 0.5, within=0.02)
    assert first.low_hz < 3000 < first.high_hz <= second.low_hz < 4000 < second.high_hz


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


WANTED = note(3000, 0.1, glide_oct=0.6)


@pytest.fixture(scope="module")
def like():
    sound = Sound.from_samples(scene(6, [(begin, WANTED) for begin in range(1, 6)]), RATE)
    return describe_examples((sound, Box(begin, begin + 0.1)) for begin in range(1, 6))


@pytest.mark.parametrize(
    "other",
    [note(6000, 0.1, glide_oct=0.6), note(3000, 0.6, glide_oct=0.6), WANTED / 15, WANTED[::-1]],
    ids=["band", "length", "level", "sound"],
)
def test_like_leaves_out_calls_that_differ(like, other):
    samples = scene(4, [(0.5, WANTED), (1.5, other), (3, WANTED / 2)])
    assert_spans(boxes(samples, like=like), (0.5, 3), 0.1, within=0.015)


def test_like_joins_slow_pulses_if_the_examples_do():
    begins = np.arange(1, 8.0)
    samples = scene(9, [(begin + 0.04 * pulse, note(3000, 0.015)) for begin in begins for pulse in range(8)])
    assert len(boxes(samples)) == 8 * len(begins)
    like = describe_examples((Sound.from_samples(samples, RATE), Box(begin, begin + 0.3)) for begin in begins[:4])
    assert_spans(boxes(samples, like=like), begins, 0.295, within=0.01)


def hooked_song(hook_s, gap_s):
    """Ten notes of 0.08 s, of which every other one from the fifth has a hook; and the limits of each."""
    notes, spans = [], []
    for number, begin in enumerate(0.5 + 0.4 * np.arange(10)):
        has_hook = number in (4, 6, 8)
        notes.append((begin, note(5000, 0.08, glide_oct=-0.5)))
        if has_hook:
            notes.append((begin + 0.08 + gap_s, note(4600, hook_s)))
        spans.append((begin, begin + 0.08 + has_hook * (gap_s + hook_s)))
    return scene(6, notes), spans


def like_those(samples, spans):
    return describe_examples((Sound.from_samples(samples, RATE), Box(*span)) for span in spans)


def test_like_joins_a_gap_that_only_one_example_holds():
    samples, spans = hooked_song(hook_s=0.07, gap_s=0.04)
    assert len(boxes(samples)) == 13
    like = like_those(samples, spans[:5])
    np.testing.assert_allclose(times(boxes(samples, like=like)), spans, atol=0.01)

    trill_begins = 0.5 + 0.16 * np.arange(8)  # as close as a hook, but two together outlast every example
    trill = scene(3, [(begin, note(5000, 0.12, glide_oct=-0.5)) for begin in trill_begins])
    assert_spans(boxes(trill, like=like), trill_begins, 0.12, within=0.01)


def test_like_keeps_a_brief_hook_though_no_example_has_one():
    samples, spans = hooked_song(hook_s=0.025, gap_s=0.03)
    whole_notes = scene(6, [(begin, note(5000, 0.13, glide_oct=-0.5)) for begin in range(1, 6)])
    like = like_those(whole_notes, [(begin, begin + 0.13) for begin in range(1, 6)])
    np.testing.assert_allclose(times(boxes(samples, like=like)), spans, atol=0.01)


@pytest.mark.parametrize(
    ("margins_s", "expected_s"),
    [([0.015] * 5, 0.015), ([0.05, 0, 0, 0, 0], 0), ([0.06] * 5, 0.025)],
    ids=["all agree", "one careless box", "at most a quarter of the call"],
)
def test_like_ends_rows_where_most_examples_end(margins_s, expected_s):
    begins = range(1, 6)
    samples = scene(6, [(begin, WANTED) for begin in begins])
    spans = [(begin, begin + 0.1 + margin) for begin, margin in zip(begins, margins_s, strict=True)]
    assert_spans(boxes(samples, like=like_those(samples, spans)), begins, 0.1 + expected_s, within=0.005)


def test_bad_examples_are_refused_and_empty_ones_counted():
    sound = Sound.from_samples(scene(3, [(1, WANTED)]), RATE)
    for examples, cause in [([], "at least one"), ([Box(5, 6)], "lasts 3 s"), ([Box(2, 2.1)], "above the background")]:
        with pytest.raises(InputError, match=cause):
            describe_examples((sound, box) for box in examples)
    assert describe_examples([(sound, Box(1, 1.1)), (sound, Box(2, 2.1))]).n_unheard == 1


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
        like = describe_examples((sounds[name], Box(*limits)) for name, *limits in pd.read_csv(table).to_numpy())
        for scores, option in ((plain, None), (with_examples, like)):
            found = {
                name: times(
                    [call.box for call in (find_like(sounds[name], option) if option else find_calls(sounds[name]))]
                )
                for name in sounds
            }
            scores.append(f1((spans[name], found[name]) for name in sounds))
    assert len(plain) == 5
    assert np.mean(plain) > 0.77, plain
    assert np.mean(with_examples) > 0.83, with_examples
