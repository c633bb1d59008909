import numpy as np
import pytest
from helpers import noise

from biopitch.analysis.characterise import frame_measures, snr_db, taxon_group
from biopitch.analysis.measures.salience import spectral_ratios, whiten
from biopitch.study.f0.distributions import modulation_rates

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE
CALL = (TIME >= 1) & (TIME < 2)


def measured(amplitudes, level=0.01, hum=0.0):
    """Mean measures of a 1 kHz call whose partials are given by multiple of F0."""
    samples = noise(3, RATE, level) + hum * np.sin(2 * np.pi * 1250 * TIME)
    samples += CALL * sum(gain * np.sin(2 * np.pi * 1000 * order * TIME) for order, gain in amplitudes.items())
    time_s = np.concatenate([np.arange(0.1, 0.9, 0.004), np.arange(1.1, 1.9, 0.004)])
    return frame_measures(samples, RATE, time_s, np.where(time_s > 1, 1000, np.nan), 0.064).mean()


def test_a_pure_tone_is_salient_without_overtones_or_subharmonics():
    found = measured({1: 0.2})
    assert found["salience"] > 0.95
    assert found["ofr"] < 0.02
    assert found["shr"] < 0.02


@pytest.mark.parametrize(
    ("amplitudes", "measure", "expected"),
    [
        ({1: 0.1, 2: 0.1, 3: 0.2}, "ofr", 0.75),
        ({1: 0.2, 2: 0.2, 0.5: 0.1, 1.5: 0.1}, "shr", 0.5),
        ({1: 0.1, 7: 0.2}, "ofr", 0),
    ],
)
def test_ratios_of_known_partials(amplitudes, measure, expected):
    assert measured(amplitudes)[measure] == pytest.approx(expected, abs=0.08)


def test_whitening_removes_a_steady_neighbour():
    assert measured({1: 0.2}, hum=0.5)["salience"] > 0.9
    spectra = np.array([[1.0, 10], [3, 30], [5, 10]])
    np.testing.assert_allclose(whiten(spectra, np.array([True, True, False]))[2], [3, 1e-12])


def test_a_flat_spectrum_has_the_share_of_its_band():
    salience, _, _ = spectral_ratios(np.ones((1, 20_000)), np.array([3000.0]))
    assert salience[0] == pytest.approx(1 / 6, abs=0.005)
    assert measured({})["salience"] < 0.3


@pytest.mark.parametrize("rate", [RATE, 25 * RATE])
def test_snr_is_equation_1_on_rms_and_ignores_rumble(rate):
    samples = np.sin(2 * np.pi * 3000 * TIME) * np.where(CALL, 11, 1) + 30 * np.sin(2 * np.pi * 20 * TIME)
    assert snr_db(samples, rate, CALL, 500 * rate / RATE) == pytest.approx(10, abs=0.1)
    assert np.isnan(snr_db(samples, rate, ~CALL, 500 * rate / RATE))


def test_modulation_is_not_taken_across_gaps():
    time_s, f0_hz = np.array([0, 0.01, 0.02, 0.5, 0.51]), np.array([100.0, 110, 100, 900, 905])
    np.testing.assert_allclose(modulation_rates(time_s, f0_hz), [1000, 1000, 500])


def test_the_four_groups():
    groups = [taxon_group(salience, ofr) for salience in (0.7, 0.5) for ofr in (0.4, 0.2)]
    assert groups == ["salient harmonic", "salient non-harmonic", "non-salient harmonic", "non-salient non-harmonic"]
