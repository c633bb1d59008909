"""Calls per recorded hour, from made-up tables with known answers."""

from datetime import UTC, date, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import biopitch
from biopitch.analysis.daily_activity import sunrise_and_sunset
from biopitch.core.errors import InputError
from biopitch.lab.activity import ActivityChoices, activity_table
from biopitch.results.folder import Results
from biopitch.results.run_record import FORMAT, RecordingRecord, RunRecord, TrackSettings

SUMMER = timezone(timedelta(hours=1))


def counted(recordings, calls, **choices):
    table = pd.DataFrame(calls, columns=["file", "begin_s", "status", "species", "channel"])
    source = SimpleNamespace(columns=[*table.columns, "site"], table=lambda columns: table[columns])
    record = RunRecord(FORMAT, "", TrackSettings(), tuple(recordings), ("species", "site"), ("site", "Lat", "Long"))
    table, notices = activity_table(Results(Path(), record, source, "", None), ActivityChoices(**choices))
    return table, " ".join(notices)


def recording(file, start_time, minutes, site="wood", **others):
    metadata = {"site": site} | others.pop("metadata", {})
    return RecordingRecord(file, duration_s=60.0 * minutes, start_time=start_time, metadata=metadata, **others)


RECORDINGS = [
    recording("a", "2026-05-03T23:30:00.000", 90, n_channels=2),
    recording("b", "2026-05-04T00:45:00.000", 15, "marsh", n_channels=1),
    recording("untimed", "", 10),
    RecordingRecord("broken", problem="corrupt"),
]
CALLS = [
    ("a", 1799.9, "ok", "owl", 1.0),
    ("a", 1800.0, "unvoiced", "frog", 2.0),
    ("a", 1900.0, "rejected", "frog", 1.0),
    ("b", np.nan, "unvoiced", "", 1.0),
    ("untimed", 1.0, "ok", "owl", 1.0),
]


@pytest.mark.parametrize(
    ("by", "rows"),
    [
        (None, [[23, 1800, 1, 2], [0, 4500, 1, 0.8]]),
        ("site", [["marsh", 0, 900, 0, 0], ["wood", 23, 1800, 1, 2], ["wood", 0, 3600, 1, 1]]),
        (
            "species",
            [["frog", 23, 1800, 0, 0], ["frog", 0, 4500, 1, 0.8], ["owl", 23, 1800, 1, 2], ["owl", 0, 4500, 0, 0]],
        ),
        ("channel", [["1", 23, 1800, 1, 2], ["1", 0, 4500, 0, 0], ["2", 23, 1800, 0, 0], ["2", 0, 3600, 1, 1]]),
    ],
)
def test_each_group_is_counted_over_the_time_in_which_it_could_be_heard(by, rows):
    table, notices = counted(RECORDINGS, CALLS, by=by)
    assert table.drop(columns=["date", "time_zone", "sunrise", "sunset"]).to_numpy().tolist() == rows
    assert set(zip(table["date"], table["hour"], strict=True)) == {("2026-05-03", 23), ("2026-05-04", 0)}
    assert set(table["sunrise"]) == {""}
    for text in ("without a start time are left out", "1 recording(s) failed", "add --position and --utc-offset"):
        assert text in notices


def test_a_count_agrees_with_one_made_second_by_second():
    rng = np.random.default_rng(0)
    starts = pd.Timestamp("2026-12-31") + pd.to_timedelta(rng.integers(0, 150_000, 12), "s")
    minutes = rng.integers(1, 200, 12)
    recordings = [recording(str(n), starts[n].isoformat(timespec="milliseconds"), minutes[n]) for n in range(12)]
    calls = [(str(n), rng.uniform(0, 60 * minutes[n]), "ok", "", 1.0) for n in rng.integers(0, 12, 300)]
    seconds = pd.concat(pd.Series(pd.date_range(starts[n], periods=60 * minutes[n], freq="s")) for n in range(12))
    recorded_s = seconds.dt.floor("h").value_counts().sort_index()
    hours = pd.Series([(starts[int(n)] + pd.Timedelta(seconds=at_s)).floor("h") for n, at_s, *_ in calls])
    table, _ = counted(recordings, calls)
    assert table["recorded_s"].tolist() == recorded_s.tolist()
    assert table["n_calls"].tolist() == hours.value_counts().reindex(recorded_s.index, fill_value=0).tolist()


def test_recordings_on_different_clocks_are_refused_until_one_is_named():
    place = {"Lat": "51,5", "Long": "-0,13"}
    mixed = [
        recording("a", "2026-06-20T23:30:00.000+00:00", 10, metadata=place),
        recording("b", "2026-06-21T00:10:00.000", 10),
    ]
    with pytest.raises(InputError, match="not on one clock"):
        counted(mixed, [])
    table, notices = counted(mixed, [], zone=SUMMER)
    assert table[["date", "hour", "time_zone", "recorded_s"]].to_numpy().tolist() == [
        ["2026-06-21", 0, "UTC+01:00", 1200]
    ]
    assert "as that of b, are taken to be at UTC+01:00" in notices
    # Almanacs give London 04:43 and 21:21 at midsummer.
    assert (table["sunrise"][0][11:16], table["sunset"][0][11:16]) == ("04:43", "21:21")
    assert "not local time" not in notices
    assert "UTC is not local time at longitude 151" in counted(mixed[:1], [], position=(-34, 151))[1]


def test_the_midnight_sun_has_no_sunrise():
    assert sunrise_and_sunset(date(2026, 6, 21), 78.2, 15.6, UTC) == [None, None]


def test_the_figure_keeps_a_night_in_one_row_and_leaves_unrecorded_hours_blank():
    table, _ = counted(RECORDINGS, CALLS)
    (cells,) = (image.get_array() for ax in biopitch.plot_activity(table).axes for image in ax.images)
    assert cells.shape == (1, 24)
    assert (np.flatnonzero(~cells.mask).tolist(), cells.compressed().tolist()) == ([11, 12], [2, 0.8])


def test_what_cannot_be_counted_is_refused():
    with pytest.raises(InputError, match="no recording has a start time"):
        counted(RECORDINGS[2:], CALLS)
    with pytest.raises(InputError, match="has no column 'Site'; choose one such as folder, channel, species, site"):
        counted(RECORDINGS, CALLS, by="Site")
    with pytest.raises(InputError, match="latitude within"):
        ActivityChoices(position=(151.2, -33.9))
