"""Two animals in one found box become two boxes; one animal's two voices, an echo or a partial do not."""

import numpy as np
import pandas as pd
import pytest
from helpers import noise, tone

import biopitch
from biopitch.analysis.voices import second_voice, split_by_voice
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.voice import Voice

BOX = Box(0, 1, 1000, 9000)
TIME_S = np.arange(0, 1, 0.002)
RISING_HZ = 3000 + 2000 * TIME_S
LEVEL_HZ = np.full(len(TIME_S), 2000.0)


def voice(f0_hz, begin_s, end_s, level_db=0):
    voiced = (begin_s <= TIME_S) & (end_s > TIME_S)
    return Voice(Contour(TIME_S, f0_hz, voiced * 1.0, voiced), 0.9, 0.95, 0.01, level_db)


MAIN = voice(RISING_HZ, 0.1, 0.6)


def test_each_animal_gets_its_band_and_the_outer_edges_stay():
    (first, _), (second, its_voice) = split_by_voice(BOX, [MAIN, voice(LEVEL_HZ, 0.3, 0.9, -6)])
    np.testing.assert_allclose([first.begin_s, first.end_s, second.begin_s, second.end_s], [0, 0.6, 0.3, 1], atol=0.005)
    assert second.low_hz < 2000 < second.high_hz < first.low_hz < 3200
    assert its_voice.contour.time_s[0] == second.begin_s


def test_an_echo_a_harmonic_and_a_distant_animal_are_no_second_voice():
    echo, harmonic = voice(RISING_HZ - 300, 0.25, 0.75, -5), voice(2 * RISING_HZ, 0.1, 0.6, -3)
    for other in (echo, harmonic, voice(LEVEL_HZ, 0.3, 0.9, -20)):
        assert split_by_voice(BOX, [MAIN, other]) == []
        assert second_voice(MAIN, [other], BOX).share == 0


def test_a_voice_outside_the_box_is_left_to_its_own():
    below = voice(np.full(len(TIME_S), 950.0), 0.3, 0.9)
    assert split_by_voice(BOX, [MAIN, below]) == []
    assert second_voice(MAIN, [below], BOX).share == 0


def test_the_share_of_a_second_voice_is_of_the_calls_own_time():
    assert second_voice(MAIN, [voice(LEVEL_HZ, 0.4, 0.9)], BOX) == pytest.approx((0.4, 2000), rel=0.01)


DRAWN = pd.DataFrame({"begin_s": [0.48, 2.28], "end_s": [1.32, 3.12], "low_hz": 800, "high_hz": 15_000})


@pytest.mark.parametrize("boxes", [DRAWN, None], ids=["drawn", "found"])
def test_one_call_with_two_voices_is_one_row_that_gives_both(boxes):
    """As an orca's: a low stack, and with it a high whistle that takes a course of its own."""
    rate, share = 32_000, np.linspace(0, 1, 25_600)
    low = tone(1100 * 2 ** (0.2 * np.sin(np.pi * share)), 0.8, rate, (1, 0.5, 0.3))
    high = tone(6800 + 1800 * share, 0.8, rate, (1, 0.3))
    samples = np.pad(np.concatenate([low + high, np.zeros(rate), low]), rate // 2)
    two, one = biopitch.measure(samples + noise(len(samples) / rate, rate), rate, selections=boxes).calls.itertuples()
    assert two.f0_median_hz == pytest.approx(one.f0_median_hz, rel=0.01)
    assert two.second_voice_share > 0.8
    assert two.second_f0_hz == pytest.approx(7700, rel=0.03)
    assert one.second_voice_share == 0
    assert np.isnan(one.second_f0_hz)
