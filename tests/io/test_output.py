import numpy as np
import pandas as pd
import pytest

from biopitch.io.output import as_text, free_names, unguard, write_raven


@pytest.mark.parametrize(
    "cell",
    ["1,10", "+/-", "-5 dB", "-5dB", "-5 dB (peak)", "-Inf", "-", "--", "+", "-1,5", "-1e-3", "+ve", "@nest", "a=b"],
)
def test_ordinary_cells_are_not_guarded(cell):
    assert as_text(cell) == cell


@pytest.mark.parametrize("cell", ["=1+1", "=A1", "+SUM(A1:A3)", "-2+3", "-A1", "@SUM(1)", "+x|' /C y'!A0", "\t=1"])
def test_what_a_spreadsheet_would_run_is_guarded(cell):
    assert as_text(cell) == f"'{cell}"
    assert unguard(as_text(cell.strip())) == cell.strip()


def test_a_users_heading_never_collides():
    assert free_names(["status", "user_status", "bird"], ["status"]) == ["user_user_status", "user_status", "bird"]


def test_a_raven_export_has_one_unquoted_line_per_row(tmp_path):
    table = pd.DataFrame({"Selection": [1, 2], "Time": [0.5, np.nan], "Name": ["a\r\nb\tc", '5" off']})
    write_raven(tmp_path / "a.txt", table)
    assert (tmp_path / "a.txt").read_bytes() == b'Selection\tTime\tName\n1\t0.5\ta b c\n2\t\t5" off\n'
