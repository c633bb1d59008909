"""From a table of calls to gaps, bouts and sequences, on tables with known answers."""

import numpy as np
import pandas as pd
import pytest

from biopitch.analysis.bouts.criterion import break_in_gaps
from biopitch.analysis.bouts.grouping import gaps_and_bouts
from biopitch.analysis.bouts.rule import BoutRule
from biopitch.results.bout_tables import bout_tables
from biopitch.results.run_record import FORMAT, RecordingRecord, RunRecord, TrackSettings

nan = np.nan


def test_gaps_and_bouts_of_rows_in_any_order():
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
    pd.testing.assert_frame_equal(gaps_and_bouts(calls, BoutRule()), calls[["gap_before_s", "bout"]], check_exact=True)
    assert gaps_and_bouts(calls[:0], BoutRule()).empty


def test_channels_and_species_are_apart_but_a_song_on_two_microphones_is_whole():
    rows = [
        (0.0, 1, "", "wren", 1),
        (0.2, 2, "", "wren", 2),  # another bird, at its own microphone
        (0.4, 1, "", "robin", 3),
        (0.6, 1, "", "wren", 1),
        (5.0, 1, "", "wren", 4),
        (5.2, 2, "", "wren", 4),
        (5.4, 2, "1", "wren", 4),  # which ties the two before it together
    ]
    calls = pd.DataFrame(rows, columns=["begin_s", "channel", "also_on", "species", "bout"])
    calls = calls.assign(file="a", status="ok", end_s=calls["begin_s"] + 0.1)
    found = gaps_and_bouts(calls, BoutRule(apart=("channel", "species")))
    assert found["bout"].tolist() == calls["bout"].tolist()
    assert found["gap_before_s"].tolist() == pytest.approx([nan, nan, nan, 0.5, 4.3, 4.9, 0.1], nan_ok=True)


def test_a_distant_animal_does_not_tie_two_songs_together():
    calls = pd.DataFrame({"begin_s": [0, 0.8, 1.6, 2.4], "above_background_db": [30, 9, 28, nan]})
    calls = calls.assign(file="a", status="ok", end_s=calls["begin_s"] + 0.1)
    assert gaps_and_bouts(calls, BoutRule())["bout"].tolist() == [1, 1, 1, 1]
    assert gaps_and_bouts(calls, BoutRule(above_db=15))["bout"].tolist() == pytest.approx([1, nan, 2, 2], nan_ok=True)


def humps(rng, *counts_and_medians_s):
    return np.concatenate([rng.lognormal(np.log(median_s), 0.45, n) for n, median_s in counts_and_medians_s])


@pytest.mark.parametrize(
    ("gaps", "lowest_s", "highest_s"),
    [
        ([(400, 0.04), (40, 0.9)], 0.12, 0.35),  # songs in quick succession
        ([(300, 2.5), (40, 90)], 8, 30),  # hoots
        ([(2000, 0.06), (200, 5), (40, 300)], 0.25, 1.3),  # notes, songs and series of songs
        ([(500, 0.012), (400, 0.12), (80, 4)], 0.4, 1.3),  # notes in pairs
    ],
)
def test_the_criterion_lies_between_the_humps(gaps, lowest_s, highest_s):
    for seed in range(20):
        assert lowest_s <= break_in_gaps(humps(np.random.default_rng(seed), *gaps)) <= highest_s


@pytest.mark.parametrize("n_gaps", [0, 1, 30, 300, 30_000])
def test_calls_at_random_times_show_no_break(n_gaps):
    rng = np.random.default_rng(0)
    assert [break_in_gaps(rng.exponential(3, n_gaps)) for _ in range(100)] == [None] * 100


def tables_of(calls, apart=("channel",)):
    recording = RecordingRecord("a", duration_s=20.5, start_time="2026-05-03T23:59:50.000", metadata={"bout": "mine"})
    record = RunRecord(FORMAT, "", TrackSettings(), (recording,), ("bout",), ("bout",), bouts_apart=apart)
    calls = calls.assign(file="a", status="ok", channel=1.0, also_on="", end_s=calls["begin_s"] + 0.25)
    calls = calls.assign(f0_min_hz=calls["f0_median_hz"] - 10, f0_max_hz=calls["f0_median_hz"] + 10)
    return bout_tables(calls.join(gaps_and_bouts(calls, record.bout_rule)), record)


CALLS = pd.DataFrame(
    {
        "begin_s": [12.0, 10.0, 10.5, 11.0, 11.5, 15.0, 19.5, 20.0],
        "f0_median_hz": [1000, 4000, 2900, nan, 1400, 500, 600, 600],
        "call_type": ["long a", "a", "a", "b", "a", "", "a", ""],
    }
)


def test_a_bouts_measures():
    tables = tables_of(CALLS.drop(columns="call_type"))
    assert list(tables) == ["bouts.csv"]
    song, lone, last = tables["bouts.csv"].to_dict("records")
    slope = np.polyfit([10, 10.5, 11.5, 12], np.log2([4000, 2900, 1400, 1000]), 1)[0]
    assert song.pop("f0_trend_oct_per_s") == pytest.approx(slope, abs=1e-4)
    assert np.isnan(song.pop("gap_before_s"))
    assert song == {
        **{"file": "a", "bout": 1, "reason": "", "channel": 1, "begin_s": 10, "end_s": 12.25},
        **{"begin_time": "2026-05-04T00:00:00.000", "duration_s": 2.25, "n_calls": 5, "calls_per_s": 2.2222},
        "interval_s": 0.5,
        **{"f0_min_hz": 990, "f0_median_hz": 2150, "f0_max_hz": 4010, "user_bout": "mine"},
    }
    assert lone["gap_before_s"] == 2.75
    assert np.isnan([lone["calls_per_s"], lone["f0_trend_oct_per_s"]]).all()
    assert last["reason"] == "near the recording's start or end"


@pytest.mark.parametrize("column", ["call_type", "predicted"])
def test_sequences_repertoire_and_transitions(column):
    tables = tables_of(CALLS.rename(columns={"call_type": column}))
    assert tables["bouts.csv"]["sequence"].tolist() == ["a a b a long_a", "", "a ?"]
    assert tables["bouts.csv"]["n_types"].tolist() == pytest.approx([3, nan, 1], nan_ok=True)
    repertoire = tables["repertoire.csv"][["type", "n_calls", "share", "n_bouts"]].to_numpy().tolist()
    assert repertoire == [["a", 4, 0.6667, 2], ["b", 1, 0.1667, 1], ["long a", 1, 0.1667, 1]]
    transitions = tables["transitions.csv"][["from_type", "to_type", "n", "probability"]].to_numpy().tolist()
    assert transitions == [["a", "a", 1, 0.3333], ["a", "b", 1, 0.3333], ["a", "long a", 1, 0.3333], ["b", "a", 1, 1]]


def test_a_predicted_species_parts_bouts_and_is_no_type():
    tables = tables_of(CALLS.assign(predicted=list("xxyyxxxx")).drop(columns="call_type"), ("channel", "predicted"))
    assert list(tables) == ["bouts.csv"]
    bouts = tables["bouts.csv"][["predicted", "n_calls"]].to_numpy().tolist()
    assert bouts == [["x", 1], ["y", 2], ["x", 2], ["x", 1], ["x", 2]]


def test_a_call_without_a_species_stays_in_its_song_and_a_song_at_the_edge_of_its_span_is_flagged():
    begins_s = np.array([5.0, 5.2, 5.4, 8.6, 8.8])
    calls = pd.DataFrame({"file": "a", "status": "ok", "begin_s": begins_s, "end_s": begins_s + 0.1, "channel": 1.0})
    calls = calls.assign(species=["", "wren", "", "robin", "robin"], f0_min_hz=nan, f0_median_hz=nan, f0_max_hz=nan)
    recording = RecordingRecord("a", duration_s=60, searched_s=((3, 9),))
    record = RunRecord(FORMAT, "", TrackSettings(), (recording,), bouts_apart=("species",))
    bouts = bout_tables(calls.join(gaps_and_bouts(calls, record.bout_rule)), record)["bouts.csv"]
    assert bouts[["species", "n_calls", "interval_s"]].to_numpy().tolist() == [["wren", 3, 0.2], ["robin", 2, 0.2]]
    assert bouts["reason"].tolist() == ["", "near the start or end of its span"]
