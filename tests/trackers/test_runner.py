"""The rules that the runner holds every tracker to."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import cents, noise, tone, with_calls

from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.core.voice import Voice
from biopitch.trackers import base, registry, silence, slowed
from biopitch.trackers.base import FrameGrid
from biopitch.trackers.runner import track

RATE = 16_000
CALL = Sound.from_samples(with_calls(1.5, RATE, [(0.5, 0.5, 440)]), RATE)
BOX = Box(0.45, 1.05)


class Stubborn(slowed.SlowedTracker):
    """Hears one pitch in everything."""

    def __init__(self, f0_hz):
        self.f0_hz, self.rates = f0_hz, []

    def estimate(self, samples, rate, request):
        self.rates.append(rate)
        ones = np.ones(len(request.time_s))
        return Contour(request.time_s, self.f0_hz * ones, ones, ones > 0)


def test_a_named_tracker_is_judged_but_never_unvoiced():
    right, wrong = (track(Stubborn(f0_hz), CALL, BOX, Hints()).voice for f0_hz in (440, 600))
    assert right.reliability > 0.7
    assert wrong.reliability < 0.05
    assert wrong.contour.voiced.all()
    only_noise = Sound.from_samples(noise(1.5, RATE), RATE)
    assert track(Stubborn(440), only_noise, BOX, Hints()).voice.contour.voiced.all()


def test_it_says_who_chose_the_slowdown():
    bat = Sound.from_samples(tone(42_000, 0.02, 250_000), 250_000)
    chosen, given = (track(registry.load("praat"), bat, None, Hints(slowdown=factor)) for factor in (None, 50))
    assert (chosen.slowdown, chosen.slowdown_chosen) == (128, True)
    assert (given.slowdown, given.slowdown_chosen) == (50, False)
    ours = track(registry.load("biopitch"), bat, None, Hints())
    assert (ours.slowdown, ours.slowdown_chosen) == (None, False)


def test_a_call_that_ours_leaves_unvoiced_is_slowed_by_its_guess(monkeypatch):
    guess = Contour(np.array([0.6, 0.9]), np.full(2, 5000.0), np.full(2, 0.2), np.zeros(2, bool))
    monkeypatch.setattr(base, "track_voices", lambda *_, **__: [Voice(guess, 0, 0, 0)])
    assert track(Stubborn(300), CALL, BOX, Hints()).slowdown == 16


def test_a_rival_in_a_study_owes_nothing_to_our_tracker(monkeypatch):
    monkeypatch.delattr(base, "track_voices")
    voice = track(registry.load("praat"), CALL, BOX, Hints(slowdown=1), judge=False).voice
    assert cents(np.median(voice.contour.f0_hz[voice.contour.voiced]), 440) < 5
    assert np.isnan(voice.reliability)


def test_ours_keeps_its_own_frames_and_reliability_unless_given_a_grid():
    heard = base.track_voices(CALL, BOX, Hints())[0]
    own = track(registry.load("biopitch"), CALL, BOX, Hints()).voice
    np.testing.assert_equal(own.contour, heard.contour)
    assert own.reliability == pytest.approx(heard.reliability)
    grid = FrameGrid(0.6 + 0.013 * np.arange(20), 0.013)
    contour = track(registry.load("biopitch"), CALL, BOX, Hints(), grid=grid).voice.contour
    assert contour.time_s is grid.time_s
    assert cents(contour.f0_hz, 440).max() < 20


def test_digital_silence_is_unvoiced_but_a_coarse_low_call_is_not(monkeypatch):
    monkeypatch.setattr(silence, "_BLOCK_SAMPLES", 3000)
    three_levels = np.round(np.sin(2 * np.pi * 20 * np.arange(RATE) / RATE + 1) * 100).clip(-1, 1) / 2**15
    sound = Sound.from_samples(np.concatenate([np.zeros(RATE), three_levels, np.full(RATE, 0.1)]), RATE)
    contour = track(Stubborn(20), sound, None, Hints(slowdown=1, step_s=0.005), judge=False).voice.contour
    assert contour.voiced[(contour.time_s > 1.01) & (contour.time_s < 1.99)].all()
    silent = (contour.time_s < 0.99) | (contour.time_s > 2.05)
    assert not contour.voiced[silent].any()
    assert not contour.confidence[silent].any()


def test_no_frame_outside_the_limits_is_voiced():
    for box, hints in ((BOX, Hints(fmax=500)), (replace(BOX, low_hz=300, high_hz=500), Hints())):
        assert not track(Stubborn(600), CALL, box, replace(hints, slowdown=1), judge=False).voice.contour.voiced.any()
    glide = Sound.from_samples(tone(np.geomspace(400, 900, RATE), 1, RATE), RATE)
    contour = track(registry.load("biopitch"), glide, None, Hints(fmin=500, fmax=700)).voice.contour
    assert 500 <= contour.f0_hz[contour.voiced].min() < contour.f0_hz[contour.voiced].max() <= 700


def test_a_long_sound_is_read_in_blocks_that_leave_no_seam(monkeypatch):
    monkeypatch.setattr(slowed, "BLOCK_SAMPLES", 8000)
    monkeypatch.setattr(silence, "_BLOCK_SAMPLES", 8000)
    f0_hz, reads = np.geomspace(300, 600, 4 * RATE), []
    samples = tone(f0_hz, 4, RATE)
    sound = Sound(lambda start, stop: reads.append(stop - start) or samples[start:stop], len(samples), RATE)
    contour = track(registry.load("praat"), sound, None, Hints(slowdown=1), judge=False).voice.contour
    assert max(reads) < 12_000
    np.testing.assert_allclose(contour.time_s, np.arange(400) / 100)
    assert cents(contour.f0_hz, f0_hz[::160])[10:-10].max() < 2


def test_resampling_sets_a_trackers_rate_and_so_its_ceiling():
    tracker = Stubborn(440)
    track(tracker, CALL, BOX, Hints(slowdown=4), resample_hz=8000, judge=False)
    assert tracker.rates == [2000]
    whistle = Sound.from_samples(tone(5000, 0.3, 32_000, partials=(1,)), 32_000)
    for resample_hz, is_heard in ((None, True), (8000, False)):
        voice = track(registry.load("praat"), whistle, None, Hints(slowdown=5), resample_hz=resample_hz).voice
        assert (cents(voice.contour.f0_hz, 5000) < 50).any() == is_heard


@pytest.mark.parametrize("name", ["biopitch", "praat"])
def test_a_box_beyond_the_sound_is_refused(name):
    with pytest.raises(InputError, match="holds no samples"):
        track(registry.load(name), CALL, Box(2, 3), Hints())
