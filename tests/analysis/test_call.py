"""From a box to a row."""

import math
import tracemalloc

import numpy as np
import pytest
import soundfile as sf
from helpers import cents, noise, tone

from biopitch.analysis.call import measure_box, measure_given_contour
from biopitch.analysis.neighbours import Neighbours, reach_s
from biopitch.core.box import Box
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.io.audio import Recording
from biopitch.trackers import registry
from biopitch.trackers.runner import track

RATE = 16_000


def boxed(samples, *limits, **options):
    return measure_box(registry.load("biopitch"), Sound.from_samples(samples, RATE), Box(*limits), **options)


@pytest.fixture(scope="module")
def call():
    progress = np.linspace(0, 1, RATE // 2)
    samples = noise(2.5, RATE, 0.01)
    samples[RATE : RATE + len(progress)] += tone(
        600 * 2 ** (0.4 * np.sin(2 * np.pi * progress)), 0.5, RATE, (0.3, 1, 0.6, 0.3)
    )
    return samples


def test_the_size_of_a_box_does_not_matter(call):
    tight = boxed(call, 0.98, 1.52, 420, 850)
    assert (tight.reason, tight.measures.n_inflections) == ("", 2)
    for box in ((0.925, 1.575, 380, 900), (0.98, 1.52, 420, 3500)):
        loose, expected = vars(boxed(call, *box).measures), vars(tight.measures)
        for name in ("f0_median_hz", "f0_min_hz", "f0_max_hz", "f0_start_hz", "f0_end_hz", "duration_s"):
            assert loose[name] == pytest.approx(expected[name], rel=0.03), name
        for name in ("fm_med_hz_per_s", "salience", "ofr", "n_inflections", "voiced_fraction"):
            assert loose[name] == pytest.approx(expected[name], rel=0.1), name


def test_doubts_about_the_box(call):
    assert "range's edge" in boxed(call, 0.98, 1.52, 420, 700).reason
    assert boxed(call, 0.3, 2.2, 420, 850).reason == "fills little of the box"
    assert boxed(call, 0, 2.5).reason == ""  # a clip may have margins of any length
    for other, reason in (
        (Box(1.4, 1.8, 800, 2000), "overlapping another box"),
        (Box(1.4, 1.8, 900, 2000), ""),
        (Box(1.52, 1.8, 420, 850), ""),
        (Box(1.4, 1.8, channel=2), ""),
    ):
        assert boxed(call, 0.98, 1.52, 420, 850, 1, others=[other]).reason == reason


def test_a_box_around_a_stack_without_its_fundamental():
    samples = noise(2, RATE)
    samples[RATE // 2 :][:RATE] += tone(np.linspace(120, 140, RATE), 1, RATE, (0, 1, 0.8, 0.8, 0.5, 0.4))
    row = boxed(samples, 0.45, 1.55, 210, 900)
    assert cents(row.measures.f0_median_hz, 130) < 20
    assert row.reason == "F0 below the box"


@pytest.mark.parametrize(("f0_hz", "first_harmonic"), [(230, 3), (590, 3), (410, 4), (600, 4)])
def test_a_box_that_begins_several_harmonics_above_the_f0(f0_hz, first_harmonic):
    partials = (*[0] * (first_harmonic - 1), 0.2, 0.5, 0.8, 1, 1, 0.8, 0.5, 0.2)
    samples = noise(1, RATE)
    samples[RATE // 4 :][: RATE // 4] += tone(f0_hz * np.linspace(0.95, 1.05, RATE // 4), 0.25, RATE, partials)
    row = boxed(samples, 0.24, 0.51, 0.85 * first_harmonic * f0_hz, 7500)
    assert cents(row.measures.f0_median_hz, f0_hz) < 20


def test_a_given_contour_is_measured_as_a_tracked_one(call):
    sound, tracked = Sound.from_samples(call, RATE), boxed(call, 0.98, 1.52, 420, 850)
    same = measure_given_contour(sound, tracked.box, tracked.contour)
    np.testing.assert_equal(vars(same.measures), vars(tracked.measures))
    assert math.isnan(same.reliability)
    doubled = measure_given_contour(sound, tracked.box, tracked.contour._replace(f0_hz=2 * tracked.contour.f0_hz))
    assert doubled.measures.f0_median_hz == pytest.approx(2 * tracked.measures.f0_median_hz, rel=0.01)
    silenced = measure_given_contour(sound, tracked.box, tracked.contour._replace(voiced=tracked.contour.time_s < 0))
    assert silenced.status == "unvoiced"
    assert math.isnan(silenced.measures.f0_median_hz)


def test_a_named_trackers_contour_is_its_own(call):
    samples = call.copy()
    samples[round(1.7 * RATE) :][: RATE // 5] += 0.03 * tone(500, 0.2, RATE) / 0.2  # a distant neighbour
    praat, sound, box = registry.load("praat"), Sound.from_samples(samples, RATE), Box(0.9, 2)
    measured = measure_box(praat, sound, box).contour
    np.testing.assert_equal(measured, track(praat, sound, box, Hints()).voice.contour)
    assert measured.voiced[measured.time_s > 1.7].any()


def test_a_selection_late_in_an_hour_is_read_alone(call, tmp_path):
    with sf.SoundFile(tmp_path / "hour.wav", "w", RATE, 1) as file:
        for _ in range(59):
            file.write(np.zeros(60 * RATE, "i2"))
        file.write(call)
    expected = boxed(call, 0.98, 1.52).contour
    tracemalloc.start()
    sound = Recording(tmp_path / "hour.wav").sound(1)
    found = measure_box(registry.load("biopitch"), sound, Box(3540.98, 3541.52)).contour
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    times = np.linspace(1.02, 1.48, 50)
    late_hz = np.interp(times + 3540, found.time_s, found.f0_hz)
    assert cents(late_hz, np.interp(times, expected.time_s, expected.f0_hz)).max() < 20


def test_neighbours_are_those_that_a_full_search_finds():
    rng = np.random.default_rng(0)
    boxes = [Box(begin, begin + rng.lognormal(-2, 1.5)) for begin in rng.uniform(0, 60, 200)]
    neighbours = Neighbours(boxes[:100])
    for box in boxes[100:]:
        neighbours.add(box)
    for box in boxes:
        near = [o for o in boxes if o is not box and max(o.begin_s - box.end_s, box.begin_s - o.end_s) <= reach_s(box)]
        assert set(neighbours.of(box)) == set(near)
