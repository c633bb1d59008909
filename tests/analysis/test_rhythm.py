"""Gaps and bouts."""

import numpy as np
import pandas as pd

from biopitch.analysis.rhythm import rhythm


def test_gaps_and_bouts_of_rows_in_any_order():
    nan = np.nan
    rows = [
        ("a", "ok", 5.0, 5.5, 3.0, 2),
        ("a", "ok", 0.0, 2.0, nan, 1),
        ("b", "ok", 1.0, 1.1, nan, 1),
        ("a", "unvoiced", 0.5, 0.6, -1.5, 1),  # within a longer call
        ("a", "rejected", 3.0, 4.5, nan, nan),
        ("a", "failed", 4.0, 4.1, nan, nan),
        ("b", "ok", 2.1, 2.2, 1.0, 1),  # exactly the longest gap within a bout
        ("c", "unvoiced", nan, nan, nan, nan),
    ]
    calls = pd.DataFrame(rows, columns=["file", "status", "begin_s", "end_s", "gap_before_s", "bout"])
    pd.testing.assert_frame_equal(rhythm(calls, 1.0), calls[["gap_before_s", "bout"]], check_exact=True)
    assert rhythm(calls[:0], 1.0).empty
