"""How much of a contour a click replaces."""

import numpy as np

from biopitch.core.box import Box
from biopitch.lab.corrections.contours import placed, voiced_hz
from biopitch.lab.review.retracking import Retracker
from biopitch.results.run_record import TrackSettings

TIME_S = np.arange(100) / 100


def contour_of(*notes):
    """Each note is (first frame, stop frame, F0)."""
    f0_hz = np.full(100, np.nan)
    for start, stop, hz in notes:
        f0_hz[start:stop] = hz
    return placed(TIME_S, f0_hz)


def after_click(monkeypatch, contour, voice):
    monkeypatch.setattr(Retracker, "voices", lambda *arguments: [contour, voice])
    click = Box(0.495, 0.505, voice.f0_hz[50] / 1.05, voice.f0_hz[50] * 1.05)
    return voiced_hz(Retracker(TrackSettings()).follow(None, Box(0, 1), contour, click, None, 0.01))


def test_a_piece_at_the_right_octave_mends_the_whole_wrong_stroke_and_leaves_the_rest(monkeypatch):
    wrong = contour_of((0, 30, 2000), (30, 70, 1000), (70, 100, 2000))
    assert (after_click(monkeypatch, wrong, contour_of((35, 60, 2000))) == 2000).all()


def test_a_short_piece_does_not_drag_a_long_stroke_with_it(monkeypatch):
    result = after_click(monkeypatch, contour_of((0, 100, 1000)), contour_of((45, 55, 2000)))
    np.testing.assert_array_equal(result, contour_of((0, 100, 1000), (45, 55, 2000)).f0_hz)


def test_another_animal_replaces_the_first_wholly(monkeypatch):
    other = contour_of((30, 80, 1400))
    np.testing.assert_array_equal(after_click(monkeypatch, contour_of((0, 100, 1000)), other), other.f0_hz)


def test_a_missed_note_is_added(monkeypatch):
    result = after_click(monkeypatch, contour_of((0, 30, 1000)), contour_of((40, 60, 1400)))
    np.testing.assert_array_equal(result, contour_of((0, 30, 1000), (40, 60, 1400)).f0_hz)
