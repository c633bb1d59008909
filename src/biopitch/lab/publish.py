"""From the calls as tracked, and any review of them, to the files that the user gets."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from biopitch.analysis.rhythm import counts_as_call, rhythm
from biopitch.analysis.row import COLUMNS
from biopitch.io.files import StrPath, write_text
from biopitch.io.output import free_names, write_csv
from biopitch.io.running import locked
from biopitch.lab.corrections.apply import Reviewed, apply_corrections
from biopitch.lab.exports import pitchtier_names, write_exports
from biopitch.lab.outputs import OutputFolder
from biopitch.lab.review_page import review_page
from biopitch.lab.upgrade import FIRST_VERSION, mark_mixed_measures, upgrade
from biopitch.results.contour_table import (
    CONTOUR_INDEX,
    CONTOURS,
    HEADER,
    ContourIndex,
    copy_frames,
    write_frames,
    write_index,
)
from biopitch.results.folder import CALLS, METHODS, PendingEditsError, Results
from biopitch.results.run_record import EXPORTS, FORMAT, Export, RunRecord, write_run_record

RECORDINGS = "recordings.csv"
REVIEW_PAGE = "review.html"
OUTPUTS = (CALLS, CONTOURS, RECORDINGS, REVIEW_PAGE, METHODS)


@dataclass
class Published:
    calls: pd.DataFrame
    notices: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # files left alone, because they were edited or are not ours


def publish(tracked: Results, exports: tuple[Export, ...], *, is_review: bool = False, page: bool = True) -> Published:
    """Write every output. The caller holds the folder's lock.

    Earlier exports are never deleted by a rerun. After a review, the PitchTier of a call that no longer has a
    contour is removed, as taking back the edit restores it.
    """
    folder = OutputFolder(tracked.folder)
    staged = folder.work / "staged"
    shutil.rmtree(staged, ignore_errors=True)
    reviewed = apply_corrections(tracked, tracked.folder)
    results = _stage_tables(staged, tracked, reviewed)
    if page:
        write_text(staged / REVIEW_PAGE, review_page(results.calls, results.methods, results.contour, results.sound))

    unvoiced_tiers = _tiers_that_review_removed(results) if is_review and "pitchtiers" in exports else set()
    notices = list(reviewed.notices)
    current_exports = []
    for kind in EXPORTS:
        if kind not in exports and not folder.earlier(kind):
            continue
        write_exports(kind, staged, results)
        outdated = [name for name in folder.outdated(kind, staged) if name not in unvoiced_tiers]
        if kind in exports:
            outdated = [name for name in outdated if not (staged / name).exists()]
            advice = "no call has that name now"
        else:
            shutil.rmtree(staged / kind, ignore_errors=True)
            advice = f"--{kind} writes them anew"
        if outdated:
            notices.append(f"{len(outdated)} earlier export(s) are outdated, such as {outdated[0]}: {advice}.")
        if kind in exports or not outdated:
            current_exports.append(kind)

    kept = folder.publish(staged, tuple(unvoiced_tiers))
    (staged / CONTOUR_INDEX).replace(folder.path / CONTOUR_INDEX)
    write_run_record(
        folder.path, replace(tracked.record, exports=tuple(current_exports), applied_bytes=reviewed.applied_bytes)
    )
    shutil.rmtree(staged)
    return Published(results.calls, notices, kept)


def rewrite_outputs(folder: StrPath, recordings: StrPath | None = None) -> list[str]:
    """Bring an output folder up to date with its corrections, without tracking. Returns notices to print."""
    output = OutputFolder(Results.open(folder, recordings, as_tracked=True).folder)
    with locked(output.work):
        tracked = Results.open(folder, recordings, as_tracked=True)
        upgrade_notices = []
        if tracked.format < FORMAT:
            upgrade_notices = upgrade(tracked)
            tracked = Results.open(folder, recordings, as_tracked=True)
        output.require_free([CALLS, CONTOURS])
        published = publish(tracked, tracked.record.exports, is_review=True)
    return [
        *upgrade_notices,
        *published.notices,
        *(f"{name} was edited or is not ours, and is left as it is." for name in published.kept),
    ]


def open_up_to_date(folder: StrPath, recordings: StrPath | None = None) -> Results:
    """Open an output folder, after applying any edits that its tables do not hold yet."""
    try:
        return Results.open(folder, recordings)
    except PendingEditsError:
        rewrite_outputs(folder, recordings)
    return Results.open(folder, recordings)


def _stage_tables(staged: Path, tracked: Results, reviewed: Reviewed) -> Results:
    calls = reviewed.calls.copy()
    calls[["gap_before_s", "bout"]] = rhythm(calls, tracked.settings.bout_gap_s)
    sentences = [tracked.methods, reviewed.methods]
    if tracked.version == FIRST_VERSION:
        sentences.append(mark_mixed_measures(calls))
    write_csv(staged / CALLS, calls[[*COLUMNS, *tracked.user_columns]])
    write_csv(staged / RECORDINGS, recording_table(calls, tracked.record))
    write_text(staged / METHODS, " ".join(filter(None, sentences)) + "\n")
    _stage_contours(staged, tracked, reviewed)
    return tracked.with_tables(staged)


def _stage_contours(staged: Path, tracked: Results, reviewed: Reviewed) -> None:
    index: ContourIndex = {}
    with (staged / CONTOURS).open("wb") as table, (tracked.tables / CONTOURS).open("rb") as as_tracked:
        table.write(HEADER)
        rows = reviewed.calls[["file", "selection", "review"]].itertuples(index=False)
        for row, (file, selection, review) in enumerate(rows):
            if review:
                span = write_frames(table, file, selection, reviewed.contour(row))
            else:
                span = copy_frames(as_tracked, tracked.frame_span(reviewed.source_row[row]), table)
            if span.stop > span.start:
                index[file, selection] = span
    write_index(staged, index)


def recording_table(calls: pd.DataFrame, record: RunRecord) -> pd.DataFrame:
    """recordings.csv: a row per recording, with its call rate and its metadata."""
    recordings = record.recordings
    table = pd.DataFrame(
        {
            "status": ["failed" if recording.problem else "ok" for recording in recordings],
            "reason": [recording.problem or recording.warning for recording in recordings],
            "duration_s": pd.array([recording.duration_s for recording in recordings], dtype=float),
        },
        index=pd.Index([recording.file for recording in recordings], name="file"),
    )
    was_measured = table["status"] == "ok"
    by_file = calls[counts_as_call(calls)].groupby("file")
    table["n_calls"] = by_file.size().reindex(table.index, fill_value=0).where(was_measured)
    table["calls_per_s"] = table["n_calls"] / table["duration_s"]
    table["n_bouts"] = by_file["bout"].max().reindex(table.index, fill_value=0).where(was_measured)
    table["n_failed"] = (calls["status"] == "failed").groupby(calls["file"]).sum().reindex(table.index, fill_value=0)

    metadata = pd.DataFrame([recording.metadata for recording in recordings], table.index, record.metadata_columns)
    metadata.columns = free_names(record.metadata_columns, list(table.columns))
    return table.join(metadata).reset_index()


def _tiers_that_review_removed(results: Results) -> set[str]:
    is_removed = ((results.calls["review"] != "") & (results.calls["status"] != "ok")).to_numpy()
    return {name for row, name in pitchtier_names(results).items() if is_removed[row]}
