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
_TYPE_COLUMNS = ("call_type", "predicted")  # the first that holds anything gives the types
_MAY_BE_CUT = "near the recording's start or end"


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
    types = [name for name in _TYPE_COLUMNS if name in calls and name not in species and (calls[name] != "").any()]
    if types:
        calls = calls.assign(type=calls[types[0]])
        bouts = bouts.join(sequences(calls))
        by_type = {
            REPERTOIRE: repertoire(calls, ["file", *species]),
            TRANSITIONS: transitions(calls, ["file", *species]),
        }

    bouts = bouts.reset_index()
    bouts.insert(2, "reason", np.where(_may_be_cut(bouts, record), _MAY_BE_CUT, ""))
    bouts.insert(
        bouts.columns.get_loc("duration_s"),
        "begin_time",
        clock_times(bouts["file"], bouts["begin_s"], record.start_times()),
    )
    return {name: with_metadata(table, record) for name, table in {BOUTS: bouts, **by_type}.items()}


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
