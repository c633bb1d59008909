"""bouts.csv and, where calls have types, repertoire.csv and transitions.csv."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from biopitch.analysis.bouts.sequences import repertoire, sequences, transitions
from biopitch.analysis.bouts.summary import SUMMARY_NEEDS, in_bouts, summarise_bouts
from biopitch.analysis.clock_time import clock_times
from biopitch.io.output import free_names
from biopitch.results.run_record import RunRecord

BOUTS = "bouts.csv"
REPERTOIRE = "repertoire.csv"
TRANSITIONS = "transitions.csv"
_TYPE_COLUMNS = ("call_type", "predicted")
_MAY_BE_CUT = "near the recording's start or end"
_MAY_LEAVE_SPAN = "near the start or end of its span"


def bout_table_needs(record: RunRecord, columns: Collection[str]) -> list[str]:
    """Of the ``columns`` that calls.csv has."""
    return list(
        dict.fromkeys([*SUMMARY_NEEDS, *record.bouts_apart, *(name for name in _TYPE_COLUMNS if name in columns)])
    )


def bout_tables(calls: pd.DataFrame, record: RunRecord) -> dict[str, pd.DataFrame]:
    """By the names of their files."""
    species = [name for name in record.bouts_apart if name != "channel"]
    calls = in_bouts(calls[bout_table_needs(record, calls.columns)])
    bouts = summarise_bouts(calls, species)
    by_type = {}
    if (types := _types(calls, species)).any():
        calls = calls.assign(type=types)
        bouts = bouts.join(sequences(calls))
        by_type = {
            REPERTOIRE: repertoire(calls, ["file", *species]),
            TRANSITIONS: transitions(calls, ["file", *species]),
        }

    bouts = bouts.reset_index()
    bouts.insert(
        2,
        "reason",
        np.select([_may_be_cut(bouts, record), _may_leave_span(bouts, record)], [_MAY_BE_CUT, _MAY_LEAVE_SPAN], ""),
    )
    bouts.insert(
        bouts.columns.get_loc("duration_s"),
        "begin_time",
        clock_times(bouts["file"], bouts["begin_s"], record.start_times()),
    )
    return {name: with_metadata(table, record) for name, table in {BOUTS: bouts, **by_type}.items()}


def _types(calls: pd.DataFrame, species: Collection[str]) -> "pd.Series[str]":
    """``call_type``. Where most calls have none, those few are corrections to the types that a model predicted."""
    none = pd.Series("", calls.index)
    given, predicted = (calls[name] if name in calls and name not in species else none for name in _TYPE_COLUMNS)
    return given if (given != "").mean() > 0.5 else given.where(given != "", predicted)


def _may_leave_span(bouts: pd.DataFrame, record: RunRecord) -> "pd.Series[bool]":
    """Likewise for the spans of ``--inside``, outside which nothing was sought."""
    may_leave = pd.Series(False, bouts.index)
    searched_s = {each.file: np.ravel(each.searched_s) for each in record.recordings if each.searched_s}
    for file, own in bouts[bouts["file"].isin(searched_s)].groupby("file"):
        edges_s, gap_s = searched_s[str(file)], record.bout_rule.gap_s
        may_leave[own.index] = edges_s.searchsorted(own["begin_s"] - gap_s) != edges_s.searchsorted(
            own["end_s"] + gap_s
        )
    return may_leave


def _may_be_cut(bouts: pd.DataFrame, record: RunRecord) -> "pd.Series[bool]":
    """A bout is known to be whole only if the recording holds a gap's silence on both sides of it."""
    duration_s = bouts["file"].map({each.file: each.duration_s for each in record.recordings}).astype(float)
    return np.minimum(bouts["begin_s"], duration_s - bouts["end_s"]) < record.bout_rule.gap_s


def with_metadata(table: pd.DataFrame, record: RunRecord) -> pd.DataFrame:
    """A table with a ``file`` column, and after its own columns those of ``--metadata``."""
    files = [recording.file for recording in record.recordings]
    metadata = pd.DataFrame([recording.metadata for recording in record.recordings], files, record.metadata_columns)
    metadata.columns = free_names(record.metadata_columns, list(table.columns))
    return table.join(metadata, on="file")
