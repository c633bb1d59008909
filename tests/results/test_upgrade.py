"""Folders that releases 0.1 and 0.2 wrote."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from batch_helpers import assert_contours_match_the_table, contents, cut_short, outputs, run
from helpers import cents, read

from biopitch.core.errors import InputError
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.publish import rewrite_outputs
from biopitch.results.folder import Results
from biopitch.results.run_record import FORMAT
from biopitch.results.safeguards import earlier_run

TRACK_02 = ("track", "recordings", "--metadata", "metadata.csv", "--out", "out")


def writable_copy(source, copy):
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("*.pt", "*.ckpt"), copy_function=shutil.copyfile)
    for folder in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
        folder.chmod(0o755)
    return copy


@pytest.fixture
def release(data, tmp_path):
    return writable_copy(data / "release-0.1", tmp_path / "copy")


@pytest.fixture
def release_02(data, tmp_path):
    return writable_copy(data / "release-0.2", tmp_path / "copy")


def test_release_01_opens_whole(release):
    results, stored = Results.open(release / "out"), read(release / "out" / "calls.csv")
    assert (results.format, results.version, results.user_columns) == (1, "0.1.0", ["Bird"])
    numbers = stored.select_dtypes("number").columns.drop(["selection", "reason"], errors="ignore")
    np.testing.assert_allclose(results.calls[numbers], stored[numbers])
    assert (results.calls["review"] == "").all()
    assert_contours_match_the_table(results)
    assert results.recording("synthetic_north.wav").path == release / "recordings" / "synthetic_north.wav"

    shutil.copytree(release / "recordings", release / "another site")
    with pytest.raises(InputError, match="choose with --recordings"):
        Results.open(release / "out").sound(0)


def test_release_01_opens_without_a_working_file_that_is_cut_short(release):
    expected = Results.open(release / "out").record
    (release / "out/.biopitch/track").mkdir()
    (release / "out/.biopitch/track/batch.json").write_text('{"tasks": [{"file": "synth')
    assert Results.open(release / "out").record == expected


def test_release_01_is_upgraded_without_a_number_changing(release):
    before = {name: read(release / "out" / name) for name in ("calls.csv", "contours.csv")}
    rewrite_outputs(release / "out")
    for name, stored in before.items():
        pd.testing.assert_frame_equal(read(release / "out" / name)[stored.columns], stored, check_exact=True)
    results = Results.open(release / "out")
    assert (results.format, results.version) == (FORMAT, "0.1.0")
    assert "biopitch 0.1.0" in results.methods
    assert read(release / "out" / "recordings.csv")["duration_s"].tolist() == [8, 8, 8]
    assert not (release / "out" / "before-upgrade").exists()


def test_an_upgrade_keeps_a_table_that_was_edited_by_hand(release):
    calls = read(release / "out" / "calls.csv")
    calls.insert(2, "my_score", range(len(calls)))
    calls.to_csv(release / "out" / "calls.csv", index=False)
    edited = (release / "out" / "calls.csv").read_bytes()
    assert "before-upgrade/calls.csv" in rewrite_outputs(release / "out")[0]
    assert [path.read_bytes() for path in (release / "out" / "before-upgrade").iterdir()] == [edited]


def test_a_rerun_into_a_folder_of_release_01(release):
    stored = read(release / "out" / "calls.csv")
    exports = {path: path.read_bytes() for path in (release / "out").glob("[pr]*/*")}
    assert "outdated" in run("track", "recordings", "--selections", "tables", "--out", "out", cwd=release)
    calls = read(release / "out" / "calls.csv")
    assert set(stored.columns) <= set(calls.columns)
    assert calls[["file", "selection", "Bird"]].equals(stored[["file", "selection", "Bird"]])
    assert np.nanmedian(cents(calls["f0_median_hz"], stored["f0_median_hz"])) < 20
    assert {path: path.read_bytes() for path in exports} == exports
    assert Results.open(release / "out").format == FORMAT


def test_a_folder_of_release_01_drops_no_recording_and_reads_no_table_cut_short(release):
    assert "drop 2 finished" in run("track", "recordings/synthetic_north.wav", "--out", "out", cwd=release, status=2)
    cut_short(release / "out/contours.csv")
    with pytest.raises(InputError, match=r"contours\.csv was edited or cut short"):
        Results.open(release / "out")


def test_release_02_opens_whole_and_is_not_written_to(release_02):
    out = release_02 / "out"
    before, stored = contents(out), read(out / "calls.csv")
    results = Results.open(out)
    assert (results.format, results.version, results.user_columns) == (2, "0.2.0", ["site"])
    assert results.calls["review"].tolist() == stored["review"].fillna("").tolist()
    assert "In a random sample of 4 of 14 calls" in results.methods
    assert_contours_match_the_table(results)
    assert len(Results.open(out, as_tracked=True).calls) == 14
    assert contents(out) == before


def test_release_02_is_upgraded_with_its_verdicts_and_its_error_sample(release_02):
    out = release_02 / "out"
    before, stored, tracked = contents(out), read(out / "calls.csv"), Results.open(out, as_tracked=True)
    tracked_contours = [tracked.contour(row) for row in tracked.calls.index]
    assert rewrite_outputs(out) == []

    upgraded = Results.open(out, as_tracked=True)
    assert upgraded.format == json.loads((out / ".biopitch/run.json").read_text())["format"] == 3
    cells = tracked.calls.columns.intersection(upgraded.calls.columns).drop(["gap_before_s", "bout"])
    pd.testing.assert_frame_equal(upgraded.calls[cells], tracked.calls[cells], check_exact=True)
    np.testing.assert_equal([upgraded.contour(row) for row in tracked.calls.index], tracked_contours)

    # A corrected call is measured again from its box and contour, by today's measures.
    calls, is_corrected = read(out / "calls.csv")[stored.columns], stored["review"] == "corrected"
    is_rejected = stored["review"] == "rejected"  # release 0.2 emptied the finder's column in these rows
    stored.loc[is_rejected, "above_background_db"] = calls["above_background_db"]
    pd.testing.assert_frame_equal(calls[~is_corrected], stored[~is_corrected], check_exact=True, check_dtype=False)
    verdicts = ["file", "selection", "review", "reviewed_from", "begin_s", "end_s", "site"]
    pd.testing.assert_frame_equal(calls[verdicts], stored[verdicts])
    assert np.nanmax(cents(calls["f0_median_hz"], stored["f0_median_hz"])) < 10
    for name in ("contours.csv", "corrections.jsonl"):
        assert (out / name).read_bytes() == before[name]
    assert len(CorrectionLog(out).sample.calls) == 5
    assert "4 of its 5 calls have a verdict" in Results.open(out).methods
    assert [path.name for path in (out / ".biopitch").rglob("*.csv")] == []


def test_a_rerun_into_a_folder_of_release_02_keeps_every_verdict(release_02):
    out = release_02 / "out"
    stored, sample = read(out / "calls.csv").dropna(subset="review"), CorrectionLog(out).sample
    run(*TRACK_02, cwd=release_02)
    calls = read(out / "calls.csv").dropna(subset="review")
    verdicts = ["file", "review", "begin_s", "end_s"]
    assert sorted(calls[verdicts].to_numpy().tolist()) == sorted(stored[verdicts].to_numpy().tolist())
    assert CorrectionLog(out).sample == sample


def test_a_recording_that_had_no_measured_call_in_release_02_is_not_dropped(release_02):
    out = release_02 / "out"
    read(out / "calls.csv").query("file != 'synthetic_south.wav'").to_csv(out / "calls.csv", index=False)
    assert [recording.n_measured for recording in earlier_run(out).recordings] == [5, 6, 0]


@pytest.mark.parametrize("share", [0, 0.6])
def test_release_02_has_no_second_copy_of_its_verdicts_so_it_refuses(release_02, share):
    cut_short(release_02 / "out/corrections.jsonl", share)
    before = outputs(release_02 / "out")
    for command in (("plot", "out", "--out", "calls.pdf"), ("review", "out", "--apply"), TRACK_02):
        assert "corrections.jsonl is missing or cut short" in run(*command, cwd=release_02, status=2)
    assert outputs(release_02 / "out") == before


@pytest.mark.parametrize(
    ("name", "share"), [("run.json", 0), ("written.json", 0), ("tracked/calls.csv", 0.6), ("tracked/contours.csv", 0.6)]
)
def test_damage_in_the_hidden_folder_of_release_02_has_a_way_out_that_works(release_02, name, share):
    cut_short(release_02 / "out/.biopitch" / name, share)
    assert "--replace" in run("review", "out", "--apply", cwd=release_02, status=2)
    run("track", "recordings/synthetic_north.wav", "--out", "out", "--replace", cwd=release_02)
    assert {"accepted", "corrected", "rejected"} <= set(Results.open(release_02 / "out").calls["review"])
