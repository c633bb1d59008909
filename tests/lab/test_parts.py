"""A long recording is measured in parts. Here a part lasts 4 s, and holds two boxes of a table."""

import pytest
from batch_helpers import outputs, record, run
from helpers import raven_table, read

import biopitch
from biopitch.lab import parts, worker
from biopitch.lab.progress import Progress

NOTES = [(begin_s, 0.2, 1500) for begin_s in (1, 3.6, 3.95, 4.3, 13)]  # one across an edge, and a part without any


@pytest.fixture
def folder(tmp_path):
    record(tmp_path / "in" / "night.wav", 16, NOTES, rate=8000)
    return tmp_path


def shorten_parts(monkeypatch):
    monkeypatch.setattr(parts, "_LONGEST_PART_S", 4)
    monkeypatch.setattr(parts, "_MOST_BOXES", 2)


@pytest.mark.parametrize("options", [(), ("--selections", "night.txt")])
def test_parts_give_the_tables_of_the_whole(folder, monkeypatch, options):
    raven_table(folder / "night.txt", [(begin_s - 0.05, begin_s + 0.35, 1000, 3500) for begin_s, *_ in NOTES[::-1]])
    run("track", "in", "--out", "whole", *options, cwd=folder)
    shorten_parts(monkeypatch)
    assert "16.0 of 16.0 seconds of audio (100%)" in run("track", "in", "--out", "parts", *options, cwd=folder)
    assert read(folder / "parts" / "calls.csv")["selection"].tolist() == [1, 2, 3, 4, 5]
    assert outputs(folder / "parts") == outputs(folder / "whole")
    assert len(list((folder / "parts/.biopitch/tracked").iterdir())) == 1


def test_a_long_recording_without_calls_is_one_row(tmp_path, monkeypatch):
    record(tmp_path / "quiet.wav", 9, [], rate=8000)
    shorten_parts(monkeypatch)
    assert biopitch.measure(tmp_path / "quiet.wav").calls["reason"].tolist() == ["no calls found"]


@pytest.mark.parametrize(
    ("mishap", "status", "to_do_again"), [(KeyboardInterrupt, 130, [8, 12]), (MemoryError, 1, [8])]
)
def test_finished_parts_outlast_ctrl_c_and_a_failure(folder, monkeypatch, mishap, status, to_do_again):
    shorten_parts(monkeypatch)
    track_recording, begun_s, mishaps = worker.track_recording, [], [mishap]

    def watched(recording, boxes, job, part, *others):
        begun_s.append(part.span.begin_s)
        if part.span.begin_s == 8 and mishaps:
            raise mishaps.pop()
        return track_recording(recording, boxes, job, part, *others)

    monkeypatch.setattr(worker, "track_recording", watched)
    run("track", "in", "--out", "out", cwd=folder, status=status)
    if mishap is MemoryError:  # a recording with a hole in it must not pass for a whole one
        assert read(folder / "out" / "calls.csv")["status"].tolist() == ["failed"]
    begun_s.clear()
    run("track", "in", "--out", "out", cwd=folder)
    assert begun_s == to_do_again
    assert read(folder / "out" / "calls.csv")["begin_s"].tolist() == pytest.approx([at for at, *_ in NOTES], abs=0.02)


def test_progress_counts_audio():
    assert str(Progress(5400, 8 * 3600)) == "1.5 of 8.0 hours of audio"
