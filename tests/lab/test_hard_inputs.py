"""Small synthetic cases with known answers, each of which the first release misread, through ``biopitch track``."""

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from biopitch.cli import app

CASES = """
    other-site file-column-unknown warbler-with-view opensoundscape channels-from-zero rumble-on-other-channel
    comma-in-a-note quote-in-annotation status-twice birdnet-labels label-like-a-header kaleidoscope deepsqueak textgrid
    true-unit-table option-against-metadata expansion-already-applied flac-length wav-unfinished d500x
"""


def agrees(row, column, wanted):
    if column.endswith(("_hz", "_s")):
        return float(row[column] or "nan") == pytest.approx(wanted, rel=0.03 if column.endswith("_hz") else 0.1)
    return row[column] == str(wanted)


@pytest.mark.parametrize("name", CASES.split())
def test_a_hard_input_gives_its_known_answer(data, tmp_path, monkeypatch, name):
    case = yaml.safe_load((data / "hard-inputs" / "cases.yaml").read_text())[name]
    monkeypatch.chdir(data / "hard-inputs" / name)
    result = CliRunner().invoke(app, ["track", *case["args"].split(), "--out", str(tmp_path), "--cores", "1"])
    assert (tmp_path / "calls.csv").exists(), (result.output, result.exception)
    rows = pd.read_csv(tmp_path / "calls.csv", dtype=str, keep_default_na=False).to_dict("records")
    assert len(rows) == case.get("rows", len(rows))
    for expected in case["expect"]:
        expected.pop("or", None)  # a refusal would be tolerable, but each of these can be read
        assert any(all(agrees(row, *pair) for pair in expected.items()) for row in rows), (expected, rows)
