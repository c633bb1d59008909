"""From a folder of nights to songs and an activity figure, against the example's known songs."""

import shutil

import numpy as np
import pandas as pd
import pytest
from batch_helpers import run
from helpers import noise, read, with_calls
from review_helpers import edit

import biopitch
from biopitch.study import night_example


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Two nights at each site, from 03:00 to 06:00; the southern recorder stops early in the second."""
    folder = tmp_path_factory.mktemp("field")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(night_example, "FIRST_START", night_example.FIRST_START + pd.Timedelta(hours=4))
        patch.setattr(night_example, "SONGS_BY_HOUR", night_example.SONGS_BY_HOUR[4:7])
        patch.setattr(night_example, "_LAST_HOURS", 1)
        night_example.write_night_example(folder, n_nights=2)
    (folder / "printed.txt").write_text(run("track", "nights", "--out", "out", cwd=folder))
    return folder


def test_each_song_is_a_row_of_bouts_csv(field):
    bouts, songs = read(field / "out" / "bouts.csv"), read(field / "true_songs.csv")
    assert bouts["file"].tolist() == songs["file"].tolist()
    assert bouts["n_calls"].sum() == len(read(field / "out" / "calls.csv").dropna(subset="begin_s"))
    assert (bouts["n_calls"] - songs["n_notes"]).abs().sum() <= 1  # the finder may run two notes together
    np.testing.assert_allclose(bouts[["begin_s", "end_s"]], songs[["begin_s", "end_s"]], atol=0.025)
    assert bouts["f0_trend_oct_per_s"].median() == pytest.approx(-0.1 / 0.17, rel=0.05)
    assert bouts["f0_max_hz"].median() == pytest.approx(4200, rel=0.03)
    starts = pd.to_datetime(bouts["file"].str[-19:-4] + "+0100", format="%Y%m%d_%H%M%S%z")
    np.testing.assert_allclose(
        (pd.to_datetime(bouts["begin_time"]) - starts).dt.total_seconds(), songs["begin_s"], atol=0.025
    )
    for text in ((field / "printed.txt").read_text(), (field / "out" / "methods.txt").read_text()):
        assert 0.2 < float(text.split("A gap of more than ")[1].split()[0]) < 1
        assert "That is the trough" in text


def test_the_activity_figure_has_the_dawn_peak_and_no_row_for_an_hour_not_recorded(field):
    run("plot", "out", "--activity", "--bouts", "--by", "folder", "--out", "dawn.svg", cwd=field)
    hours, songs = read(field / "dawn.csv"), read(field / "true_songs.csv")
    files = (
        hours["folder"]
        + "/synthetic_"
        + hours["date"].str.replace("-", "")
        + "_0"
        + hours["hour"].astype(str)
        + "0000.wav"
    )
    assert files.tolist() == sorted(path.relative_to(field / "nights").as_posix() for path in field.rglob("*.wav"))
    assert hours["n_bouts"].tolist() == songs["file"].value_counts().reindex(files, fill_value=0).tolist()
    assert (hours["bouts_per_hour"] == 120 * hours["n_bouts"]).all()
    assert hours.groupby("hour")["bouts_per_hour"].mean().idxmax() == 5
    assert hours["sunrise"].str.match(r"2026-05-0.T05:2.:..\.000\+01:00").all()
    assert all(text in (field / "dawn.svg").read_text() for text in ("north", "Sunrise", "Not recorded", "UTC+01:00"))
    pd.testing.assert_frame_equal(biopitch.activity(field / "out", by="folder", bouts=True), hours, check_dtype=False)


def test_the_numbers_replace_only_their_own_earlier_version(field):
    run("plot", "out", "--activity", "--out", "a.svg", cwd=field)
    run("plot", "out", "--activity", "--bouts", "--out", "a.svg", cwd=field)
    (field / "a.csv").write_text("my own\n")
    assert "a.csv is where the figure's numbers go" in run(
        "plot", "out", "--activity", "--out", "a.svg", cwd=field, status=2
    )
    assert (field / "a.csv").read_text() == "my own\n"


def test_songs_are_drawn_and_compared(field):
    output = run("plot", "out", "--bouts", "--min-calls", 6, "--selection", 5, "--out", "songs.svg", cwd=field)
    assert "Wrote 2 bouts" in output
    songs = read(field / "true_songs.csv")
    sites = pd.DataFrame({"file": songs["file"].unique()}).assign(site=lambda table: table["file"].str[:5])
    sites.to_csv(field / "sites.csv", index=False)
    options = ("--bouts", "--by", "site", "--metadata", "sites.csv", "--permutations", 99, "--clusters", 1)
    assert f"All {len(songs)} bouts were used" in run("compare", "out", *options, "--out", "sites", cwd=field)
    effects = read(field / "sites" / "effects.csv").set_index("measure")
    assert effects.loc["n_calls", ["mean", "difference"]].tolist() == pytest.approx([7, 2], abs=0.07)  # one note
    assert effects.loc["duration_s", "difference"] == pytest.approx(2 * 0.17, abs=0.05)
    shapes_hz = read(field / "sites" / "shapes.csv").filter(like="f0_")
    assert shapes_hz.iloc[0, [0, -1]].tolist() == pytest.approx([4200, 4200 * 2**-0.9], rel=0.06)


def test_songs_follow_verdicts(field, tmp_path):
    shutil.copytree(field / "out", tmp_path / "out")
    before, calls = read(field / "out" / "bouts.csv").iloc[0], read(field / "out" / "calls.csv")
    first = calls["begin_s"].first_valid_index()
    edit(tmp_path, "reject", first, reason="another bird")
    run("review", "out", "--apply", cwd=tmp_path)
    after = read(tmp_path / "out" / "bouts.csv").iloc[0]
    assert (after["n_calls"], after["begin_s"]) == (before["n_calls"] - 1, calls.loc[first + 1, "begin_s"])


def test_a_song_on_a_stereo_pair_is_one_bout_and_two_cages_are_two():
    def notes(*begins_s):
        return with_calls(3, 8000, [(begin_s, 0.15, 1500) for begin_s in begins_s]) - noise(3, 8000)

    odd, even, hiss = notes(0.5, 1.3), notes(0.9, 1.7), [noise(3, 8000, seed=seed) for seed in (1, 2)]
    for leak, n_calls in [(0.8, [4]), (0.1, [2, 2])]:
        channels = [odd + leak * even + hiss[0], 0.2 * (even + leak * odd + hiss[1])]
        result = biopitch.measure(np.transpose(channels), 8000)
        assert result.calls["channel"].tolist() == [1, 2, 1, 2]
        assert result.bouts["n_calls"].tolist() == n_calls
