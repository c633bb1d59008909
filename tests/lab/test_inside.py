"""``--inside``: the notes within a detector's spans."""

import pandas as pd
import pytest
from batch_helpers import record, run
from helpers import RAVEN_HEADER, read

import biopitch
from biopitch.core.errors import InputError

BIRDNET_HEADER = f"{RAVEN_HEADER}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
NOTES_S = [0.5, 2.95, 3.4, 6.1, 10, 12.2]  # the second lies across two windows, and the fifth in none
WINDOWS = [(0, "Wren", 0.9), (3, "Wren", 0.6), (6, "Wren", 0.3), (6, "=Robin", 0.8), (12, "Wren", 0.5)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inside")
    record(folder / "in" / "a.wav", 13, [(begin_s, 0.2, 1500) for begin_s in NOTES_S], rate=8000)
    for name in ("no_detections", "in_no_table"):
        record(folder / "in" / f"{name}.wav", 3, [(1, 0.2, 1500)], rate=8000)
    rows = [(begin_s, name, confidence, "a") for begin_s, name, confidence in WINDOWS]
    lines = [
        f"{number}\tSpectrogram 1\t1\t{at}\t{at + 3}\t0\t15000\t{name}\t{name}\t{confidence}\t{file}.wav\t{at}\n"
        for number, (at, name, confidence, file) in enumerate([*rows, (0, "nocall", 1.0, "no_detections")], 1)
    ]
    (folder / "birdnet.txt").write_text("".join([BIRDNET_HEADER, *lines]))
    return folder


def test_each_note_takes_its_spans_species_and_confidence(folder):
    output = run("track", "in", "--inside", "birdnet.txt", "--out", "out", cwd=folder)
    assert "such as in_no_table.wav. If they were searched and hold no calls, add --all-covered" in output
    calls = read(folder / "out" / "calls.csv").query("file == 'a.wav'")
    assert calls["begin_s"].tolist() == pytest.approx([0.5, 2.95, 3.4, 6.1, 12.2], abs=0.02)
    assert calls["duration_s"].tolist() == pytest.approx([0.2] * 5, abs=0.02)
    assert calls["Common Name"].tolist() == ["Wren", "Wren", "Wren", "'=Robin", "Wren"]
    assert calls["Confidence"].tolist() == [0.9, 0.6, 0.6, 0.8, 0.5]
    assert calls["reason"].fillna("").tolist() == ["", "", "", "also in a span of Wren", ""]
    recordings = read(folder / "out" / "recordings.csv")
    assert recordings[["file", "n_calls"]].to_numpy().tolist() == [["a.wav", 5], ["no_detections.wav", 0]]


def test_a_notebook_takes_a_dataframe_and_a_faulty_span_fails_alone(folder):
    spans = pd.DataFrame({"file": "a.wav", "begin_s": [9, 5], "end_s": [11, 4], "species": ["owl", "bat"]})
    with pytest.warns(UserWarning, match="ends before it begins"):
        result = biopitch.measure(folder / "in", inside=spans, all_covered=True)
    assert result.calls.query("file == 'a.wav'")[["status", "species"]].to_numpy().tolist() == [
        ["ok", "owl"],
        ["failed", "bat"],
    ]
    assert result.recordings["n_calls"].tolist() == [1, 0, 0]


def test_spans_that_cannot_be_this_recordings_are_refused(folder):
    spans = pd.DataFrame({"begin_s": [0.0, 60.5], "end_s": [3, 63]})
    with pytest.warns(UserWarning, match="begin after the recording's end at 13 s"):
        biopitch.measure(folder / "in" / "a.wav", inside=spans)
    with pytest.raises(InputError, match="cannot go with --selections or --clips"):
        biopitch.measure(folder / "in" / "a.wav", inside=spans, clips=True)
