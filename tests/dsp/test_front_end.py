"""Spectra and background, against SciPy and against synthetic noise of known level."""

import numpy as np
import pytest
from helpers import noise, tone
from scipy.signal import welch

from biopitch.core.box import Box
from biopitch.core.sound import Sound
from biopitch.dsp import front_end, scales
from biopitch.dsp.noise import noise_in
from biopitch.dsp.scales import AUDIBLE, INFRASOUND, ULTRASOUND

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RATE = 32_000
LEVEL = 0.01
DENSITY = LEVEL**2 / (RATE / 2)


def decibels(ratio):
    return 10 * np.log10(ratio)


def background(samples, time_s, hz, rate=RATE):
    found = noise_in(Sound.from_samples(samples.astype("f4"), rate), Box(time_s - 0.05, time_s + 0.05, 200, 15_000))
    return decibels(found.at(np.array(hz), found.steady) / DENSITY)


@pytest.mark.parametrize(
    ("scale", "rate", "seconds"), [(AUDIBLE, 22_050, 4), (ULTRASOUND, 500_000, 0.5), (INFRASOUND, 8000, 60)]
)
def test_spectra_agree_with_welchs_method(scale, rate, seconds):
    white = noise(seconds, rate)
    samples = white + np.roll(white, 1)  # its spectrum falls towards the Nyquist frequency
    sound = Sound.from_samples(samples, rate)
    hz, expected = welch(samples, rate, nperseg=128)
    bins = (scale.hz > scale.rate / 40) & (scale.hz < 0.35 * min(rate, scale.rate))
    for under in scales.spectra(sound, scale, range(scale.n_frames(sound) // 16 * 16)):
        error_db = decibels(under.mean.mean(0)[bins] / np.interp(scale.hz[bins], hz, expected))
        assert np.abs(error_db).max() < 1


def test_a_tone_has_its_mean_square_in_its_own_bin():
    sound = Sound.from_samples(tone(3000, 1, RATE, (1,)), RATE)
    for window, under in enumerate(scales.spectra(sound, AUDIBLE, range(496))):
        assert AUDIBLE.hz[under.mean.mean(0).argmax()] == pytest.approx(3000, rel=0.04)
        assert decibels(under.peak.max() * AUDIBLE.line_hz(window) / np.var(sound.read(0, RATE))) == pytest.approx(
            0, abs=1.5
        )


@pytest.mark.parametrize("seconds", [0.3, 3, 30])
def test_the_background_is_the_noises_own_level(seconds):
    found_db = background(noise(seconds, RATE, LEVEL), seconds / 2, np.geomspace(1000, 14_000, 20))
    assert found_db.mean() == pytest.approx(0, abs=0.6)


def test_hum_is_background_and_a_flat_call_of_seconds_is_not():
    samples = noise(20, RATE, LEVEL) + tone(1000, 20, RATE, (1,))
    samples[8 * RATE : 12 * RATE] += tone(5000, 4, RATE, (1,))
    hum_db, call_db = background(samples, 10, [1000, 5000])
    assert hum_db > 35
    assert call_db < 2


def test_the_background_follows_a_change_of_gain_and_passes_over_digital_silence():
    samples = noise(30, RATE, LEVEL) * np.repeat([1, 10, 0], 10 * RATE)
    assert [background(samples, time_s, [4000])[0] for time_s in (5, 10.5, 19.5)] == pytest.approx([0, 20, 20], abs=1)


def test_blocks_do_not_show_in_the_spectra(monkeypatch):
    samples = noise(10, RATE)
    whole = scales.spectra(Sound.from_samples(samples, RATE), AUDIBLE, range(4992))[1].mean
    monkeypatch.setattr(front_end, "_BLOCK_FRAMES", 256)
    in_blocks = front_end.analyse(Sound.from_samples(samples, RATE), AUDIBLE).spectra(range(100, 4992), 1).mean
    np.testing.assert_allclose(in_blocks, whole[25:], rtol=1e-3, atol=1e-3 * whole.mean())


def test_a_sound_is_read_once_however_often_it_is_asked_about():
    samples, reads = noise(3, RATE), []

    def read(start, stop):
        reads.append(stop - start)
        return samples[start:stop]

    sound = Sound(read, len(samples), RATE)
    for begin_s in (0.5, 1, 2):
        noise_in(sound, Box(begin_s, begin_s + 0.1, 1000, 5000))
    assert sum(reads) == len(samples)
