"""Small synthetic cases with known answers, each of which an earlier release misread, through ``biopitch track``."""

import pandas as pd
import pytest
import soundfile as sf
import yaml
from helpers import with_calls
from typer.testing import CliRunner

from biopitch.cli import app

CASES = """
    other-site file-column-unknown warbler-with-view opensoundscape channels-from-zero rumble-on-other-channel
    comma-in-a-note quote-in-annotation status-twice birdnet-labels label-like-a-header kaleidoscope deepsqueak textgrid
    true-unit-table option-against-metadata expansion-already-applied flac-length wav-unfinished d500x
    louder-neighbour two-whistles clipped-bat mains-hum silent-mp3
"""
RECORDINGS = """
    animal-per-channel hiss-on-other-channel short-then-long long-flat-call bout-of-long-calls short-beside-long
    calibration-tones split-in-a-call gain-step dead-start automatic-gain card-clicks raindrops noise-band
    start-up-thump usvseg
"""
FOLDERS = dict.fromkeys(CASES.split(), "hard-inputs") | dict.fromkeys(RECORDINGS.split(), "hard-recordings")


def track(*arguments, out):
    """The rows of calls.csv, and what the run said."""
    result = CliRunner().invoke(app, ["track", *arguments, "--out", str(out), "--cores", "1"])
    assert (out / "calls.csv").exists(), (result.output, result.exception)
    rows = pd.read_csv(out / "calls.csv", dtype=str, keep_default_na=False).to_dict("records")
    return rows, " ".join(result.output.split())


def agrees(row, column, wanted):
    if column.endswith(("_hz", "_s")):
        return float(row[column] or "nan") == pytest.approx(wanted, rel=0.03 if column.endswith("_hz") else 0.1)
    return row[column] == str(wanted)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_hard_input_gives_its_known_answer(data, tmp_path, monkeypatch, name):
    case = yaml.safe_load((data / FOLDERS[name] / "cases.yaml").read_text())[name]
    monkeypatch.chdir(data / FOLDERS[name] / name)
    rows, _ = track(*case["args"].split(), out=tmp_path)
    assert len(rows) == case.get("rows", len(rows))
    for expected in case["expect"]:
        expected.pop("or", None)  # a refusal would be tolerable, but each of these can be read
        assert any(all(agrees(row, *pair) for pair in expected.items()) for row in rows), (expected, rows)


def test_our_outputs_given_back_measure_the_same_and_keep_the_users_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "audio").mkdir()
    sf.write("audio/a.wav", with_calls(1.5, 16_000, [(0.3, 0.3, 2000)]), 16_000)
    (tmp_path / "audio/a.wav").write_bytes((tmp_path / "audio/a.wav").read_bytes()[:32_044])
    cells = {"a": "1,10", "b": "+/-", "c": "-5 dB", "d": "-Inf", "e": "'=A1"}
    (tmp_path / "t.csv").write_text(
        'file;selection;start;end;F1;F2;a;b;c;d;e\na.wav;"x\ny";0,25;0,65;1500;2500;1,10;+/-;-5 dB;-Inf;=A1\n'
    )
    options = ["--column", "low=F1", "--column", "high=F2", "--time-expansion", "10", "--raven"]
    (first,), said = track("audio", "--selections", "t.csv", *options, out=tmp_path / "first")
    assert agrees(first, "f0_median_hz", 20_000)
    assert {name: first[name] for name in cells} == cells
    assert "limits from 'F1' and 'F2'" in said
    assert ("cut short" in first["reason"], "cut short" in said) == (True, True)

    (again,), _ = track("audio", "--selections", "first/calls.csv", out=tmp_path / "second")
    assert again == first | {"table": "calls.csv"}
    (again,), _ = track("audio", "--selections", "first/raven", "--time-expansion", "10", out=tmp_path / "third")
    assert again == first | {"table": "a.selections.txt", "selection": "x y"}
