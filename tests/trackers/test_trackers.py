"""One suite for every tracker: faults that users report in similar tools."""

import numpy as np
import pytest
from helpers import cents, noise, tone

import biopitch
from biopitch.core.errors import InputError

TRACKERS = {
    "biopitch": {},
    "praat": {},
    "pyin": {},
    "crepe-music": {"capacity": "tiny"},
    "crepe-music viterbi": {"capacity": "tiny", "decoder": "viterbi"},
    "pesto-music": {},
    "pesto-music mir-1k": {"checkpoint": "mir-1k"},
    "basic-pitch": {},
    "swift-f0": {},
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=TRACKERS)
def track(request):
    def run(samples, rate, **options):
        return biopitch.track(samples, rate, tracker=request.param.split()[0], **TRACKERS[request.param], **options)

    run.name = request.param
    return run


def test_the_same_tone_twice_gives_identical_output(track):
    samples = tone(440, 0.5, 16_000)
    first = track(samples, 16_000)
    assert first.equals(track(samples, 16_000))
    assert list(first.columns) == ["time_s", "f0_hz", "candidate_hz", "confidence"]
    assert cents(first["f0_hz"].median(), 440) < 25
    assert first["confidence"].between(0, 1).all()


def test_the_clock_does_not_drift(track):
    rate, step = 22_050, 0.0203  # 447.6 samples
    samples = np.zeros(60 * rate, "f4")
    for centre in (1, 59):
        samples[round((centre - 0.15) * rate) :][: round(0.3 * rate)] = tone(440, 0.3, rate)
    frames = track(samples, rate, step_s=step, fmin=300, fmax=600)
    assert np.allclose(np.diff(frames["time_s"]), step)
    heard = frames.dropna(subset="f0_hz")["time_s"]
    for centre, pip in ((1, heard[heard < 30]), (59, heard[heard > 30])):
        assert abs((pip.min() + pip.max()) / 2 - centre) <= step


def test_silence_and_noise_are_unvoiced(track):
    samples = np.concatenate([np.zeros(16_000), tone(330, 1, 16_000), noise(1, 16_000, 0.05)])
    frames = track(samples, 16_000)
    voiced, time = frames["f0_hz"].notna(), frames["time_s"]
    assert not voiced[time < 0.9].any()
    assert voiced[time.between(1.1, 1.9)].mean() > 0.95
    assert voiced[time > 2.15].mean() < 0.03
    assert frames["confidence"].notna().all()
    assert track(np.zeros(4000), 16_000)["f0_hz"].isna().all()


@pytest.mark.parametrize(
    ("f0_hz", "seconds", "rate", "options"),
    [
        (300, 1, 4000, {}),
        (60_000, 0.01, 500_000, {}),
        (60_000, 0.01, 500_000, {"slowdown": 150}),
        (20, 4, 44_100, {"fmin": 15, "fmax": 100}),
        (20, 4, 44_100, {}),
    ],
)
def test_any_rate_and_pitch_is_tracked_in_true_units(track, f0_hz, seconds, rate, options):
    frames = track(tone(f0_hz, seconds, rate), rate, **options)
    assert cents(frames["f0_hz"].median(), f0_hz) < 50
    assert 0.9 * seconds < frames["time_s"].max() <= seconds


def test_a_clip_shorter_than_any_window_is_padded(track):
    frames = track(tone(1000, 0.01, 16_000), 16_000)
    assert len(frames) >= 1
    assert frames["time_s"].between(0, 0.01).all()
    assert len(track([0.1], 16_000)) >= 1


def test_a_slow_glide_is_smooth(track):
    # basic-pitch and PESTO are built to answer in bins of 33 cents.
    largest_step = 34 if track.name.startswith(("basic", "pesto")) else 15
    f0_hz = 400 * 2 ** (np.linspace(0, 1, 32_000) / 12)
    frames = track(tone(f0_hz, 2, 16_000), 16_000, step_s=0.02)[10:-10]
    assert cents(frames["f0_hz"][1:], frames["f0_hz"][:-1].to_numpy()).max() < largest_step
    assert np.median(cents(frames["f0_hz"], f0_hz[(frames["time_s"] * 16_000).astype(int)])) < 20


def test_channels_out_of_phase_do_not_cancel(track):
    samples = tone(440, 0.5, 16_000)
    assert cents(track(np.column_stack([samples, -samples]), 16_000)["f0_hz"].median(), 440) < 25


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "non-empty"),
        ([0, np.nan], {}, "NaN"),
        ([0, 1], {"slowdown": 0}, "slowdown"),
        ([0, 1], {"fmin": 500, "fmax": 100}, "fmin"),
        ([0, 1], {"fmin": 9000}, "no frequencies"),
        ([0, 1], {"tracker": "praat", "decoder": "viterbi"}, "no option named decoder"),
        ([0, 1], {"tracker": "crepe-music", "capacity": "small"}, "one of full, tiny"),
        ([0, 1], {"tracker": "crepe"}, "choose from"),
        ([0, 1], {"tracker": "crepe-consp"}, "trained by a study"),
        ([0, 1], {"tracker": "absent.pt"}, "no such model"),
    ],
)
def test_bad_arguments_are_named(samples, options, message):
    with pytest.raises(InputError, match=message):
        biopitch.track(samples, 16_000, **options)
