"""Two animals in one found box become two boxes; an echo or a partial does not."""

import numpy as np

from biopitch.analysis.finding.voices import split_by_voice
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.voice import Voice

BOX = Box(0, 1, 1000, 9000)
TIME_S = np.arange(0, 1, 0.002)
RISING_HZ = 3000 + 2000 * TIME_S


def voice(f0_hz, begin_s, end_s, level_db=0):
    voiced = (begin_s <= TIME_S) & (end_s > TIME_S)
    return Voice(Contour(TIME_S, f0_hz, voiced * 1.0, voiced), 0.9, 0.95, 0.01, level_db)


MAIN = voice(RISING_HZ, 0.1, 0.6)


def test_each_animal_gets_its_band_and_the_outer_edges_stay():
    first, second = split_by_voice(BOX, [MAIN, voice(np.full(len(TIME_S), 2000.0), 0.3, 0.9, -6)])
    np.testing.assert_allclose([first.begin_s, first.end_s, second.begin_s, second.end_s], [0, 0.6, 0.3, 1], atol=0.005)
    assert second.low_hz < 2000 < second.high_hz < first.low_hz < 3200


def test_an_echo_a_harmonic_and_a_distant_animal_leave_the_box_whole():
    echo, harmonic = voice(RISING_HZ - 300, 0.25, 0.75, -5), voice(2 * RISING_HZ, 0.1, 0.6, -3)
    distant = voice(np.full(len(TIME_S), 2000.0), 0.3, 0.9, -20)
    below_the_box = voice(np.full(len(TIME_S), 950.0), 0.3, 0.9)
    for other in (echo, harmonic, distant, below_the_box):
        assert split_by_voice(BOX, [MAIN, other]) == [BOX]
