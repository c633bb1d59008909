"""A drawn call has its sound where its axes say."""

import matplotlib as mpl
import numpy as np
import pytest
from helpers import noise, tone
from matplotlib.figure import Figure

from biopitch.analysis.drawing.call import draw_call
from biopitch.analysis.drawing.view import View, share_scales, suit_view
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.sound import Sound
from biopitch.dsp.spectrogram import spectrogram_between


def sweep(rate, low_hz, high_hz, duration_s, partials=(1,)):
    """A sound with a sweep in its middle third, and the sweep's box and contour."""
    f0_hz = np.linspace(low_hz, high_hz, round(duration_s * rate))
    samples = np.pad(tone(f0_hz, duration_s, rate, partials), len(f0_hz))
    samples += noise(len(samples) / rate, rate)
    time_s, ones = np.linspace(duration_s, 2 * duration_s, 100), np.ones(100)
    contour = Contour(time_s, np.linspace(low_hz, high_hz, 100), ones, ones > 0)
    return Sound.from_samples(samples, rate), Box(duration_s, 2 * duration_s), contour


@pytest.mark.parametrize(
    ("rate", "low_hz", "high_hz", "duration_s", "unit"),
    [(44_100, 15, 25, 4, "Hz"), (22_050, 2000, 5000, 0.2, "kHz"), (384_000, 90_000, 45_000, 0.004, "kHz")],
)
def test_the_ridge_lies_under_the_contour_from_elephants_to_bats(rate, low_hz, high_hz, duration_s, unit):
    sound, box, contour = sweep(rate, low_hz, high_hz, duration_s)
    settings = dict(mpl.rcParams)
    ax = draw_call(sound, box, contour, Figure().subplots())
    levels, (left, right, bottom, top) = ax.images[0].get_array(), ax.images[0].get_extent()
    columns = ((contour.time_s - left) / (right - left) * levels.shape[1]).astype(int)
    ridge_hz = bottom + (levels[:, columns].argmax(axis=0) + 0.5) / len(levels) * (top - bottom)
    assert ridge_hz[15:-15] == pytest.approx(contour.f0_hz[15:-15], rel=0.005)
    assert ax.lines[0].get_ydata()[:-1] == pytest.approx(contour.f0_hz)
    assert max(low_hz, high_hz) < ax.get_ylim()[1] < 1.5 * max(low_hz, high_hz)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time (s)", f"Frequency ({unit})")
    assert dict(mpl.rcParams) == settings


def test_the_strongest_harmonic_is_in_the_picture_and_apart_from_its_neighbours():
    view = suit_view(*sweep(8000, 100, 110, 0.3, partials=(0.1, 0.2, 0.3, 0.5, 1)))
    assert 550 < view.high_hz < 1000
    assert view.window_s >= 4 / 100


def test_a_gap_breaks_the_line_and_a_call_without_a_pitch_has_none():
    sound, box, contour = sweep(8000, 500, 600, 0.5)
    gapped = contour._replace(voiced=np.abs(np.arange(100) - 50) > 10)
    line = draw_call(sound, box, gapped, Figure().subplots()).lines[0]
    assert np.flatnonzero(np.isnan(line.get_ydata())).tolist() == [40, 80]
    for heard in (sound, Sound.from_samples(np.zeros(12_000, "f4"), 8000)):
        ax = draw_call(heard, box, contour._replace(voiced=np.zeros(100, bool)), Figure().subplots())
        assert not ax.lines
        assert np.isfinite(ax.images[0].get_array()).all()


def test_a_long_stretch_is_read_in_blocks_and_misses_no_short_note():
    rate, reads = 16_000, []
    samples = np.zeros(300 * rate, "f4")
    samples[round(200.31 * rate) :][:160] = tone(3000, 0.01, rate, (1,))
    sound = Sound(lambda start, stop: reads.append(stop - start) or samples[start:stop], len(samples), rate)
    picture = spectrogram_between(sound, 0, 300, window_s=0.02, top_hz=4000, columns=300, rows=64)
    row, column = np.unravel_index(picture.level_db.argmax(), picture.level_db.shape)
    assert (picture.frequency_hz[row], column) == (pytest.approx(3000, abs=50), 200)
    assert max(reads) < len(samples) / 2


def test_wind_below_a_call_does_not_wash_it_out():
    sound, box, contour = sweep(8000, 1000, 1200, 0.5)
    samples = sound.read(0, sound.n_samples) / 100 + tone(50, 1.5, 8000, (1,))
    levels = draw_call(Sound.from_samples(samples, 8000), box, contour, Figure().subplots()).images[0].get_array()
    assert levels[len(levels) // 2 :].max() == 0


def test_only_alike_calls_share_their_scales():
    wren, robin = View(1, 1.25, 0, 8000, 0.004, 6000), View(5, 5.5, 0, 6000, 0.008, 4000)
    click, whale = View(2, 2.25, 0, 20_000, 0.002), View(0, 20, 0, 100, 1, 30)
    *alike, last = share_scales([wren, robin, robin, click, whale])
    assert {(view.duration_s, view.high_hz, view.window_s) for view in alike} == {(0.5, 7800, 0.008)}
    assert [view.begin_s for view in alike] == [1, 5, 5, 2]
    assert last == whale
    assert share_scales([wren, whale]) == [wren, whale]
