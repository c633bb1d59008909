"""What a rerun does again, what it keeps, and what survives a failure."""

import errno
import os
import shutil
import signal
import subprocess
import time
from functools import partial
from unittest.mock import patch

import pytest
from batch_helpers import outputs, record, run
from helpers import biopitch, cents, command, read

from biopitch.analysis import recording as recording_calls
from biopitch.lab import dispatch, tasks
from biopitch.results import tables
from biopitch.results.folder import Results
from biopitch.workflow import pipeline

TRACK = ("track", "in", "--clips", "--out", "out")


@pytest.fixture
def folder(tmp_path):
    for name, f0_hz in (("a", 500), ("b", 800)):
        record(tmp_path / "in" / f"{name}.wav", 0.5, [(0.1, 0.3, f0_hz)])
    return tmp_path


def medians(folder):
    return read(folder / "out" / "calls.csv")["f0_median_hz"]


def test_only_what_changed_is_measured_again(folder):
    run(*TRACK, cwd=folder)
    first = (folder / "out" / "contours.csv").read_bytes()
    assert "2 unchanged recording(s) reused" in run(*TRACK, cwd=folder)
    assert (folder / "out" / "contours.csv").read_bytes() == first
    assert "reused" not in run(*TRACK, "--fmax", 3000, cwd=folder)


def test_a_recording_replaced_by_one_of_the_same_size_and_time(folder):
    run(*TRACK, cwd=folder)
    before = (folder / "in" / "b.wav").stat()
    record(folder / "in" / "b.wav", 0.5, [(0.1, 0.3, 900)])
    os.utime(folder / "in" / "b.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 unchanged recording(s) reused" in run(*TRACK, cwd=folder)
    assert cents(medians(folder), [500, 900]).max() < 15


def test_copied_recordings_are_not_measured_again_and_are_read_through_only_once(folder, monkeypatch):
    run(*TRACK, cwd=folder)
    shutil.copytree((folder / "in").rename(folder / "card"), folder / "in")
    (folder / "in" / "a.wav").chmod(0o600)
    os.utime(folder / "in" / "b.wav", (0, 0))
    assert "2 unchanged recording(s) reused" in run(*TRACK, cwd=folder)
    monkeypatch.delattr(dispatch, "checksum")
    assert "2 unchanged recording(s) reused" in run(*TRACK, cwd=folder)


def test_a_rerun_formats_only_the_lines_that_are_new_and_gives_what_a_fresh_run_does(folder):
    run(*TRACK, "--raven", cwd=folder)
    record(folder / "in" / "a2.wav", 0.5, [(0.1, 0.3, 650)])
    with patch.object(tables, "frame_lines", wraps=tables.frame_lines) as frame_lines:
        run(*TRACK, "--raven", cwd=folder)
    assert [call.args[0] for call in frame_lines.mock_calls] == ["a2.wav"]
    run(*TRACK[:-1], "fresh", "--raven", cwd=folder)
    assert outputs(folder / "out") == outputs(folder / "fresh")


@pytest.mark.parametrize("tracker", ["biopitch", "praat"])
def test_another_version_of_a_library_empties_the_cache(folder, monkeypatch, tracker):
    command = (*TRACK, "--tracker", tracker)
    run(*command, cwd=folder)
    installed = pipeline._version
    monkeypatch.setattr(pipeline, "_version", lambda name: "99" if name == "onnxruntime" else installed(name))
    assert "reused" not in run(*command, cwd=folder)


def test_a_folder_that_moved_is_not_measured_again(folder, tmp_path_factory):
    run(*TRACK, cwd=folder)
    moved = folder.rename(tmp_path_factory.mktemp("elsewhere") / "moved")
    assert "2 unchanged recording(s) reused" in run(*TRACK, cwd=moved)


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.EIO, "I/O error"), RuntimeError("CUDA error: lost")])
def test_a_failure_of_the_machine_is_not_cached(folder, monkeypatch, error):
    def fail_on_the_second(*arguments, errors=[None, error], **options):  # noqa: B006
        if failure := errors.pop(0):
            raise failure
        return track(*arguments, **options)

    track = recording_calls.track
    with monkeypatch.context() as patched:
        patched.setattr(recording_calls, "track", fail_on_the_second)
        assert "tries it again" in run(*TRACK, cwd=folder, status=1)
    assert read(folder / "out" / "calls.csv")["status"].tolist() == ["ok", "failed"]
    assert "1 unchanged recording(s) reused" in run(*TRACK, cwd=folder)
    assert cents(medians(folder), [500, 800]).max() < 15


def test_the_input_folder_vanishes_and_returns(folder, monkeypatch):
    def unplug(*arguments, **options):
        (folder / "in").rename(folder / "away")
        return track(*arguments, **options)

    track = recording_calls.track
    with monkeypatch.context() as patched:
        patched.setattr(recording_calls, "track", unplug)
        run(*TRACK, cwd=folder, status=1)
    assert read(folder / "out" / "calls.csv")["status"].tolist() == ["failed", "failed"]
    (folder / "away").rename(folder / "in")
    run(*TRACK, cwd=folder)
    assert cents(medians(folder), [500, 800]).max() < 15


def test_a_recording_that_is_unreadable_for_one_run_keeps_its_result(folder, monkeypatch):
    def unplugged(path):
        raise OSError(errno.EIO, "I/O error")

    run(*TRACK, cwd=folder)
    with monkeypatch.context() as patched:
        patched.setattr(tasks, "file_version", unplugged)
        assert "a.wav: OSError" in run(*TRACK, cwd=folder, status=2)
    assert "2 unchanged recording(s) reused" in run(*TRACK, cwd=folder)


def test_a_rerun_deletes_no_export_and_says_which_are_outdated(folder):
    run(*TRACK, "--raven", "--pitchtiers", cwd=folder)
    exports = {path: path.read_bytes() for path in (folder / "out").glob("[pr]*/*")}
    assert len(exports) == 4
    assert "outdated" not in run(*TRACK, cwd=folder)

    (folder / "in" / "b.wav").unlink()
    output = run(*TRACK, "--raven", "--replace", cwd=folder)
    assert "1 earlier export(s) are outdated, such as raven/b.selections.txt" in output
    assert "1 earlier export(s) are outdated, such as pitchtiers/b.PitchTier" in output
    assert {path: path.read_bytes() for path in exports} == exports


def test_files_that_the_user_edited_are_spared(folder):
    run(*TRACK, "--pitchtiers", cwd=folder)
    corrected = folder / "out" / "pitchtiers" / "a.PitchTier"
    corrected.write_text("corrected in Praat")
    assert "pitchtiers/a.PitchTier" in run(*TRACK, "--pitchtiers", cwd=folder)
    assert corrected.read_text() == "corrected in Praat"
    (folder / "out" / "calls.csv").write_text("my own notes")
    assert "did not write" in run(*TRACK, cwd=folder, status=2)
    assert (folder / "out" / "calls.csv").read_text() == "my own notes"
    assert "holds recordings" in run("track", "in", "--out", "in", cwd=folder, status=2)


def test_after_ctrl_c_it_resumes(tmp_path):
    for number in range(12):
        record(tmp_path / "in" / f"{number}.wav", 2, [(0.5, 1, 400 + number)])
    # Tests started in the background would pass on their deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "preexec_fn": listen, "process_group": 0}
    with subprocess.Popen(command(*TRACK, "--cores", 1), **options) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.biopitch/tracked/[!.]*.zip")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        printed = process.stderr.read()  # which ends only when the workers have too
    assert process.returncode == 130
    assert "Traceback" not in printed
    assert not (tmp_path / "out" / "calls.csv").exists()
    assert "reused" in run(*TRACK, cwd=tmp_path)
    assert read(tmp_path / "out" / "calls.csv")["status"].tolist() == ["ok"] * 12


def test_snakemake_gives_what_the_pool_does(folder):
    (folder / "local").mkdir()
    (folder / "local" / "config.yaml").write_text("executor: local\n")
    biopitch("track", "in", "--out", "by snakemake", "--profile", "local", "--cores", 1, cwd=folder)
    assert "measure_recordings" in (folder / "by snakemake/.biopitch/track/snakemake.log").read_text()
    run("track", "in", "--out", "here", cwd=folder)
    assert len(Results.open(folder / "here").calls) == 2
    for name in ("calls.csv", "contours.csv", "recordings.csv", "methods.txt"):
        assert (folder / "by snakemake" / name).read_bytes() == (folder / "here" / name).read_bytes()
