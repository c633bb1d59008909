"""Reading output folders: today's, moved ones, and those of release 0.1."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from batch_helpers import record, run
from helpers import cents, read

from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.lab.publish import rewrite_outputs
from biopitch.results.contour_table import HEADER, read_frames, read_index, write_frames
from biopitch.results.folder import PendingEditsError, Results


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    project = tmp_path_factory.mktemp("tracked") / "project"
    record(project / "audio" / "site" / "a.wav", 2, [(0.3, 0.3, 700), (1.2, 0.3, 900)])
    (project / "a.csv").write_text("start,end,bird\n0.25,0.65,007\n1.15,1.55,NA\n5,6,=1+1\n")
    run("track", "audio", "--selections", "a.csv", "--fmax", 4000, "--out", "results/out", cwd=project, status=1)
    return project


@pytest.fixture
def project(tracked, tmp_path):
    return shutil.copytree(tracked, tmp_path / "moved")


@pytest.fixture
def release(data, tmp_path):
    wanted = shutil.ignore_patterns("*.pt", "*.ckpt")
    copy = shutil.copytree(data / "release-0.1", tmp_path / "copy", ignore=wanted, copy_function=shutil.copyfile)
    for folder in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
        folder.chmod(0o755)
    return copy


def assert_contours_match_the_table(results):
    frames = read(results.tables / "contours.csv").astype({"selection": str})
    for row, (file, selection) in enumerate(results.calls[["file", "selection"]].to_numpy()):
        expected, contour = frames[(frames["file"] == file) & (frames["selection"] == selection)], results.contour(row)
        found = [contour.time_s, np.where(contour.voiced, contour.f0_hz, np.nan), contour.f0_hz, contour.confidence]
        np.testing.assert_allclose(np.transpose(found), expected.iloc[:, 2:].to_numpy())


def test_calls_contours_settings_and_sound(tracked):
    results = Results.open(tracked / "results/out")
    assert (results.format, results.settings.fmax, results.settings.boxes) == (2, 4000, "table")
    assert results.user_columns == ["bird"]
    assert results.calls["bird"].tolist() == ["007", "NA", "=1+1"]
    assert results.rows("site/a.wav", 2) == [1]
    assert (results.box(1).begin_s, results.box(1).channel, results.box(1).name) == (1.15, 1, "2")
    assert results.sound(1).duration_s == 2
    assert len(results.contour(2).time_s) == 0
    assert_contours_match_the_table(results)


def test_recordings_are_found_after_a_move(tracked, project, tmp_path):
    assert Results.open(project / "results/out").recording("site/a.wav").path == project / "audio/site/a.wav"
    alone = (project / "results/out").rename(tmp_path / "alone")
    assert Results.open(alone).recording("site/a.wav").path == tracked / "audio/site/a.wav"


def test_a_recording_that_changed_or_is_gone_is_refused(project):
    run("track", "audio", "--clips", "--out", "results/out", cwd=project)
    shutil.copytree(project / "audio", project / "backup")
    record(project / "audio/site/a.wav", 2, [(0.3, 0.3, 500)])
    with pytest.raises(InputError, match="has changed"):
        Results.open(project / "results/out").sound(0)
    shutil.rmtree(project / "audio")
    with pytest.raises(InputError, match="--recordings"):
        Results.open(project / "results/out").sound(0)
    assert Results.open(project / "results/out", project / "backup").sound(0).duration_s == 2


def test_tables_that_the_user_thinned_still_open(project):
    out = project / "results/out"
    for name in ("calls.csv", "contours.csv"):
        read(out / name).query("selection == 2").to_csv(out / name, index=False, lineterminator="\r\n")
    results = Results.open(out)
    assert cents(np.nanmedian(results.contour(0).f0_hz), 900) < 15
    assert_contours_match_the_table(results)


def test_what_cannot_be_read_rightly_is_refused(project):
    out = project / "results/out"
    with pytest.raises(InputError, match=r"holds no calls\.csv"):
        Results.open(project)
    opened = Results.open(out)
    run("track", "audio", "--clips", "--out", out, cwd=project)
    with pytest.raises(InputError, match="written anew"):
        opened.contour(0)
    (out / "corrections.jsonl").write_text("an edit\n")
    with pytest.raises(PendingEditsError):
        Results.open(out)
    (out / ".biopitch/run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match="later biopitch"):
        Results.open(out)


def test_frames_under_any_name_are_found_by_reading_through(tmp_path):
    contour = Contour(np.array([3599.1, 3599.2]), np.array([440.0, np.nan]), np.array([1, 0]), np.array([True, False]))
    names = [("nan, 100%.wav", ""), ('=say "é".wav', "one\ntwo"), ("a.wav", "=1+1")]
    with (tmp_path / "contours.csv").open("wb") as table:
        table.write(HEADER)
        index = {name: write_frames(table, *name, contour) for name in names}
    assert read_index(tmp_path) == index
    for span in index.values():
        np.testing.assert_equal(read_frames(tmp_path / "contours.csv", span), contour)
    assert read(tmp_path / "contours.csv")["file"].tolist()[::2] == ["nan, 100%.wav", '\'=say "é".wav', "a.wav"]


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


def test_release_01_is_upgraded_without_a_number_changing(release):
    before = {name: read(release / "out" / name) for name in ("calls.csv", "contours.csv")}
    rewrite_outputs(release / "out")
    for name, stored in before.items():
        pd.testing.assert_frame_equal(read(release / "out" / name)[stored.columns], stored, check_exact=True)
    results = Results.open(release / "out")
    assert (results.format, results.version) == (2, "0.1.0")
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
    assert Results.open(release / "out").format == 2
