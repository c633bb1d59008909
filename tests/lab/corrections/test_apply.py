"""Edits reach the outputs, and outlive whatever happens to the batch."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import cents, read, with_calls
from review_helpers import CALLS_A, RATE, calls_of, edit, f0_between, frames_of, published, track, write_table

from biopitch.analysis.measures.call import COLUMNS as MEASURES
from biopitch.core.errors import InputError
from biopitch.io.annotations.registry import read_contour
from biopitch.lab.publish import open_up_to_date, rewrite_outputs
from biopitch.results.folder import Results

MISSED = {"begin_s": 3.17, "end_s": 3.53, "low_hz": 1500, "high_hz": 2500, "channel": 1}


def review_three(field):
    edit(field, "octave", 0, octaves=1)
    edit(field, "reject", 1, reason="=another species")
    edit(field, "accept", 2)


def test_every_output_follows_the_edits(field):
    before = calls_of(field)
    review_three(field)
    calls, out = published(field), field / "out"

    assert calls["review"].tolist() == ["corrected", "rejected", "accepted", "", "", ""]
    assert calls.loc[0, "f0_median_hz"] == pytest.approx(2 * before.loc[0, "f0_median_hz"], rel=1e-5)
    assert np.isnan(calls.loc[0, "reliability"]) and calls.loc[0, "reviewed_from"].startswith("biopitch ")
    assert calls.loc[1, ["status", "reason", "Bird"]].tolist() == ["rejected", "'=another species", "red"]
    assert calls.loc[1, list(MEASURES)].isna().all() and frames_of(field, "a.wav", 2).empty
    unchanged = ["status", "reason", "reliability", *MEASURES]
    pd.testing.assert_frame_equal(calls.loc[2:, unchanged], before.loc[2:, unchanged], check_dtype=False)
    assert calls.loc[2, "gap_before_s"] > 0.8  # from the first call, not the rejected one

    assert cents(f0_between(frames_of(field, "a.wav", 1), 0.35, 0.55), 2000).max() < 20
    assert cents(np.median(read_contour(out / "pitchtiers/a.sel-1.PitchTier").label_hz), 2000) < 20
    assert not (out / "pitchtiers/a.sel-2.PitchTier").exists()
    assert cents(pd.read_csv(out / "raven/a.selections.txt", sep="\t").loc[0, "f0_median_hz"], 2000) < 20
    assert read(out / "recordings.csv")["n_calls"].tolist() == [3, 2]
    assert (
        "6 calls, 3 were reviewed by eye: 1 accepted, 1 corrected and 1 rejected" in (out / "methods.txt").read_text()
    )


def test_taking_edits_back_restores_the_outputs_to_the_byte(field):
    names = ["calls.csv", "contours.csv", "methods.txt", "pitchtiers/a.sel-2.PitchTier"]
    before = [(field / "out" / name).read_bytes() for name in names]
    review_three(field)
    edit(field, "split", 3, span=[2.45, 2.45])
    assert len(published(field)) == 7
    for call in range(4):
        edit(field, "revert", call)
    published(field)
    assert [(field / "out" / name).read_bytes() for name in names] == before


def test_a_call_edited_back_to_the_trackers_counts_as_accepted(field):
    edit(field, "octave", 0, octaves=1)
    edit(field, "octave", 0, octaves=-1)
    edit(field, "octave", 1, octaves=1)
    edit(field, "reject", 1, reason="noise")
    edit(field, "accept", 1)
    assert published(field)["review"].tolist()[:2] == ["accepted", "corrected"]


def test_after_a_kill_no_reader_gets_stale_numbers(field):
    edit(field, "octave", 0, octaves=1)
    with pytest.raises(InputError, match="--apply"):
        Results.open(field / "out")
    assert cents(open_up_to_date(field / "out").calls.loc[0, "f0_median_hz"], 2000) < 20


def test_edits_outlive_the_cache_another_tracker_new_numbers_and_redrawn_boxes(field):
    review_three(field)
    reviewed = published(field)
    for cached in ("track", "tracked"):
        shutil.rmtree(field / "out/.biopitch" / cached)
    redrawn = [(begin + 0.02, length - 0.03, f0_hz) for begin, length, f0_hz in reversed(CALLS_A)]
    write_table(field, "a", redrawn, list("vwxyz"))
    outcome = track(field, tracker="praat")

    calls = calls_of(field).set_index("Bird")
    assert calls.loc[list("vwxyz"), "review"].tolist() == ["", "", "accepted", "rejected", "corrected"]
    assert calls.loc[["z", "x"], "f0_median_hz"].tolist() == reviewed.loc[[0, 2], "f0_median_hz"].tolist()
    assert calls.loc["z", "reviewed_from"].startswith("biopitch ")
    assert not any("not applied" in notice for notice in outcome.notices)


def test_edits_follow_calls_from_a_table_to_the_finder_without_doubling(field):
    review_three(field)
    edit(field, "add", file="a.wav", box=MISSED)
    track(field, boxes="found")
    calls = calls_of(field).query("file == 'a.wav' and (end_s < 2.2 or begin_s > 2.9)")
    assert calls["review"].tolist() == ["corrected", "rejected", "accepted", "corrected"]
    assert calls["selection"].is_unique


def test_edits_follow_a_recording_that_is_renamed_in_a_folder_that_has_moved(field):
    review_three(field)
    field = field.rename(field.with_name("moved"))
    (field / "recordings/a.wav").rename(field / "recordings/site-1.wav")
    (field / "tables/a.Table.1.selections.txt").rename(field / "tables/site-1.Table.1.selections.txt")
    track(field)
    assert calls_of(field)["review"].tolist() == ["", "", "corrected", "rejected", "accepted", ""]


def test_edits_of_a_changed_or_missing_recording_are_kept_and_reported(field):
    review_three(field)
    path, stored = field / "recordings/a.wav", (field / "out/corrections.jsonl").read_bytes()
    original = path.rename(field / "a.wav.kept").read_bytes()
    assert "a.wav: 1 reviewed call(s) kept in corrections.jsonl but not applied" in rewrite_outputs(field / "out")[0]
    assert calls_of(field).loc[0, "status"] == "failed"  # rather than the number that the reviewer found wrong

    sf.write(path, with_calls(4, RATE, [(begin, length, 1.2 * f0_hz) for begin, length, f0_hz in CALLS_A]), RATE)
    assert "not applied: the recording has changed" in " ".join(track(field).notices)
    assert (calls_of(field)["review"] == "").all()

    path.write_bytes(original)
    track(field)
    assert calls_of(field)["review"].tolist()[:3] == ["corrected", "rejected", "accepted"]
    assert (field / "out/corrections.jsonl").read_bytes() == stored


def test_a_selection_that_the_user_removed_does_not_come_back(field):
    edit(field, "octave", 0, octaves=1)
    write_table(field, "a", CALLS_A[1:2], ["red"])
    assert "not applied: no selection lies there any longer" in " ".join(track(field).notices)
    assert calls_of(field)["review"].tolist() == ["", "", ""]


def test_edits_follow_a_new_time_expansion(field):
    edit(field, "octave", 0, octaves=1)
    track(field, time_expansion=10)
    first = calls_of(field).loc[0]
    assert first["review"] == "corrected" and cents(first["f0_median_hz"], 20_000) < 20
    assert first["begin_s"] == pytest.approx(0.027)


def test_an_added_call_gets_its_recordings_metadata_but_no_other_calls_columns(field):
    (field / "sites.csv").write_text("file,site\na.wav,north\nb.wav,south\n")
    track(field, metadata=field / "sites.csv")
    edit(field, "add", file="a.wav", box=MISSED)
    added = published(field).loc[4]
    assert added[["file", "selection", "review", "site", "Bird"]].tolist() == ["a.wav", 1001, "corrected", "north", ""]
    assert cents(added["f0_median_hz"], 2000) < 20


def test_a_folder_of_release_0_1_can_be_reviewed(data, tmp_path):
    field = shutil.copytree(data / "release-0.1", tmp_path / "old", ignore=shutil.ignore_patterns("*.pt", "*.ckpt"))
    for path in [field, *field.rglob("*")]:
        path.chmod(0o755)
    before = read(field / "out/calls.csv")
    edit(field, "octave", 0, octaves=-1)
    calls = published(field)
    assert cents(calls.loc[0, "f0_median_hz"], before.loc[0, "f0_median_hz"] / 2) < 10
    assert calls.loc[1:, "f0_median_hz"].equals(before.loc[1:, "f0_median_hz"])
    assert calls.loc[0, "reviewed_from"] == "biopitch 0.1.0"


def test_a_merged_call_is_neither_counted_twice_nor_lost(field):
    edit(field, "merge", 1, other=2)
    with pytest.raises(InputError, match="now part of selection 2"):
        edit(field, "accept", 2)
    edit(field, "revert", 1)
    assert (published(field)["review"] == "").all()
