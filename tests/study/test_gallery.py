"""How a table appears in the report."""

import pandas as pd

from biopitch.study.figures.gallery import Gallery
from biopitch.study.figures.names import BEST
from biopitch.study.report import study_report


def test_the_authors_values_stand_next_to_ours_and_are_marked(tmp_path):
    gallery = Gallery(tmp_path, BEST)
    table = pd.DataFrame({"taxon": ["lions"], "n_calls": 6, "snr_db_mean": 9.5, "n_calls_paper": 164, "paper": 0.5})
    gallery.table("table1", "Table 1", "", table)
    (shown,) = gallery.chapter.items
    assert shown.columns == ["taxon", "n calls", "Paper: n calls", "SNR (dB) mean", "Paper"]
    assert shown.rows == [["lions", "6", "164", "9.5", "0.5"]]
    assert '<col><col><col class="marked"><col><col class="marked">' in study_report(
        {"name": "a"}, [], [gallery.chapter]
    )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tables" / "best2025_table1.csv"), table)
