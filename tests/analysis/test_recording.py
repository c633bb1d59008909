"""From a recording to its rows, with what the field and the recorder do to it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import cents, noise, tone, with_calls

import biopitch
from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.finding.matching import match_boxes
from biopitch.analysis.recording import RecordingCalls
from biopitch.analysis.region import EVERYWHERE, Region
from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample
from biopitch.io.audio import Recording, Samples
from biopitch.trackers.native import Native

RATE = 32_000


def boxes(samples, rate):
    return [call.box for call in find_calls(Sound.from_samples(samples.astype("f4"), rate))]


def f1(first, second):
    return 2 * np.sum(match_boxes(first, second, 0.5) >= 0) / (len(first) + len(second))


def moved(found, seconds):
    return [type(box)(box.begin_s + seconds, box.end_s + seconds, box.low_hz, box.high_hz) for box in found]


@pytest.fixture(scope="module")
def whistler(data):
    samples, rate = sf.read(data / "birdsong-lossless/Pachycephala_pectoralis/XC931046.wav", dtype="float32")
    return samples, rate, boxes(samples, rate)


@pytest.mark.parametrize("quieter_db", [24, 50, 90])
def test_real_song_gives_the_same_rows_at_any_gain(whistler, quieter_db):
    samples, rate, found = whistler
    assert len(found) > 20
    assert f1(found, boxes(samples * 10 ** (-quieter_db / 20), rate)) >= 0.99


def test_real_song_gives_the_same_rows_wherever_the_file_begins(whistler):
    samples, rate, found = whistler
    assert f1(found, moved(boxes(np.pad(samples, (31_337, 0)), rate), -31_337 / rate)) > 0.9
    later = moved(boxes(samples[54_321:], rate), 54_321 / rate)
    assert f1(*([box for box in some if box.begin_s > 2] for some in (found, later))) > 0.9


def test_real_song_in_real_rain_is_a_row_for_each_note_and_none_for_the_rain(data):
    song, rate = sf.read(data / "detection/bengalese_finch/katahira_3.flac", dtype="float32")
    labels = pd.read_csv(data / "detection/bengalese_finch/katahira_3.csv")
    rain = resample(*sf.read(data / "background/rain.flac", dtype="float32"), rate)[: len(song) + 10 * rate]
    mix = np.pad(song, (0, 10 * rate)) + rain * (0.1 * song.std() / rain.std())
    calls = biopitch.measure(mix, rate).calls
    assert calls["begin_s"].max() < len(song) / rate
    middles_s = (labels["begin_s"] + labels["end_s"]).to_numpy()[:, None] / 2
    rows_per_note = ((calls["begin_s"].to_numpy() < middles_s) & (middles_s < calls["end_s"].to_numpy())).sum(1)
    assert np.mean(rows_per_note == 1) > 0.95
    assert len(calls) == pytest.approx(len(labels), rel=0.06)
    assert calls["score"].between(0.5, 1).all()


def test_a_repeated_syllable_has_like_edges(data):
    samples, rate = sf.read(data / "detection/bengalese_finch/katahira_5.flac", dtype="float32")
    labels = pd.read_csv(data / "detection/bengalese_finch/katahira_5.csv")
    commonest = labels[labels["label"] == labels["label"].mode()[0]]
    found = boxes(samples, rate)
    middles_s = (commonest["begin_s"] + commonest["end_s"]) / 2
    lengths_s = [box.duration_s for box in found for middle_s in middles_s if box.begin_s < middle_s < box.end_s]
    assert len(lengths_s) == len(commonest) > 10
    assert np.std(lengths_s - (commonest["end_s"] - commonest["begin_s"])) < 0.004


@pytest.mark.parametrize(("name", "begin_s", "end_s"), [("opp_876_ru2", 1.8, 3.9), ("opp_523_ro4", 4.1, 6.0)])
def test_an_elephants_rumble_is_found_and_not_the_wind(data, name, begin_s, end_s):
    """The times are model-labelled, from spectrograms."""
    found = boxes(*sf.read(data / f"unlabelled/forest_elephant/{name}.wav", dtype="float32"))
    assert max(min(box.end_s, end_s) - max(box.begin_s, begin_s) for box in found) > 0.7 * (end_s - begin_s)
    assert len([box for box in found if box.low_hz < 400]) <= 3


def test_two_long_stacks_in_a_row_are_two_rows():
    share = np.linspace(0, 1, RATE)
    call = tone(900 * 2 ** (0.4 * np.sin(np.pi * share)), 1, RATE, (0.5, 1, 0.8, 0.6, 0.5, 0.3))
    samples = np.pad(np.concatenate([call, np.zeros(RATE // 12), call]), RATE)
    found = boxes(samples + noise(len(samples) / RATE, RATE, 0.01), RATE)
    np.testing.assert_allclose([(box.begin_s, box.end_s) for box in found], [(1, 2), (2.083, 3.083)], atol=0.03)


def test_a_flat_ultrasonic_call_of_seconds_is_voiced_throughout():
    [call] = biopitch.measure(with_calls(3, 192_000, [(0.7, 1.5, 22_000)]), 192_000).calls.itertuples()
    assert (call.f0_median_hz, call.voiced_s, call.duration_s) == pytest.approx((22_000, 1.5, 1.5), rel=0.02)


def test_a_barks_duration_is_the_barks(data):
    calls = biopitch.measure(sorted((data / "unlabelled/dog").glob("*.wav"))).calls.dropna(subset="begin_s")
    assert len(calls) > 25
    assert np.mean(calls["duration_s"] < (calls["end_s"] - calls["begin_s"]) / 2) < 0.1


def test_the_wolfs_jump_is_counted_and_is_no_modulation(data):
    box = pd.DataFrame({"begin_s": [1.2], "end_s": [3.2], "low_hz": [350], "high_hz": [3000]})
    [call] = biopitch.measure(data / "unlabelled/wolf/test_wolf.wav", selections=box).calls.itertuples()
    assert (call.n_leaps, call.n_gaps) == (1, 0)
    assert call.fm_95pc_oct_per_s < 1


@pytest.fixture(scope="module")
def eight_channels():
    """A call on each channel, which the channel after it hears faintly and a moment later."""
    samples = np.array([noise(4.5, RATE, seed=channel) for channel in range(8)])
    for channel in range(8):
        call = tone(1500 + 300 * channel, 0.2, RATE)
        start = round((0.3 + 0.5 * channel) * RATE)
        samples[channel, start:][: len(call)] += call
        samples[(channel + 1) % 8, start + 50 :][: len(call)] += call / 4
    return samples.T


def test_every_channel_is_searched_and_one_sound_is_one_row(eight_channels):
    calls = biopitch.measure(eight_channels, RATE).calls
    assert calls["channel"].tolist() == calls["selection"].tolist() == list(range(1, 9))
    assert cents(calls["f0_median_hz"], 1500 + 300 * np.arange(8)).max() < 15


def test_one_channel_can_be_chosen(eight_channels):
    result = biopitch.measure(eight_channels, RATE, channel=3)
    assert result.calls["channel"].tolist() == [3, 3]
    assert "channel 3" in result.methods
    assert biopitch.measure(eight_channels, RATE, channel=3, clips=True).calls["channel"].tolist() == [3]
    with pytest.warns(UserWarning, match="no channel 9; it has 8"):
        biopitch.measure(eight_channels, RATE, channel=9)
    with pytest.raises(InputError, match="counts from 1"):
        biopitch.measure(eight_channels, RATE, channel=0)


def test_two_animals_at_once_on_two_channels_are_two_rows():
    samples = np.array([with_calls(1.5, RATE, [(0.5, 0.4, f0_hz)]) for f0_hz in (2000, 4700)]).T
    assert sorted(biopitch.measure(samples, RATE).calls["channel"]) == [1, 2]


def test_only_the_call_that_holds_a_sample_that_is_no_number_fails(tmp_path):
    samples = with_calls(2, RATE, [(0.3, 0.3, 2000), (1.2, 0.3, 2000)])
    samples[round(1.3 * RATE)] = np.nan
    sf.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    with pytest.warns(UserWarning, match="damaged audio in the call"):
        assert biopitch.measure(tmp_path / "a.wav").calls["status"].tolist() == ["ok", "failed"]


def test_the_networks_work_grows_no_faster_than_a_box(monkeypatch):
    from biopitch.trackers.pitchnet import features

    frames_read, features_of = [], features.features_of

    def counting(*arguments):
        frames_read[-1] += len(arguments[-2])
        return features_of(*arguments)

    monkeypatch.setattr(features, "features_of", counting)
    for seconds in (10, 50):
        frames_read.append(0)
        samples = with_calls(seconds, 8000, [(begin, 0.3, 900) for begin in range(1, seconds - 1)])
        assert biopitch.measure(samples, 8000, clips=True).calls["n_gaps"].tolist() == [seconds - 3]
    assert frames_read[1] < 6.5 * frames_read[0]


@pytest.mark.parametrize("hum_hz", [80, 300])
def test_a_steady_tone_hides_no_call(hum_hz):
    samples = with_calls(6, RATE, [(begin, 0.1, 4000) for begin in range(1, 6)]) + tone(hum_hz, 6, RATE, (0.05,))
    assert [round(box.begin_s) for box in boxes(samples, RATE)] == [1, 2, 3, 4, 5]


def test_a_long_whistle_that_fades_is_voiced_throughout():
    samples = tone(6000, 4, RATE, (1,)) * np.logspace(0, -1, 4 * RATE)
    [call] = biopitch.measure(np.pad(samples, RATE) + noise(6, RATE), RATE, clips=True).calls.itertuples()
    assert call.voiced_s == pytest.approx(4, rel=0.04)


def rows_in(samples, rate, region):
    calls = RecordingCalls(Recording(Samples(samples, rate)), Native()).found(region=region)
    return pd.DataFrame([call.cells() for call in calls]).drop(columns="selection")


def test_the_rows_of_a_region_are_those_of_the_whole_recording():
    rate = 8000
    notes = [(begin_s, 0.2, 1500) for begin_s in (1, 9.6, 9.95, 10.3, 30.5, 31)]
    samples = with_calls(40, rate, [*notes, (15, 5.5, 700)])
    whole = rows_in(samples, rate, EVERYWHERE)
    assert len(whole) == 7
    # One edge cuts a note, and another a call that outlasts the margin.
    parts = [rows_in(samples, rate, Region([Box(*edges)])) for edges in pairwise([0, 10, 20, 40])]
    assert list(map(len, parts)) == [2, 3, 2]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole)
    spans = Region([Box(0, 3), Box(9, 12, 2000, 4000, channel=2), Box(30.9, 33)])
    pd.testing.assert_frame_equal(rows_in(samples, rate, spans), whole.iloc[[0, 6]].reset_index(drop=True))
