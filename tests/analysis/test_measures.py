"""Measures against known answers and Praat. The signals are synthetic unless a test takes ``data``."""

import math
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import parselmouth
import pytest
import soundfile as sf
from helpers import noise
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from biopitch.analysis.measures.call import COLUMNS, measure
from biopitch.analysis.measures.contour import median_f0_hz
from biopitch.analysis.measures.turns import find_turns
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.dsp.regrid import unvoiced_contour
from biopitch.dsp.resample import resample
from biopitch.dsp.smoothing import smoothing_spline
from biopitch.trackers.pitchnet.tracker import track_voices

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RATE = 44_100
BEGIN_S, END_S = 0.4, 0.8
BOX = Box(0.36, 0.84)
NO_PITCH = unvoiced_contour(np.zeros(0))
AUDIO_COLUMNS = {"duration_s", "snr_db", "tonal_fraction", "peak_hz", "bandwidth_hz", "entropy", "hnr_db"}


def steady(f0_hz):
    return lambda time_s: np.full(len(time_s), float(f0_hz))


def sweep(from_hz, to_hz):
    return lambda time_s: np.interp(time_s, [BEGIN_S, END_S], [from_hz, to_hz])


def trill(f0_hz, rate_hz, depth_oct):
    return lambda time_s: f0_hz * 2 ** (depth_oct * np.sin(2 * np.pi * rate_hz * (time_s - BEGIN_S)))


def sung(pitch, snr_db=40, rate=RATE, partials=(1,), seed=0):
    """1.2 s of white noise with a call of power 0.01 in the middle. The SNR is over the whole spectrum."""
    time_s = np.arange(round(1.2 * rate)) / rate
    phase = 2 * np.pi * np.cumsum(pitch(time_s)) / rate
    call = sum(gain * np.sin(order * phase) for order, gain in enumerate(partials, 1))
    call *= 0.1 / call.std() * ((time_s >= BEGIN_S) & (time_s < END_S))
    return (call + noise(1.2, rate, 0.1 * 10 ** (-snr_db / 20), seed)).astype("f4")


def hiss(low_hz, high_hz, begin_s=BEGIN_S, end_s=END_S):
    """A burst of flat noise with power 0.01, and silence around it."""
    time_s = np.arange(round(1.2 * RATE)) / RATE
    frequency_hz = np.fft.rfftfreq(len(time_s), 1 / RATE)
    burst = np.fft.irfft(np.fft.rfft(noise(1.2, RATE, seed=5)) * ((frequency_hz > low_hz) & (frequency_hz < high_hz)))
    return (0.1 / burst.std() * burst * ((time_s >= begin_s) & (time_s < end_s))).astype("f4")


def tracked(pitch, hop_s=0.002, jitter_cents=0, begin_s=BEGIN_S, end_s=END_S):
    time_s = np.arange(0.3 + hop_s / 2, 0.9, hop_s)
    errors = 2 ** np.random.default_rng(1).normal(0, jitter_cents / 1200, len(time_s))
    return Contour(time_s, pitch(time_s) * errors, np.ones(len(time_s)), (time_s > begin_s) & (time_s < end_s))


def measured(samples, contour, box=BOX, rate=RATE, **options):
    return measure(Sound.from_samples(samples, rate), box, contour, **options)


def assert_near(found, rel, **expected):
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, rel=rel)


def filled(found):
    return {name for name, value in vars(found).items() if not math.isnan(value)}


def test_a_linear_sweep():
    found = measured(sung(sweep(4000, 2000)), tracked(sweep(4000, 2000)))
    assert_near(found, 0.005, f0_start_hz=4000, f0_end_hz=2000, f0_max_hz=4000, f0_min_hz=2000, duration_s=0.4)
    assert_near(found, 0.005, f0_median_hz=3000, f0_05pc_hz=2100, f0_95pc_hz=3900, voiced_fraction=1)
    assert_near(found, 0.01, slope_hz_per_s=-5000, fm_med_hz_per_s=5000, fm_95pc_hz_per_s=5000, slope_oct_per_s=-2.5)
    assert (found.n_gaps, found.n_leaps, found.n_inflections) == (0, 0, 0)
    assert set(COLUMNS) - filled(found) == {"trill_rate_hz", "trill_depth_oct", "subharmonic_hz"}


def test_nothing_is_differenced_across_a_gap_or_a_leap():
    def steps(time_s):
        return np.select([time_s < 0.55, time_s < 0.7], [1000.0, 1200], 2400)

    contour = tracked(steps)
    found = measured(sung(steps), contour._replace(voiced=contour.voiced & (np.abs(contour.time_s - 0.55) > 0.04)))
    assert found.fm_75pc_oct_per_s < 0.1
    assert_near(found, 0.01, n_gaps=1, longest_gap_s=0.08, voiced_fraction=0.8, n_leaps=1, n_inflections=0)


@pytest.mark.parametrize(("rate", "hop_s"), [(22_050, 0.0005), (48_000, 0.001), (96_000, 0.0027)])
@pytest.mark.parametrize(("rate_hz", "depth_oct"), [(15, 0.2), (60, 0.08)])
def test_a_trill_at_any_sample_rate_and_hop(rate, hop_s, rate_hz, depth_oct):
    pitch = trill(4000, rate_hz, depth_oct)
    found = measured(sung(pitch, 20, rate), tracked(pitch, hop_s, jitter_cents=15), rate=rate)
    steepest = 2 * np.pi * rate_hz * depth_oct
    assert_near(found, 0.01, trill_rate_hz=rate_hz, f0_max_hz=4000 * 2**depth_oct)
    assert_near(found, 0.08, fm_med_oct_per_s=steepest / math.sqrt(2), fm_95pc_oct_per_s=steepest)
    assert_near(found, 0.06, trill_depth_oct=depth_oct)
    assert 1 / 10 < found.resolution_s * rate_hz < 1 / 4
    assert found.n_inflections == pytest.approx(2 * rate_hz * (END_S - BEGIN_S), abs=2)  # one at each end


def test_a_buzz_that_the_frames_miss_is_read_from_the_audio():
    found = measured(sung(trill(6000, 200, 0.05), 20), tracked(steady(6000), hop_s=0.004, jitter_cents=10))
    assert_near(found, 0.02, trill_rate_hz=200, n_inflections=160)
    assert_near(found, 0.08, trill_depth_oct=0.05, fm_med_oct_per_s=2 * np.pi * 200 * 0.05 / math.sqrt(2))


def test_a_shallow_vibrato_is_a_trill_without_inflections():
    pitch = trill(2000, 40, 18 / 1200)
    found = measured(sung(pitch), tracked(pitch, jitter_cents=10))
    assert_near(found, 0.1, trill_rate_hz=40, trill_depth_oct=18 / 1200, n_inflections=0)


@pytest.mark.parametrize("snr_db", [40, 10, -5])
@pytest.mark.parametrize("seed", range(3))
def test_neither_noise_nor_jitter_is_modulation(snr_db, seed):
    found = measured(sung(steady(3000), snr_db, seed=seed), tracked(steady(3000), 0.001, jitter_cents=15))
    assert (found.n_inflections, found.resolution_s) == (0, pytest.approx(0.4 / 16, rel=0.02))
    assert found.fm_med_oct_per_s < 0.2
    assert math.isnan(found.trill_rate_hz)


def test_beats_with_a_neighbour_are_no_buzz():
    samples = sung(steady(4000)) + 0.3 * sung(steady(4200), seed=1)
    found = measured(samples, tracked(steady(4000)))
    assert found.n_inflections == 0
    assert math.isnan(found.trill_rate_hz)


def test_a_fixed_resolution_halves_modulation_that_rises_in_that_time():
    pitch = trill(4000, 50, 0.1)
    samples, contour = sung(pitch), tracked(pitch, 0.001)
    assert_near(measured(samples, contour, resolution_s=0.01), 0.04, resolution_s=0.01, trill_depth_oct=0.05)
    assert measured(samples, contour, resolution_s=0.05).n_inflections == 0
    for wrong in (0, -1, math.nan, math.inf):
        with pytest.raises(InputError, match="resolution"):
            measured(samples, contour, resolution_s=wrong)


@pytest.mark.parametrize("frames_off", [-2, -1, 1, 2])
def test_the_ends_are_where_the_sound_ends(frames_off):
    contour = tracked(steady(3000), 0.01, begin_s=BEGIN_S - 0.01 * frames_off, end_s=END_S + 0.01 * frames_off)
    assert measured(sung(steady(3000), 20), contour).duration_s == pytest.approx(0.4, abs=0.004)


@pytest.mark.parametrize("factor", [0.5, 2, 1.01, 1.1, 1.5])
def test_a_shifted_contour_is_what_is_measured(factor):
    found = measured(sung(sweep(2000, 3000), 30, partials=(1, 0.3)), tracked(sweep(2000 * factor, 3000 * factor)))
    assert_near(found, 0.005, f0_median_hz=2500 * factor, f0_05pc_hz=2050 * factor, f0_max_hz=3000 * factor)
    assert_near(found, 0.1, fm_med_hz_per_s=2500 * factor, n_inflections=0)


def test_a_redrawn_shape_is_what_is_measured():
    two_points = Contour(np.array([BEGIN_S, END_S]), np.array([1800.0, 2200]), np.full(2, np.nan), np.ones(2, bool))
    for contour in (tracked(sweep(1800, 2200)), two_points):
        found = measured(sung(steady(2000)), contour)
        assert_near(found, 0.01, f0_start_hz=1800, f0_end_hz=2200, f0_median_hz=2000, duration_s=0.4)
        assert_near(found, 0.08, fm_med_hz_per_s=1000, fm_95pc_hz_per_s=1000, n_inflections=0)


def test_even_a_slight_drawn_slope_is_kept():
    contour = tracked(sweep(1980, 2020))
    found = measured(sung(steady(2000)), contour._replace(confidence=contour.confidence * np.nan))
    assert_near(found, 0.05, fm_med_hz_per_s=100)


def test_the_duration_is_the_calls_however_much_of_it_is_voiced():
    found = measured(sung(steady(3000)), tracked(steady(3000), end_s=0.7))
    assert_near(found, 0.03, duration_s=0.4, voiced_s=0.3, voiced_fraction=0.75, tonal_fraction=0.75)


def test_the_duration_leaves_out_a_loud_echo():
    tail = noise(0.6, RATE, level=1, seed=1) * np.logspace(0, -3, round(0.6 * RATE))
    room = np.concatenate([[1], 0.7 * tail / np.linalg.norm(tail)])
    samples = signal.fftconvolve(sung(sweep(4000, 2000), math.inf), room)[: round(1.2 * RATE)] + noise(1.2, RATE)
    assert_near(measured(samples.astype("f4"), tracked(sweep(4000, 2000)), Box(0.36, 1.1)), 0.12, duration_s=0.4)


@pytest.mark.parametrize("after_hz", [510, 581, 380])
def test_a_jump_is_counted_and_is_no_modulation(after_hz):
    def howl(time_s):
        return np.where(time_s < 0.6, 451, after_hz) * 2 ** (0.1 * (time_s - BEGIN_S))

    samples = sung(howl, partials=(1, 0.4, 0.2))
    found = measured(samples, track_voices(Sound.from_samples(samples, RATE), BOX, Hints())[0].contour)
    assert (found.n_leaps, found.n_gaps) == (1, 0)
    assert found.fm_95pc_oct_per_s < 1.5  # the jump itself is over 15


@pytest.mark.parametrize("pitch", [steady(700), trill(900, 9, 0.2)], ids=["level", "modulated"])
@pytest.mark.parametrize("divisor", [2, 3])
def test_subharmonics_are_reported_with_their_share_and_pitch(pitch, divisor):
    time_s = np.arange(round(1.2 * RATE)) / RATE
    between = [float(order % divisor != 0) for order in range(1, 3 * divisor)]
    spell = 0.25 * sung(lambda time_s: pitch(time_s) / divisor, math.inf, partials=between) * (time_s > 0.64)
    plain = sung(pitch, 30, partials=(1, 0.7, 0.4))
    found = measured((plain + spell).astype("f4"), tracked(pitch))
    assert found.subharmonic_share == pytest.approx(0.4, abs=0.08)
    assert_near(found, 0.1, subharmonic_hz=found.f0_median_hz / divisor)
    for snr_db in (30, 5):
        assert measured(sung(pitch, snr_db, partials=(1, 0.7, 0.4)), tracked(pitch)).subharmonic_share == 0


def test_the_median_weighs_time_not_frames():
    time_s = np.concatenate([np.arange(0, 0.3, 0.001), np.arange(0.3, 1.2, 0.03)])
    contour = Contour(time_s, np.where(time_s < 0.3, 900.0, 100), np.ones(len(time_s)), np.ones(len(time_s), bool))
    assert measured(noise(1.2, RATE), contour, Box(0, 1.2)).f0_median_hz == median_f0_hz(contour) == 100
    assert math.isnan(median_f0_hz(NO_PITCH))


@pytest.mark.parametrize("snr_db", [0, 20, 40])
@pytest.mark.parametrize("contour", [tracked(steady(3000)), NO_PITCH], ids=["pitched", "unpitched"])
def test_snr_is_the_power_ratio_within_the_band(snr_db, contour):
    samples = sung(steady(3000), snr_db - 10) + np.sin(2 * np.pi * 50 * np.arange(round(1.2 * RATE)) / RATE)
    tenth_of_the_spectrum = replace(BOX, low_hz=2000, high_hz=2000 + RATE / 20)
    assert measured(samples, contour, tenth_of_the_spectrum).snr_db == pytest.approx(snr_db, abs=1)


def test_snr_counts_the_whole_of_a_bark_that_is_barely_voiced():
    found = measured(hiss(500, 3000) + noise(1.2, RATE, 0.01), tracked(steady(700), end_s=0.44))
    assert found.snr_db == pytest.approx(20, abs=0.7)
    assert found.tonal_fraction == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("snr_db", [7, 14, 30])
@pytest.mark.parametrize("contour", [tracked(steady(1000)), NO_PITCH], ids=["pitched", "unpitched"])
def test_a_clip_finds_its_background_within_itself(snr_db, contour):
    assert measured(sung(steady(1000), snr_db), contour, Box(0, 1.2)).snr_db == pytest.approx(snr_db, abs=0.6)


def test_a_clip_of_noise_has_no_snr():
    assert math.isnan(measured(noise(1.2, RATE), NO_PITCH, Box(0, 1.2)).snr_db)


def test_other_calls_are_no_background():
    samples = sung(steady(1000), 20) + 0.5 * hiss(500, 9000, 0, 0.3) + 0.5 * hiss(500, 9000, 0.85, 1.2)
    found = measured(samples, tracked(steady(1000)), others=[Box(0, 0.3), Box(0.85, 1.2)])
    assert found.snr_db == pytest.approx(20, abs=0.5)


def test_amid_digital_silence_there_is_no_snr():
    assert math.isnan(measured(sung(steady(1000), math.inf), tracked(steady(1000))).snr_db)


def test_a_call_that_fills_its_clip_is_set_against_the_noise_between_its_partials():
    cut_out = sung(steady(1000))[round(BEGIN_S * RATE) : round(END_S * RATE)]
    contour = tracked(steady(1000))
    found = measured(cut_out, contour._replace(time_s=contour.time_s - BEGIN_S), Box(0, 0.4))
    assert found.snr_db == pytest.approx(40, abs=1)
    assert found.salience > 0.9


def test_a_call_without_a_pitch_gets_the_measures_that_need_none():
    box = replace(BOX, low_hz=1000, high_hz=9000)
    found = measured(hiss(3000, 5000) + noise(1.2, RATE, 0.03), NO_PITCH, box)
    assert filled(found) == AUDIO_COLUMNS
    assert 3000 < found.peak_hz < 5000
    assert_near(found, 0.05, bandwidth_hz=0.9 * 2000, tonal_fraction=0, entropy=math.log(128 / 4) / math.log(128))


def test_a_tone_and_white_noise_lie_at_opposite_ends():
    tone = measured(sung(steady(3210), partials=(0.5, 1)), NO_PITCH)
    white = measured(hiss(0, RATE) + noise(1.2, RATE), NO_PITCH)
    assert_near(tone, 0.003, peak_hz=6420, bandwidth_hz=3210)
    assert tone.entropy == pytest.approx(-(0.2 * math.log(0.2) + 0.8 * math.log(0.8)) / math.log(128), abs=0.02)
    assert white.entropy > 0.99
    assert white.hnr_db < 0


def test_the_spectrum_agrees_with_praat():
    samples = hiss(1000, 6000) + 0.5 * sung(steady(2500), 60)
    found = measured(samples, NO_PITCH)
    spectrum = parselmouth.Sound(samples.astype(float), RATE).extract_part(BEGIN_S, END_S).to_spectrum()
    ltas = parselmouth.praat.call(spectrum, "To Ltas (1-to-1)")
    peak_hz = parselmouth.praat.call(ltas, "Get frequency of maximum", 0, 0, "None")
    tops_hz = np.arange(900, 6100, 10)
    shares = np.array([spectrum.get_band_energy(0, top_hz) for top_hz in tops_hz]) / spectrum.get_band_energy()
    bottom_hz, top_hz = np.interp([0.05, 0.95], shares, tops_hz)
    assert_near(found, 0.015, peak_hz=peak_hz, bandwidth_hz=top_hz - bottom_hz)


@pytest.mark.parametrize("f0_hz", [150, 440, 1000])
@pytest.mark.parametrize("hnr_db", [0, 15, 30])
def test_hnr_is_the_true_ratio_and_agrees_with_praat(f0_hz, hnr_db):
    samples = sung(steady(f0_hz), hnr_db, partials=(1, 0.6, 0.4, 0.2))
    call = parselmouth.Sound(samples.astype(float), RATE).extract_part(BEGIN_S, END_S)
    by_praat = parselmouth.praat.call(call.to_harmonicity_cc(), "Get mean", 0, 0)
    found = measured(samples, tracked(steady(f0_hz))).hnr_db
    assert found == pytest.approx(hnr_db, abs=1.5)
    assert found == pytest.approx(by_praat, abs=2)  # Praat reads up to 1 dB high


def test_hnr_needs_no_contour():
    assert measured(sung(steady(440), 15, partials=(1, 0.6, 0.4)), NO_PITCH).hnr_db == pytest.approx(15, abs=1.5)


def test_the_papers_ratios():
    found = measured(sung(steady(1000), 25, partials=(1, 1, 2)), tracked(steady(1000)))
    assert found.salience > 0.9
    assert (found.ofr, found.shr, found.window_ms) == pytest.approx((0.75, 0, 32), abs=0.06)


def test_neither_gain_nor_a_wider_box_changes_a_measure():
    pitch = trill(4000, 30, 0.1)
    samples, contour, box = sung(pitch, 20), tracked(pitch), replace(BOX, low_hz=3000, high_hz=5000)
    expected = vars(measured(samples, contour, box))
    assert vars(measured(1e-4 * samples, contour, box)) == pytest.approx(expected, rel=2e-3, nan_ok=True)
    wider = replace(box, begin_s=0.31, end_s=0.89)
    assert vars(measured(samples, contour, wider)) == pytest.approx(expected, rel=0.02, abs=0.005, nan_ok=True)


def test_an_hour_long_box_takes_little_memory():
    second = sung(steady(3000))[:RATE]
    sound = Sound(lambda start, stop: np.resize(np.roll(second, -start), stop - start), 3600 * RATE, RATE)
    time_s = np.arange(0.01, 3600, 0.02)
    voiced = (time_s % 1 > BEGIN_S) & (time_s % 1 < END_S) & (time_s % 4 < 1)
    tracemalloc.start()
    found = measure(sound, Box(0, 3600), Contour(time_s, steady(3000)(time_s), np.ones(len(time_s)), voiced))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 150e6  # the samples alone are 635 MB
    assert_near(found, 0.01, f0_median_hz=3000, voiced_s=360, n_gaps=899, peak_hz=3000)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    n_samples=st.sampled_from([1, 20, 300, 5000]),
    level=st.sampled_from([0, 1e-9, 1]),
    begin=st.floats(0, 0.99, allow_subnormal=False),
    length=st.sampled_from([1e-4, 0.02, 0.3, 1]),
    band=st.sampled_from([(math.nan, math.nan), (0, 100), (1000, 1001), (500, 9000), (5000, 6000)]),
    f0_hz=st.lists(st.sampled_from([math.nan, 0, 10, 900, 1000, 1100, 3900, 4000, 9000]), max_size=12),
    resolution_s=st.sampled_from([None, 1e-9, 1e3]),
)
def test_odd_calls_give_ordered_numbers_or_none(n_samples, level, begin, length, band, f0_hz, resolution_s):
    sound = Sound.from_samples(noise(n_samples, 1, level), 8000)
    box = Box(begin * sound.duration_s, (begin + length) * sound.duration_s, *band)
    time_s = np.linspace(box.begin_s, box.end_s, len(f0_hz))
    contour = Contour(time_s, np.array(f0_hz, float), np.ones(len(time_s)), np.ones(len(time_s), bool))
    found = measure(sound, box, contour, resolution_s=resolution_s)
    assert not np.isinf(list(vars(found).values())).any()
    assert not (found.tonal_fraction < 0 or found.tonal_fraction > 1 or found.entropy < 0 or found.entropy > 1)
    if any(value > 0 for value in f0_hz):
        assert found.f0_min_hz <= found.f0_05pc_hz <= found.f0_median_hz <= found.f0_95pc_hz <= found.f0_max_hz
        assert 0 <= found.voiced_s <= found.duration_s
    else:
        assert filled(found) <= AUDIO_COLUMNS


@pytest.mark.parametrize("seed", range(20))
def test_turns_are_scipys_prominent_peaks(seed):
    walk = np.cumsum(np.random.default_rng(seed).standard_normal(300))
    peaks = [signal.find_peaks(sign * walk, prominence=3)[0] for sign in (1, -1)]
    assert find_turns(walk, 3).tolist() == sorted(np.concatenate(peaks))


def test_the_spline_keeps_a_line_and_halves_its_cutoff():
    index = np.arange(2000)
    np.testing.assert_allclose(smoothing_spline(3 + 0.5 * index, 0.01), 3 + 0.5 * index, rtol=1e-6)
    assert smoothing_spline(np.sin(2 * np.pi * 0.01 * index), 0.01)[500:-500].max() == pytest.approx(0.5, abs=0.005)


def test_measuring_imports_nothing_slow():
    code = "import sys, biopitch.analysis.measures.call; print({'scipy.signal', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def tracked_and_measured(path, box, rate):
    samples, own_rate = sf.read(path, dtype="float32")
    sound = Sound.from_samples(resample(samples, own_rate, rate), rate)
    return measure(sound, box, track_voices(sound, box, Hints())[0].contour)


def test_two_notes_of_one_great_tit_buzz_agree_at_any_sample_rate(data):
    path = data / "birdsong" / "Parus_major" / "XC787057.wav"
    boxes = [Box(begin_s, begin_s + 0.2, 5000, 7500) for begin_s in (1.65, 2.91)]
    notes = [[tracked_and_measured(path, box, rate) for rate in (22_050, 48_000)] for box in boxes]
    for slow, fast in notes:
        assert 190 < slow.trill_rate_hz < 230
        assert_near(slow, 0.15, fm_med_oct_per_s=fast.fm_med_oct_per_s)
        # Per second, because an echo cancels part of the second note, and how much of it is voiced varies.
        assert slow.n_inflections / slow.voiced_s == pytest.approx(fast.n_inflections / fast.voiced_s, rel=0.15)
    assert_near(notes[0][0], 0.25, fm_med_oct_per_s=notes[1][0].fm_med_oct_per_s)


def test_doubtful_frames_count_for_less_in_the_percentiles_of_fm():
    def sweep_then_level(time_s):
        return 3000 * 2 ** (4 * np.minimum(time_s, BEGIN_S + 0.45 * (END_S - BEGIN_S)))

    samples, sure = sung(sweep_then_level), tracked(sweep_then_level)
    is_late = sure.time_s > BEGIN_S + 0.6 * (END_S - BEGIN_S)
    doubtful = sure._replace(confidence=np.where(is_late, 0.3, 1))
    box = replace(BOX, low_hz=math.nan, high_hz=math.nan)
    assert measured(samples, sure, box).fm_med_oct_per_s < 2
    assert measured(samples, doubtful, box).fm_med_oct_per_s == pytest.approx(4, rel=0.05)
