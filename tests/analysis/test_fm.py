import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import noise
from scipy import signal

import biopitch
from biopitch.analysis.fm import degrade, mp
from biopitch.analysis.fm.analysis import METHODS
from biopitch.analysis.fm.frames import Framed
from biopitch.analysis.fm.recordings import load, measure
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.study import synthetic
from biopitch.study.fm.robustness import robustness

RATE = 48_000


def single_frame_errors(method, slopes, snr_db):
    """95th percentiles of the error in Hz and kHz/s, over random chirps that lie within the band."""
    rng, time = np.random.default_rng(0), (np.arange(512) - 256) / RATE
    errors = []
    for _ in range(300):
        slope = rng.uniform(*slopes) * 1000 * rng.choice([-1, 1])
        reach = abs(slope) * 256 / RATE + 100
        centre = rng.uniform(2000 + reach, 10_000 - reach)
        frame = np.cos(2 * np.pi * (centre * time + slope * time**2 / 2) + rng.uniform(0, 7))
        frame += rng.normal(0, np.sqrt(0.5) * 10 ** (-snr_db / 20), 512)
        found = METHODS[method](Framed(frame.astype("f4"), Analysis()))
        errors.append((abs(found.freq_hz[0] - centre), abs(found.slope_hz_per_s[0] - slope) / 1000))
    return np.percentile(errors, 95, axis=0)


@pytest.mark.parametrize(
    ("method", "slopes", "snr_db", "limits"),
    [
        ("rm", (0, 100), 200, (47, 18)),
        ("rm", (100, 400), 10, (50, 19)),
        ("dd", (0, 100), 200, (0.001, 0.001)),
        ("dd", (100, 400), 200, (0.005, 0.005)),
        ("dd", (0, 100), 10, (3.6, 3.3)),
        ("dd", (100, 400), 10, (21, 35)),
        ("mp", (0, 100), 200, (47, 0.015)),
        ("mp", (100, 400), 200, (50, 0.015)),
        ("mp", (100, 400), 10, (50, 4)),
    ],
)
def test_known_chirps_are_recovered(method, slopes, snr_db, limits):
    assert (single_frame_errors(method, slopes, snr_db) < limits).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
def test_the_rate_of_fm_does_not_depend_on_the_sample_rate(method, rate):
    slope, time = 70_312.5, np.arange(round(0.06 * rate)) / rate
    note = np.sin(2 * np.pi * (3000 * time + slope * time**2 / 2)) * np.hanning(len(time))
    frames = biopitch.fm_frames(np.tile(np.pad(note, rate // 25), 10), rate, method=method)
    assert frames["fm_hz_per_s"].median() == pytest.approx(slope, rel=0.02)
    assert frames["freq_hz"].median() == pytest.approx(3000 + 0.03 * slope, rel=0.04)


def test_ss_does_not_measure_jumps_between_syllables():
    notes = [
        np.pad(np.sin(2 * np.pi * hz * np.arange(4800) / RATE) * np.hanning(4800), 2400) for hz in (3000, 6000) * 5
    ]
    assert biopitch.fm_frames(np.concatenate(notes), RATE)["fm_hz_per_s"].max() == 0


def test_mp_takes_the_atoms_of_a_pursuit_done_one_at_a_time():
    settings = Analysis()
    samples = synthetic.song(5000, 8e4, np.random.default_rng(0)).astype("f4")[:40_000]
    audio, window, residual, atoms = Framed(samples, settings), mp.gaussian(512), samples.copy(), set()
    for _ in range(audio.quota):
        frames = np.lib.stride_tricks.sliding_window_view(residual, 512)[::256]
        magnitudes = np.abs(np.fft.rfft(frames * window))[:, settings.bins]
        frame, peak = np.unravel_index(magnitudes.argmax(), magnitudes.shape)
        peak, rate = mp.refine(frames[[frame]] * window, np.array([peak + 22]), settings.bins)
        time = np.arange(512) - 255.5
        phase = 2 * np.pi * (peak / 512 * time + rate * time**2 / 2)
        basis = np.column_stack([window * np.cos(phase), window * np.sin(phase)])
        residual[256 * frame :][:512] -= basis @ np.linalg.lstsq(basis, frames[frame])[0]
        atoms.add((frame, peak[0] * settings.bin_hz))
    found = mp.analyse(audio)
    assert len(found.frame) == audio.quota
    assert len(atoms & set(zip(found.frame, found.freq_hz, strict=True))) >= 0.9 * len(atoms)


def test_mp_finds_a_second_tone_in_the_residual():
    time = np.arange(768) / RATE
    samples = (np.sin(2 * np.pi * 3000 * time) + 0.3 * np.sin(2 * np.pi * 7500 * time)) * np.pad(
        mp.gaussian(512), (0, 256)
    )
    assert set(biopitch.fm_frames(samples, RATE, method="mp", fraction=1)["freq_hz"]) == {3000, 7500}


@pytest.mark.parametrize(
    ("samples", "rate", "status", "reason"),
    [
        (b"", 0, "failed", "empty"),
        (b"not audio" * 50, 0, "failed", "corrupt"),
        (np.zeros(9000), RATE, "failed", "silent"),
        (noise(0.005, RATE), RATE, "failed", "too short"),
        (noise(1, 4000), 4000, "failed", "holds nothing of the band"),
        (noise(1, 16_000), 16_000, "flagged", "sample rate too low"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_a_row_with_its_reason(tmp_path, samples, rate, status, reason):
    path = tmp_path / "a.wav"
    sf.write(path, samples, rate) if rate else path.write_bytes(samples)
    rows = pd.DataFrame(measure(path, "a.wav", list(METHODS), Analysis())).reindex(
        columns=["status", "reason", *FEATURES]
    )
    assert rows["status"].tolist() == [status] * 4
    assert rows["reason"].str.contains(reason).all()
    assert (rows[list(FEATURES)].isna() == (status == "failed")).all(axis=None)


def status_of(tmp_path, samples, rate):
    sf.write(tmp_path / "a.wav", samples, rate)
    (row,) = measure(tmp_path / "a.wav", "a.wav", ["ss"], Analysis())
    assert np.isfinite(row["freq_med"])
    return row["status"], row["reason"]


def pips(frequency_hz, rate, on_s):
    time = np.arange(rate) / rate
    return 0.3 * np.sin(2 * np.pi * frequency_hz * time + 1) * (time % 0.1 < on_s)


@pytest.mark.parametrize(
    ("samples", "rate"),
    [
        (pips(45_013, 250_000, 0.003) + noise(1, 250_000), 250_000),
        (pips(45_013, 250_000, 0.003), 250_000),
        (pips(500, RATE, 1), RATE),
        (noise(0.05, RATE), RATE),
        (noise(30, RATE), RATE),
        (np.cumsum(noise(2, RATE, 0.001)), RATE),
    ],
    ids=["bat", "bat without noise", "hum", "brief noise", "long noise", "brown noise"],
)
def test_a_band_with_nothing_but_noise_is_flagged(tmp_path, samples, rate):
    assert status_of(tmp_path, samples, rate) == ("flagged", "nothing but noise between 2000 and 10000 Hz")


@pytest.mark.parametrize(("frequency_hz", "on_s"), [(4000, 0.02), (4000, 1), (2050, 1)])
def test_a_faint_song_or_steady_tone_is_not_flagged(tmp_path, frequency_hz, on_s):
    assert status_of(tmp_path, 0.1 * pips(frequency_hz, RATE, on_s) + noise(1, RATE, 0.03), RATE) == ("ok", "")


def test_no_real_song_is_taken_for_noise(data):
    songs = sorted((data / "birdsong").glob("*/XC*"))
    assert len(songs) == 110
    assert [song.name for song in songs if "noise" in load(song, Analysis())[1].reason] == []


def test_only_the_first_minutes_are_analysed(tmp_path):
    time = np.arange(RATE) / RATE
    sf.write(
        tmp_path / "a.wav", np.concatenate([0.1 * np.sin(6000 * np.pi * time), np.sin(12_000 * np.pi * time)]), RATE
    )
    (row,) = measure(tmp_path / "a.wav", "a.wav", ["ss"], Analysis(max_seconds=1))
    assert (row["freq_95pc"], row["analysed_s"]) == (3000, 1)


def test_degradations_are_what_they_say():
    rng = np.random.default_rng(0)
    song = synthetic.song(5000, 5e4, rng).astype("f4")
    assert 20 * np.log10(degrade.add_noise(np.zeros(RATE, "f4"), -45, rng).std()) == pytest.approx(-45, abs=0.1)
    encoded = degrade.encode_mp3(song, 64)
    assert b"LAME" in encoded
    assert 8 * len(encoded) / (len(song) / RATE) == pytest.approx(64_000, rel=0.04)
    for kbit_per_s in (32, 64):
        decoded = degrade.through_mp3(song, RATE, kbit_per_s)
        assert 0.9 < np.corrcoef(song, decoded)[0, 1] < 0.99999
        assert signal.correlate(song, decoded).argmax() == len(song) - 1
    response = degrade.reverberate(np.eye(1, RATE, dtype="f4")[0], RATE, 0.5, 6, rng)
    assert 10 * np.log10(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(6, abs=0.01)
    assert 20 * np.log10(response[1:2400].std() / response[12_000:14_400].std()) == pytest.approx(30, abs=1)


def test_bias_shows_where_correlation_is_perfect():
    clean = pd.DataFrame({"dataset": "d", "method": "ss", "file": list("abc")} | dict.fromkeys(FEATURES, (1.0, 2, 3)))
    halved = clean.assign(**dict.fromkeys(FEATURES, (0.5, 1, 1.5)), degradation="mp3")
    row = robustness(pd.concat([clean.assign(degradation="none"), halved])).iloc[0]
    assert row[["r_squared", "bias", "relative_bias"]].tolist() == pytest.approx([1, -1, -0.5])
