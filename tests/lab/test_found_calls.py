"""``biopitch track`` without tables: found calls and ``--clips``."""

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from batch_helpers import RATE, record, run
from helpers import cents, noise, read, tone

from biopitch.analysis.measures.call import COLUMNS as MEASURES

CALLS = [(0.5, 0.3, 900), (1.0, 0.3, 1100), (3.0, 0.3, 1300)]


def test_a_row_for_each_call_and_one_for_a_recording_without(tmp_path):
    record(tmp_path / "in" / "calls.wav", 4, CALLS)
    record(tmp_path / "in" / "none.wav", 2, [])
    run("track", "in", "--out", "out", "--raven", cwd=tmp_path)
    table = read(tmp_path / "out" / "calls.csv").set_index("file")
    calls, none = table.loc["calls.wav"], table.loc["none.wav"]
    assert calls["selection"].tolist() == [1, 2, 3]
    assert cents(calls["f0_median_hz"], [900, 1100, 1300]).max() < 15
    assert ((calls["low_hz"] < calls["f0_median_hz"]) & (calls["f0_median_hz"] < calls["high_hz"])).all()
    assert calls["gap_before_s"].tolist() == pytest.approx([np.nan, 0.2, 1.7], abs=0.06, nan_ok=True)
    assert calls["bout"].tolist() == [1, 1, 2]
    assert (calls["above_background_db"] > 20).all()
    assert none["status"] == "unvoiced"
    assert none[["selection", "begin_s", "end_s", "low_hz", "high_hz", "bout"]].isna().all()
    recordings = read(tmp_path / "out" / "recordings.csv")
    assert recordings[["n_calls", "calls_per_s", "n_bouts"]].to_numpy().tolist() == [[3, 0.75, 2], [0, 0, 0]]
    assert len((tmp_path / "out/raven/none.selections.txt").read_text().splitlines()) == 1
    assert "found automatically" in (tmp_path / "out" / "methods.txt").read_text()

    run("track", "in", "--out", "again", "--selections", "out/raven", cwd=tmp_path)
    assert read(tmp_path / "again" / "recordings.csv").equals(recordings)
    assert "2 unchanged recording(s) reused" in run("track", "in", "--out", "out", "--bout-gap", 2, cwd=tmp_path)
    assert read(tmp_path / "out" / "calls.csv")["bout"].max() == 1


@pytest.mark.parametrize("expansion", [1, 10])
def test_found_boxes_measure_the_same_after_a_visit_to_raven(tmp_path, expansion):
    rate = 22_050
    record(tmp_path / "in" / "a.wav", 6, [*CALLS, (5.5, 0.2, 700)], rate)
    options = ("--time-expansion", expansion)
    run("track", "in", "--out", "found", "--raven", *options, cwd=tmp_path)
    raven = pd.read_csv(tmp_path / "found/raven/a.selections.txt", sep="\t")
    raven = raven.round({"Begin Time (s)": 4, "End Time (s)": 4, "Low Freq (Hz)": 1, "High Freq (Hz)": 1})
    raven.loc[3, "End Time (s)"] -= 0.1
    raven.to_csv(tmp_path / "a.selections.txt", sep="\t", index=False)
    run("track", "in", "--out", "again", "--selections", "a.selections.txt", *options, cwd=tmp_path)

    found, again = (read(tmp_path / out / "calls.csv") for out in ("found", "again"))
    same = ["selection", "status", "reason", "begin_s", "end_s", "low_hz", "high_hz", "reliability", *MEASURES]
    pd.testing.assert_frame_equal(found.loc[:2, same], again.loc[:2, same], check_dtype=False, check_exact=True)
    assert again.at[3, "duration_s"] < 0.7 * found.at[3, "duration_s"]
    assert list(again.columns) == list(found.columns)


def test_two_whistlers_get_a_row_each_in_order_of_time(tmp_path):
    samples = noise(2, RATE)
    for begin_s, f0_hz in ((0.3, (2900, 3100)), (0.5, (2350, 2250)), (1.4, (2900, 3100))):
        samples[round(begin_s * RATE) :][: RATE // 2] += tone(np.linspace(*f0_hz, RATE // 2), 0.5, RATE, (1,))
    sf.write(tmp_path / "a.wav", samples, RATE)
    run("track", "a.wav", "--out", "out", cwd=tmp_path)
    calls = read(tmp_path / "out" / "calls.csv")
    assert calls["selection"].tolist() == [1, 2, 3]
    assert cents(calls["f0_median_hz"], [3000, 2300, 3000]).max() < 15
    np.testing.assert_allclose(calls[["begin_s", "end_s"]], [(0.3, 0.8), (0.5, 1), (1.4, 1.9)], atol=0.02)


def test_like_finds_calls_like_the_examples_in_every_recording(tmp_path):
    for name in ("a", "b"):
        samples = noise(6, RATE)
        for second in range(6):
            f0_hz, seconds = ((4000, 0.1), (400, 0.5))[second % 2]
            samples[round((second + 0.3) * RATE) :][: round(seconds * RATE)] += tone(f0_hz, seconds, RATE, (1,))
        sf.write(tmp_path / f"{name}.wav", samples, RATE)
    (tmp_path / "broken.wav").write_text("not audio")
    options = ("track", ".", "--like", "examples.csv", "--out", "out")
    header = "file,start,end,low_hz,high_hz\n"
    for rows, f0_hz in (("a.wav,0.29,0.41,3700,4300\n", 4000), ("a.wav,1.29,1.81,300,500\n", 400)):
        (tmp_path / "examples.csv").write_text(header + rows + "a.wav,0.7,1.1,5000,6000\n")
        output = run(*options, cwd=tmp_path, status=1)
        assert "reused" not in output
        assert "not tracked" not in output
        assert "1 of the 2 examples are left out" in output
        calls = read(tmp_path / "out" / "calls.csv").query("file != 'broken.wav'")
        assert calls["file"].tolist() == ["a.wav"] * 3 + ["b.wav"] * 3
        assert cents(calls["f0_median_hz"], f0_hz).max() < 15
    assert "likeness to 1 boxed example" in (tmp_path / "out" / "methods.txt").read_text()
    (tmp_path / "examples.csv").write_text(header + "a.wav,0.29,0.41,3700,4300\nc.wav,1,2,300,500\n")
    assert "c.wav" in run(*options, cwd=tmp_path, status=2)


def test_a_recording_that_cannot_hold_the_calls_sought_is_not_one_without_calls(tmp_path):
    record(tmp_path / "in" / "fast.wav", 2, [(0.3, 0.2, 5000), (1.2, 0.2, 3000)])
    record(tmp_path / "in" / "slow.wav", 1, [], rate=8000)
    high, low = "file,start,end,low_hz,high_hz\nfast.wav,0.29,0.51,4700,5300\n", "fast.wav,1.19,1.41,2700,3300\n"
    (tmp_path / "high.csv").write_text(high)
    (tmp_path / "both.csv").write_text(high + low)
    for options, status in ((("--like", "high.csv"), 1), (("--fmin", 4500), 1), (("--like", "both.csv"), 0)):
        assert "sample rate too low" in run("track", "in", "--out", "out", *options, cwd=tmp_path, status=status)
        recordings = read(tmp_path / "out" / "recordings.csv").set_index("file")
        assert recordings.loc["fast.wav", "n_calls"] > 0
        assert "nothing above 4000 Hz" in recordings.loc["slow.wav", "reason"]
        assert pd.isna(recordings.loc["slow.wav", "n_calls"]) == bool(status)


def test_clips_give_one_row_for_each_file(tmp_path):
    record(tmp_path / "in" / "two notes.wav", 1.2, [(0.2, 0.3, 900), (0.6, 0.3, 900)])
    record(tmp_path / "in" / "noise.wav", 1, [])
    record(tmp_path / "in" / "tiny.wav", 0.0005, [])
    run("track", "in", "--clips", "--out", "out", cwd=tmp_path, status=1)
    calls = read(tmp_path / "out" / "calls.csv")
    assert calls["status"].tolist() == ["unvoiced", "failed", "ok"]
    assert calls["selection"].isna().all()
    assert calls.loc[2, ["begin_s", "end_s", "n_gaps"]].tolist() == [0, 1.2, 1]
    assert cents(calls.at[2, "f0_median_hz"], 900) < 15
