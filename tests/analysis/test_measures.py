import numpy as np
import pytest

from biopitch.analysis.measures.contour import measure_contour
from biopitch.core.contour import Contour
from biopitch.lab.review_page import playback_speed

TIME = np.arange(1000) / 1000


def measured(f0_hz, voiced=None, time_s=TIME):
    return measure_contour(
        Contour(time_s, f0_hz, np.ones(len(f0_hz)), np.isfinite(f0_hz) if voiced is None else voiced)
    )


def test_a_linear_sweep():
    found = measured(2000 - 1000 * TIME)
    expected = {"f0_start_hz": 2000, "f0_end_hz": 1000, "f0_median_hz": 1500, "f0_05pc_hz": 1050, "f0_max_hz": 2000}
    expected |= {"slope_hz_per_s": -1000, "fm_95pc_hz_per_s": 1000, "slope_oct_per_s": -1, "duration_s": 1}
    expected |= {"voiced_fraction": 1, "n_gaps": 0, "n_inflections": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=3e-3)


def test_nothing_is_differenced_across_a_gap_or_a_leap():
    found = measured(np.select([TIME < 0.3, TIME < 0.8], [1000.0, 1200], 2400), (TIME < 0.3) | (TIME >= 0.5))
    assert (found["fm_95pc_hz_per_s"], found["slope_hz_per_s"]) == pytest.approx((0, 0), abs=1e-6)
    assert [found[name] for name in ("n_gaps", "longest_gap_s", "voiced_fraction", "n_leaps")] == pytest.approx(
        [1, 0.2, 0.8, 1]
    )


def test_inflections_count_turns_but_not_jitter():
    jitter = 2 ** np.random.default_rng(0).normal(0, 0.003, 1000)
    assert measured(1000 * jitter * 2 ** (0.2 * np.sin(2 * np.pi * 3 * TIME)))["n_inflections"] == 6
    assert measured(1000 * jitter)["n_inflections"] == 0


def test_percentiles_weigh_time_not_frames():
    time_s = np.concatenate([np.arange(0, 1, 0.001), np.arange(1, 4, 0.1)])
    assert measured(np.where(time_s < 1, 900.0, 100), time_s=time_s)["f0_median_hz"] == 100


def test_no_voiced_frame_gives_no_numbers():
    assert measured(np.full(1000, np.nan)) == {}


@pytest.mark.parametrize("f0_hz", [10, 60, 440, 9000, 150_000])
def test_playback_is_audible(f0_hz):
    assert 100 <= f0_hz * playback_speed(f0_hz) <= 6000
