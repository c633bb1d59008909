"""Kill the process at each write of a run, a rerun and an edit, and find the old results or the new."""

import gc
import itertools
import os
import shutil
import signal
import sqlite3
import sys
import traceback

import numpy as np
import pytest
from batch_helpers import contents, outputs, record
from review_helpers import edit

from biopitch.analysis.row import MeasuredCall
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.lab import worker
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.dispatch import Workers
from biopitch.lab.publish import rewrite_outputs
from biopitch.results.folder import Results
from biopitch.results.run_record import TrackSettings, read_run_record


class MadeUpCalls:
    """Two calls a recording, at the pitch of ``--fmin``, so that hundreds of runs take little time."""

    warning, slowdown_chosen = "", False

    def __init__(self, recording, tracker, hints, *_):
        self._f0_hz = hints.fmin

    def found(self, *_):
        for number, begin_s in enumerate((0.1, 0.3), 1):
            contour = Contour(begin_s + np.arange(5) / 50, np.full(5, self._f0_hz), np.ones(5), np.ones(5, bool))
            yield MeasuredCall(Box(begin_s, begin_s + 0.1, self._f0_hz, 2000, 1, str(number)), "ok", contour=contour)


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "RecordingCalls", MadeUpCalls)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # it makes no difference to what a kill leaves
    record(tmp_path / "in" / "a.wav", 0.5, [])
    return tmp_path


def track(field, fmin=500.0):
    request = TrackRequest([field / "in"], TrackSettings(fmin=fmin), exports=("raven",))
    return run_track(request, field / "out", Workers(in_process=True), announce=lambda inputs: None)


def die_at_write(number, folder):
    """Writes are the opening of a file, each renaming and removal, and each step of a transaction."""
    writes = itertools.count()

    def count():
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        is_writing = event == "open" and arguments[2] & (os.O_CREAT | os.O_TRUNC) and str(folder) in str(arguments[0])
        if is_writing or event == "os.rename" or (event == "os.remove" and os.path.exists(arguments[0])):
            count()

    def connect(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(lambda statement: statement.startswith(("INSERT", "COMMIT")) and count())
        return database

    sys.addaudithook(audit)
    sqlite3.connect = connect


def each_kill(out, work):
    """Yield once for each state in which a kill can leave ``out``. Afterwards it is as it was before."""
    before = shutil.copytree(out, out.with_name("before"))
    states = []
    for number in itertools.count():
        if not (child := os.fork()):
            try:
                gc.disable()  # a collection would copy all of the parent's memory
                die_at_write(number, out)
                work()
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        if (state := contents(out)) not in states:
            states.append(state)
            yield
        shutil.rmtree(out)
        shutil.copytree(before, out)
        if status == 0:
            assert len(states) > 15
            return


def outputs_after(work, out):
    """What ``work`` leaves if nothing stops it, without keeping that."""
    kept = shutil.copytree(out, out.with_name("kept"))
    work()
    after = outputs(out)
    shutil.rmtree(out)
    kept.rename(out)
    return after


def assert_not_mixed(out, old, new):
    """calls.csv is there only beside files of its own run, and no file is ever half written."""
    found = outputs(out)
    if "calls.csv" in found:
        assert found in (old, new)
    assert all(content in (old.get(name), new.get(name)) for name, content in found.items())


def test_a_first_run(field):
    out = field / "out"
    out.mkdir()
    new = outputs_after(lambda: track(field), out)
    for _ in each_kill(out, lambda: track(field)):
        assert_not_mixed(out, {}, new)
        was_measured = any(out.glob(".biopitch/tracked/[!.]*.zip"))
        assert track(field).n_reused == was_measured
        assert outputs(out) == new


def test_a_rerun_of_a_reviewed_folder(field):
    out = field / "out"
    track(field)
    edit(field, "reject", 0, reason="wind")
    rewrite_outputs(out)
    record(field / "in" / "b.wav", 0.6, [])
    old, new = outputs(out), outputs_after(lambda: track(field, fmin=600.0), out)
    assert old["contours.csv"] != new["contours.csv"] and b"wind" in new["calls.csv"]
    for _ in each_kill(out, lambda: track(field, fmin=600.0)):
        assert_not_mixed(out, old, new)
        is_new = read_run_record(out).settings.fmin == 600
        rewrite_outputs(out)
        assert outputs(out) == (new if is_new else old)


def test_an_edit(field):
    out = field / "out"
    track(field)
    edit(field, "reject", 0, reason="wind")
    rewrite_outputs(out)

    def reject_another():
        edit(field, "reject", 1, reason="rain")
        (out / "saved").touch()  # as the editor tells the page
        rewrite_outputs(out)

    old, new = outputs(out), outputs_after(reject_another, out)
    for _ in each_kill(out, reject_another):
        assert_not_mixed(out, old, new)
        is_new = len(CorrectionLog(out).corrections) == 2
        assert is_new or not (out / "saved").exists()
        rewrite_outputs(out)
        assert outputs(out) == (new if is_new else old)
        assert Results.open(out).calls["reason"].tolist() == ["wind", "rain" if is_new else ""]
