"""Scoring the call finder in a study."""

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import raven_table, read, run_study, with_calls
from scipy import stats
from scipy.optimize import linear_sum_assignment

from biopitch.analysis.finding.matching import match_boxes
from biopitch.core.box import Box
from biopitch.study.finding import scoring


def test_as_many_boxes_are_paired_as_can_be():
    rng = np.random.default_rng(0)
    for _ in range(30):
        labelled, found = (
            [Box(b, b + rng.uniform(0.5, 1.5)) for b in rng.uniform(0, 6, n)] for n in rng.integers(1, 15, 2)
        )
        shared = np.array([[min(a.end_s, b.end_s) - max(a.begin_s, b.begin_s) for b in found] for a in labelled])
        union = np.add.outer([a.duration_s for a in labelled], [b.duration_s for b in found]) - shared
        allowed = shared / union >= 0.5
        partners = match_boxes(labelled, found, 0.5)
        paired = np.flatnonzero(partners >= 0)
        assert allowed[paired, partners[paired]].all()
        assert len(set(partners[paired])) == len(paired) == allowed[linear_sum_assignment(allowed, maximize=True)].sum()
    assert match_boxes([Box(0, 1)], [], 0.5).tolist() == [-1]
    assert match_boxes([Box(0.1, 0.3)], [Box(0.1, 0.2)], 0.5).tolist() == [0]


def boxed(file, group, n_calls):
    return scoring.BoxedRecording(file, file, 1, group, True, [Box(n, n + 0.5) for n in range(n_calls)])


def test_examples_come_from_other_groups_than_the_one_searched():
    recordings = [boxed(f"{n}.wav", f"bird {n % 5}", n % 4) for n in range(12)] + [boxed("silent.wav", "night", 0)]
    halves = scoring.draw_examples(recordings, scoring.Search(examples=3))
    assert sorted(r.file for half in halves for r in half.recordings) == sorted(r.file for r in recordings)
    for searched, examples in halves:
        assert len(examples) == 3
        assert not {r.group for r in searched} & {r.group for r, _ in examples}
    assert scoring.draw_examples([boxed("a.wav", "one", 5), boxed("b.wav", "one", 5)], scoring.Search(examples=3)) == []


def test_scores_pool_calls_and_their_intervals_are_over_groups():
    counts = pd.DataFrame({"group": list("aabc"), "n_labelled": [4, 6, 10, 10], "n_right": [1, 4, 6, 7]})
    counts = counts.assign(n_found=[1, 7, 12, 10], taxon="t", search="s", error="", has_group=True)
    (row,) = scoring.summarise(counts).to_dict("records")
    assert (row["precision"], row["recall"], row["f1"], row["n_groups"]) == (0.6, 0.6, 0.6, 3)
    expected = stats.ttest_1samp([0.5, 0.6, 0.7], 0).confidence_interval()
    assert (row["recall_ci_low"], row["recall_ci_high"]) == pytest.approx(expected)


def test_where_the_finder_fails_every_call_is_missed(tmp_path):
    (tmp_path / "a.wav").write_text("not audio")
    counts, calls = scoring.search_recordings([boxed(str(tmp_path / "a.wav"), "a", 3)], scoring.Search())
    assert calls["outcome"].tolist() == ["missed"] * 3
    assert scoring.summarise(counts.assign(taxon="t")).loc[0, ["n_failed", "recall", "f1"]].tolist() == [1, 0, 0]


def test_examples_that_cannot_be_used_fail_only_their_search(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.wav").write_text("not audio")
    recordings = [boxed(str(tmp_path / f"{name}.wav"), name, 2) for name in "ab"]
    counts, _ = scoring.search_recordings(recordings, scoring.Search(examples=1))
    assert counts["error"].str.contains("examples drawn for it").tolist() == [False, False, True, True]


def test_a_study_of_box_tables(tmp_path):
    (tmp_path / "owls").mkdir()
    calls = [(1, 0.3, 700), (2.5, 0.3, 750), (4, 0.3, 720)]
    boxes = [(begin, begin + length, 500, 2500) for begin, length, _ in calls]
    tables = {"a_1": boxes, "a_2": boxes[:2], "b_1": [*boxes, (5, 5.3, 500, 2500)], "b_2": [], "untabled_1": None}
    for name, rows in tables.items():
        sf.write(tmp_path / "owls" / f"{name}.wav", with_calls(6, 8000, calls if rows else []), 8000)
        if rows is not None:
            raven_table(tmp_path / "owls" / f"{name}.Table.1.selections.txt", rows)
    run_study(
        tmp_path, {"name": "s", "finding": {"taxa": [{"name": "owls", "path": "owls", "group_pattern": "(.+)_"}]}}
    )

    results = tmp_path / "results" / "s"
    scores = read(results / "finding" / "scores.csv").set_index("search")
    counts = scores[["n_recordings", "n_groups", "n_labelled", "n_found", "n_right"]]
    assert counts.T.to_dict("list") == {"unaided": [4, 2, 9, 9, 8], "like examples": [4, 2, 9, 9, 8]}
    wrong = read(results / "finding" / "calls.csv").query("search == 'unaided' and outcome != 'right'")
    assert wrong[["file", "outcome"]].to_numpy().tolist() == [["a_2.wav", "spurious"], ["b_1.wav", "missed"]]
    assert read(results / "finding" / "problems.csv")[["file", "status"]].to_numpy().tolist() == [
        ["untabled_1.wav", "unlabelled"]
    ]
    assert "finds 8 of 9 calls" in (results / "report.html").read_text()
