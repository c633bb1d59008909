"""Following what the eye sees, where the tracker does not."""

import numpy as np
import pytest
from helpers import cents, noise, tone

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.core.span import Span
from biopitch.lab.corrections.contours import placed, voiced_hz
from biopitch.lab.review.retracking import Retracker
from biopitch.lab.review.ridges import snap_to_ridge
from biopitch.results.run_record import TrackSettings

RATE, BOX = 16_000, Box(0, 0.6)
FRAMES_S = np.arange(0.002, 0.6, 0.004)
LOUD = placed(FRAMES_S, np.full(len(FRAMES_S), 900.0))


def warble_hz(time_s):
    return 2200 + 300 * np.sin(2 * np.pi * 6 * time_s)


@pytest.fixture
def follow(monkeypatch):
    """Click on a quiet warble from 0.1 to 0.5 s, over a loud tone that is all the tracker ever hears."""
    monkeypatch.setattr(Retracker, "voices", lambda *arguments: [LOUD])
    warble = tone(warble_hz(np.arange(0.1, 0.5, 1 / RATE)), 0.4, RATE, partials=(1,))
    samples = noise(0.6, RATE) + tone(900, 0.6, RATE, partials=(1,)) + 0.1 * np.pad(warble, round(0.1 * RATE))

    def click(time_s, hz, span=None):
        around = Box(time_s - 0.002, time_s + 0.002, hz / 1.05, hz * 1.05)
        return Retracker(TrackSettings()).follow(Sound.from_samples(samples, RATE), BOX, LOUD, around, span, 0.01)

    return click


def test_a_click_traces_a_voice_that_the_tracker_does_not_hear(follow):
    contour = follow(0.3, warble_hz(0.3) + 40)
    during = Span(0.11, 0.49).holds(contour.time_s)
    assert cents(voiced_hz(contour)[during], warble_hz(contour.time_s[during])).max() < 30
    assert (voiced_hz(contour)[~Span(0.09, 0.51).holds(contour.time_s)] == 900).all()
    assert (np.diff(contour.time_s) > 0).all()


def test_a_span_confines_it(follow):
    contour = follow(0.3, warble_hz(0.3), Span(0.25, 0.35))
    assert contour.time_s[voiced_hz(contour) > 1000][[0, -1]] == pytest.approx([0.25, 0.35], abs=0.003)


def test_a_click_on_noise_changes_nothing(follow):
    for time_s in np.linspace(0.05, 0.55, 10):
        with pytest.raises(InputError, match="No voice"):
            follow(time_s, 4000)


def test_a_line_does_not_snap_to_noise():
    sound = Sound.from_samples(noise(0.6, RATE), RATE)
    for hz in range(500, 4000, 250):
        line = placed(FRAMES_S, np.full(len(FRAMES_S), float(hz)))
        assert (snap_to_ridge(sound, line, step_s=0.004, window_s=0.016, reach_hz=110).f0_hz == hz).all()
