"""Rows of an output folder with their patches, for what learns or gives labels."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.learning.patch import PATCH, patch_of_row
from biopitch.results.folder import Results
from biopitch.results.sections import BOX_COLUMNS, StoredCalls


def with_patches(results: Results, columns: Sequence[str], files: Collection[str] | None = None) -> pd.DataFrame:
    """Some columns of calls.csv, for these recordings or all.

    A call of an earlier release has no patch, so its own is made from the audio.
    """
    names = [name for name in dict.fromkeys([*columns, "file", "selection", "status", *BOX_COLUMNS]) if name != PATCH]
    if isinstance(results.source, StoredCalls):
        results = replace(results if files is None else results.only(files), columns=[*names, PATCH])
        calls = results.calls.copy()
    else:
        calls = results.calls.loc[lambda calls: calls["file"].isin(files or calls["file"]), names].assign(**{PATCH: ""})
    for _, own in calls[counts_as_call(calls) & (calls[PATCH] == "")].groupby(["file", "channel"], dropna=False):
        sound = results.sound(own.index[0])
        calls.loc[own.index, PATCH] = [patch_of_row(sound, results.box(row), results.contour(row)) for row in own.index]
    return calls


def some_recordings(files: "pd.Series[str]", most_calls: int) -> list[str]:
    """A random sample of recordings that holds about so many calls, since a season's would not fit in memory.

    ``files`` has each call's recording.
    """
    counts = files.value_counts(sort=False).sort_index().sample(frac=1, random_state=0)
    return counts.index[counts.cumsum() - counts < most_calls].tolist()
