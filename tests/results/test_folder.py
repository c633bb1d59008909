"""Reading output folders, also moved ones."""

import shutil

import numpy as np
import pandas as pd
import pytest
from batch_helpers import assert_contours_match_the_table, record, run
from helpers import read

from biopitch.analysis import row
from biopitch.core.errors import InputError
from biopitch.lab.publish import rewrite_outputs
from biopitch.results import run_record, sections
from biopitch.results.catalogue import write_documents
from biopitch.results.folder import PendingEditsError, Results
from biopitch.results.run_record import FORMAT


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


def test_calls_contours_settings_and_sound(tracked):
    results = Results.open(tracked / "results/out")
    assert (results.format, results.settings.fmax, results.settings.boxes) == (FORMAT, 4000, "table")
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


def test_a_later_release_adds_columns_without_a_change_of_format(project, monkeypatch):
    out = project / "results/out"
    monkeypatch.setattr(run_record, "COLUMNS", (*row.COLUMNS[:-1], "new_number", "bird", "table"))
    monkeypatch.setattr(sections, "TEXT_COLUMNS", (*sections.TEXT_COLUMNS, "bird"))
    results = Results.open(out)
    assert results.calls["new_number"].isna().all() and (results.calls["bird"] == "").all()
    assert results.calls[results.user_columns].to_dict("list") == {"user_bird": ["007", "NA", "=1+1"]}
    rewrite_outputs(out)
    assert list(read(out / "calls.csv").columns[-4:]) == ["new_number", "bird", "table", "user_bird"]
    assert Results.open(out).calls.equals(results.calls)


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
    write_documents(out, run={"format": FORMAT + 1})
    with pytest.raises(InputError, match="later biopitch"):
        Results.open(out)


def test_tables_that_were_copied_alone_can_be_drawn_whatever_their_names(tmp_path):
    names = ["nan, 100%.wav", '=say "é".wav']
    for name in names:
        record(tmp_path / "in" / name, 0.4, [(0.1, 0.2, 700)])
        (tmp_path / "in" / name).with_suffix(".csv").write_text(
            'selection,start,end\n"one\ntwo",0.05,0.35\n=1+1,0.1,0.3\n'
        )
    run("track", "in", "--selections", "in", "--out", "out", cwd=tmp_path)
    whole = Results.open(tmp_path / "out")
    bare = Results.open(shutil.copytree(tmp_path / "out", tmp_path / "sent", ignore=shutil.ignore_patterns(".*")))
    assert sorted(set(bare.calls["file"])) == sorted(names)
    pd.testing.assert_frame_equal(bare.calls, whole.calls)
    for number in range(4):
        assert len(bare.contour(number).time_s)
        np.testing.assert_equal(bare.contour(number), whole.contour(number))
    assert '\'=say "é".wav' in read(tmp_path / "out/contours.csv")["file"].tolist()
