"""Bring corrections into a batch's table of calls. The collecting step calls ``apply_corrections``."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from biopitch.analysis.call import measure_given_contour
from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.neighbours import Neighbours
from biopitch.analysis.row import PREDICTED_COLUMNS, Cells, MeasuredCall
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError, describe
from biopitch.lab.corrections.estimate import estimate_errors
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.methods import counts_text, estimate_text
from biopitch.lab.corrections.placing import OVERLAPPED, Batch, Call, Placed, unapplied_notices
from biopitch.results.archive import NO_FRAMES
from biopitch.results.folder import Results

_FINDERS_COLUMNS = ("score", "above_background_db", "also_on")  # a verdict does not change them


@dataclass(frozen=True)
class Reviewed:
    """Recordings after review. A row whose ``review`` is empty has its tracked row's frames."""

    calls: pd.DataFrame
    contour: Callable[[int], Contour]  # of a row of ``calls``
    applied_bytes: int  # the size of the corrections file that all this rests on
    methods: str = ""  # sentences for methods.txt
    notices: list[str] = field(default_factory=list)  # of edits that are kept but not applied


@dataclass(frozen=True)
class _Row:
    source: int  # the tracked row that it copies
    cells: Cells = field(default_factory=dict)  # those that differ
    call: Call | None = None  # None if its frames are the source's

    @property
    def is_failure(self) -> bool:
        return self.cells.get("status") == "failed"


def apply_corrections(whole: Results, log: CorrectionLog) -> Reviewed:
    """Lay the edits over the tracker's own results, and measure edited calls again.

    The result holds only the recordings that edits may be about, since a season's calls would not fit in memory.
    """
    names = {correction.recording.file for correction in log.corrections.values()}
    contents = {correction.recording.fingerprint for correction in log.corrections.values()}
    tracked = whole.only(names | {each.file for each in whole.record.recordings if each.fingerprint in contents})
    tracked = replace(tracked, columns=[*tracked.stored.columns, PATCH])
    if not log.corrections:
        return Reviewed(tracked.calls, tracked.contour, log.n_bytes)

    batch = Batch(tracked)
    by_file, unapplied = batch.by_recording(log.corrections.values())
    rows: list[_Row] = []
    calls: list[Call] = []
    placed_by_file: dict[str, Placed] = {}
    for file, sources in tracked.calls.groupby("file", sort=False).indices.items():
        if file not in by_file:
            rows += [_Row(source) for source in sources.tolist()]
            continue
        placed = placed_by_file[file] = batch.place(file, by_file[file])
        own_rows = _recording_rows(batch, placed, sources.tolist())
        rows += own_rows
        calls += placed.calls
        unapplied[file] += placed.unapplied + [str(row.cells["reason"]) for row in own_rows if row.is_failure]

    def contour(row: int) -> Contour:
        call = rows[row].call
        if call is None or call.correction is None:
            return tracked.contour(rows[row].source)
        return NO_FRAMES if call.correction.review == "rejected" or rows[row].is_failure else batch.contour(call)

    table = _table(tracked, rows)
    n_calls = _n_calls(whole.source.table(["status", "begin_s"])) - _n_calls(tracked.calls) + _n_calls(table)
    sentences = [counts_text([call.correction for call in calls if call.correction], n_calls)]
    if log.sample:
        sentences.append(estimate_text(estimate_errors(batch, log.sample, log.corrections.values(), placed_by_file)))
    notices = unapplied_notices(unapplied)
    if n_overlapped := sum(call.is_overlapped for call in calls):
        notices.append(f"{n_overlapped} new call(s) may count a reviewed one twice; their reason is '{OVERLAPPED}'")
    return Reviewed(table, contour, log.n_bytes, " ".join(sentences).strip(), notices)


def _n_calls(table: pd.DataFrame) -> int:
    return int(((table["status"] != "failed") & table["begin_s"].notna()).sum())


def _recording_rows(batch: Batch, placed: Placed, sources: list[int]) -> list[_Row]:
    """The rows of a recording that has corrections. ``sources`` are its tracked rows."""
    tracked = batch.tracked
    neighbours = Neighbours(call.box for call in placed.calls)  # a rejected sound is no background either
    rows = {source: _Row(source) for source in sources if source not in placed.pieces}
    added = []
    for call in placed.calls:
        cells = _reviewed_cells(batch, call, neighbours) if call.correction else {}
        if call.row is None:
            added.append(_added_row(tracked, call, cells, sources[0]))
            continue
        for name in _FINDERS_COLUMNS:
            cells.pop(name, None)
        if call.is_overlapped:
            cells["reason"] = "; ".join(filter(None, [tracked.calls["reason"].iat[call.row], OVERLAPPED]))
        rows[call.row] = _Row(call.row, cells, call)

    if tracked.settings.boxes != "found":
        return [*rows.values(), *added]
    # Found calls are in order of time, and the row that stood for a recording without calls gives way.
    boxed = [row for row in [*rows.values(), *added] if row.call]
    return sorted(boxed, key=lambda row: row.call.box.begin_s if row.call else 0) or list(rows.values())


def _added_row(tracked: Results, call: Call, cells: Cells, first_row: int) -> _Row:
    """It copies a row for the columns of its recording, and a later part also for the user's. The rest are its own."""
    copied = {"file", "time_expansion", *tracked.record.metadata_columns}
    if call.columns_row is not None:
        copied |= {"table", *tracked.user_columns, *PREDICTED_COLUMNS}
    is_number = {name: pd.api.types.is_numeric_dtype(kind) for name, kind in tracked.calls.dtypes.items()}
    empty: Cells = {str(name): math.nan if is_number[name] else "" for name in is_number if name not in copied}
    return _Row(first_row if call.columns_row is None else call.columns_row, empty | cells, call)


def _reviewed_cells(batch: Batch, call: Call, neighbours: Neighbours) -> Cells:
    """The columns that a verdict changes."""
    correction, tracked = call.correction, batch.tracked
    assert correction
    verdict: Cells = {"review": correction.review, "reviewed_from": correction.began_from}
    if correction.review == "rejected":
        unlabelled: Cells = dict(zip(PREDICTED_COLUMNS, ("", math.nan), strict=True))
        rejection: Cells = {"status": "rejected", "reason": correction.reason}
        labels = {name: cell for name, cell in unlabelled.items() if name in tracked.record.learned_columns}
        return MeasuredCall(call.box, "unvoiced").cells() | verdict | rejection | labels

    contour = batch.contour(call)
    is_measured = call.row is not None and tracked.calls["status"].iat[call.row] != "failed"
    if call.row is not None and is_measured and batch.is_as_tracked(call.row, call.box, contour):
        return verdict
    try:
        recording = tracked.recording(call.file)
        if damage := recording.damage_in(call.box):
            return MeasuredCall(call.box, "failed", damage).cells() | verdict
        sound = recording.sound(call.box.channel or 1)
        others, resolution_s = neighbours.of(call.box), tracked.settings.resolution_s
        measured = measure_given_contour(sound, call.box, contour, others=others, resolution_s=resolution_s)
    except InputError as error:
        # The recording has gone since it was tracked. The tracker's numbers are known to be wrong, so none are given.
        reason = f"{describe(error)}; `biopitch review DIR --apply` measures the edit once the recording is back"
        return MeasuredCall(call.box, "failed", reason).cells() | verdict
    warning = next(entry.warning for entry in tracked.record.recordings if entry.file == call.file)
    cells = measured.cells() | verdict | {"reason": "; ".join(filter(None, [measured.reason, warning]))}
    if correction.review == "accepted" and correction.original and correction.original.reliability is not None:
        cells["reliability"] = correction.original.reliability  # the contour is still the one that it judged
    return cells


def _table(tracked: Results, rows: Sequence[_Row]) -> pd.DataFrame:
    table = tracked.calls.iloc[[row.source for row in rows]].reset_index(drop=True)
    for name in dict.fromkeys(name for row in rows for name in row.cells):
        table[name] = [row.cells.get(name, cell) for row, cell in zip(rows, table[name].tolist(), strict=True)]
    return table
