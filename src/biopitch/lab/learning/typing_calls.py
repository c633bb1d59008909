"""The column ``call_type``: sort a folder's calls into types, and write the types as they stand."""

from dataclasses import replace

import pandas as pd

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.learning.call_types import MOST_CLUSTERED, find_types
from biopitch.analysis.learning.labeller import APPEARANCE_NEEDS, LABELLER_NEEDS, Labeller
from biopitch.analysis.row import CALL_TYPE
from biopitch.core.errors import InputError
from biopitch.io.files import digest
from biopitch.lab.corrections.call_types import CallTypes
from biopitch.lab.learning.columns import with_columns
from biopitch.lab.learning.patches import some_recordings, with_patches
from biopitch.results.folder import Results
from biopitch.results.sections import BOX_COLUMNS
from biopitch.results.writing import SaveArchive

_MOST_READ = 10 * MOST_CLUSTERED  # calls, so that the sample draws on many recordings


def sort_calls(results: Results, fewest: int | None) -> Labeller:
    """Of a large folder, a random sample is sorted, and ``fewest`` is scaled to it."""
    every = results.source.table(["file", "status", "begin_s"])
    files = every.loc[counts_as_call(every), "file"]
    calls = with_patches(results, LABELLER_NEEDS, some_recordings(files, _MOST_READ)).loc[counts_as_call]
    sample = calls.sample(min(len(calls), MOST_CLUSTERED), random_state=0)
    sorting = find_types(sample, fewest and max(2, round(fewest * len(sample) / max(1, len(files)))))
    if sorting is None:
        raise InputError(
            f"the {len(files):,} calls of {results.folder} do not fall into two or more distinct types, so nothing "
            "was changed. They may be of one type, or grade into each other, or be too few; see --fewest."
        )
    return sorting


def with_types(reviewed: Results, types: CallTypes, save: SaveArchive) -> Results:
    """The results with the column ``call_type``, and a sentence for the methods, if there are any types."""
    others = [name for name in reviewed.record.learned_columns if name != CALL_TYPE]
    if not types:
        return reviewed.with_record(replace(reviewed.record, learned_columns=tuple(others)))
    recordings = {recording.file: recording for recording in reviewed.record.recordings}
    version = digest([types.sorting and types.sorting.model_dump_json(), types.names])

    def version_for(file: str) -> str:
        return digest([version, list(types.given.get(recordings[file].fingerprint or "", {}).values())])

    def make(part: Results) -> pd.DataFrame:
        part = replace(part, columns=["file", "selection", "status", *BOX_COLUMNS])
        found = types.sorting.label(with_patches(part, APPEARANCE_NEEDS))["label"] if types.sorting else None
        column = pd.Series("", part.calls.index)
        for file, own in part.calls[counts_as_call(part.calls)].groupby("file"):
            recording, boxes = recordings[str(file)], [part.box(row) for row in own.index]
            names = [""] * len(own) if found is None else found[own.index].tolist()
            column[own.index] = types.of_calls(recording.fingerprint or "", recording.time_expansion, boxes, names)
        return column.to_frame()

    typed = with_columns(reviewed, [CALL_TYPE], version_for, make, save)
    return replace(typed, methods=f"{typed.methods} {_methods(types)}".strip())


def _methods(types: CallTypes) -> str:
    n_given = sum(map(len, types.given.values()))
    by_hand = f"A type was given by hand to {n_given:,} box(es)." if n_given else ""
    if not types.sorting:
        return by_hand
    n_found = len(types.sorting.labels)
    n_kept = len({types.names.get(name, name) for name in types.sorting.labels} - {""})
    return " ".join(
        filter(
            None,
            [
                f"Calls were sorted into {n_found} types by HDBSCAN on principal components of their spectrograms, "
                "and assigned to those by linear discriminant analysis; a call unlike every type got none.",
                f"These were merged by hand into {n_kept}." if n_kept < n_found else "",
                by_hand,
            ],
        )
    )
