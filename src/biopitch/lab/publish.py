"""From the calls as tracked, and any review of them, to the files that the user gets."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.files import StrPath
from biopitch.lab.bout_gap import with_bout_gap
from biopitch.lab.corrections.apply import apply_corrections
from biopitch.lab.corrections.call_types import CallTypes
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.learning.columns import renaming_notices
from biopitch.lab.learning.typing_calls import with_types
from biopitch.lab.review_page import PAGE_NEEDS, choose_calls, review_page
from biopitch.results.bout_tables import BOUTS, bout_table_needs
from biopitch.results.contour_table import CONTOURS
from biopitch.results.folder import WRITTEN_ANEW, PendingEditsError, Results, corrections_size
from biopitch.results.ledger import OutputFolder
from biopitch.results.old_formats import FIRST_VERSION
from biopitch.results.run_record import Export
from biopitch.results.tables import CALLS, METHODS, RECORDING_TABLE_NEEDS, RECORDINGS
from biopitch.results.upgrade import mark_mixed_measures, upgrade
from biopitch.results.writing import Rewrite, SaveArchive, saving_in, with_reviewed_rows

REVIEW_PAGE = "review.html"
OUTPUTS = (CALLS, BOUTS, CONTOURS, RECORDINGS, REVIEW_PAGE, METHODS)
# All the columns of a season's calls would not fit in memory.
_OVERVIEW = (*PAGE_NEEDS, *RECORDING_TABLE_NEEDS)

log = logging.getLogger(__name__)


@dataclass
class Published:
    calls: pd.DataFrame  # the main columns of calls.csv
    notices: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # files left alone, because they were edited or are not ours


class WithVerdicts(NamedTuple):
    results: Results
    applied_bytes: int  # of the corrections file
    notices: list[str]


def with_verdicts(tracked: Results, save: SaveArchive) -> WithVerdicts:
    """Lay the folder's corrections and types over the tracked calls. A recording that changes gets a new archive."""
    if not corrections_size(tracked.folder):
        return WithVerdicts(with_types(tracked, CallTypes(), save), 0, [])
    corrections = CorrectionLog(tracked.folder)
    reviewed = apply_corrections(tracked, corrections)
    calls = reviewed.calls
    n_tracked: Counter[str] = Counter()
    for section in tracked.stored.sections:
        n_tracked[section.file] += section.n_rows
    changed_files = {file for file, n_rows in calls["file"].value_counts().items() if n_rows != n_tracked[file]}
    changed_files |= set(calls.loc[calls["review"] != "", "file"])
    changed = calls[calls["file"].isin(changed_files)].copy()
    sentences = [tracked.methods, reviewed.methods]
    if tracked.version == FIRST_VERSION:
        sentences.append(mark_mixed_measures(changed))

    results = with_reviewed_rows(tracked, changed, reviewed.contour, save)
    results = replace(results, methods=" ".join(filter(None, sentences)))
    typed = with_types(results, corrections.types, save)
    return WithVerdicts(typed, reviewed.applied_bytes, [*reviewed.notices, *renaming_notices(results, typed)])


def publish(
    tracked: Results,
    exports: tuple[Export, ...],
    *,
    is_review: bool = False,
    page: bool = True,
    needs_recordings: bool = False,
) -> Published:
    """Write every output. The caller holds the folder's lock.

    With ``needs_recordings``, nothing is written if a recording that an output needs cannot be found.
    """
    reviewed, applied_bytes, notices = with_verdicts(tracked, saving_in(tracked.folder))
    reviewed, about_bouts = with_bout_gap(reviewed)
    if not is_review or reviewed.record.bout_rule != tracked.record.bout_rule:
        notices += about_bouts
    for_bouts = bout_table_needs(reviewed.record, reviewed.stored.columns)
    overview = replace(reviewed, columns=list(dict.fromkeys([*_OVERVIEW, *for_bouts])))
    if needs_recordings:
        _require_recordings(overview)
    rewrite = Rewrite(tracked, reviewed)
    rewrite.stage_tables(overview.calls)
    if page:
        rewrite.stage_text(REVIEW_PAGE, review_page(overview.calls, overview.methods, overview.contour, overview.sound))
    notices += rewrite.stage_exports(exports, is_review=is_review)
    return Published(overview.calls, notices, rewrite.commit(applied_bytes))


def _require_recordings(results: Results) -> None:
    """Those that edits are measured on, and those that review.html draws."""
    calls = results.calls
    unmeasured = calls.index[(calls["review"] != "") & (calls["status"] == "failed")]
    drawn = [row for part in choose_calls(calls) for row in part]
    for file in calls.loc[[*unmeasured, *drawn], "file"].unique():
        try:
            results.recording(file)
        except InputError as error:
            raise InputError(
                f"the tables of {results.folder} are out of date, and are left as they are, since {error}. "
                f"To write them without it, run `biopitch review {results.folder} --apply`"
            ) from None


def rewrite_outputs(folder: StrPath, recordings: StrPath | None = None, *, needs_recordings: bool = False) -> list[str]:
    """Bring an output folder up to date with its corrections, without tracking. Returns notices to print."""
    output = OutputFolder(Results.open(folder, recordings, as_tracked=True).folder)
    with output.locked():
        # It is opened again, since a run may have ended before the lock was ours.
        tracked, upgrade_notices = upgrade(Results.open(folder, recordings, as_tracked=True))
        output.require_free([CALLS, CONTOURS], WRITTEN_ANEW)
        published = publish(tracked, tracked.record.exports, is_review=True, needs_recordings=needs_recordings)
    return [
        *upgrade_notices,
        *published.notices,
        *(f"{name} was edited or is not ours, and is left as it is." for name in published.kept),
    ]


def open_up_to_date(folder: StrPath, recordings: StrPath | None = None) -> Results:
    """Open an output folder, after writing its tables anew if they are missing or lack some edits."""
    try:
        return Results.open(folder, recordings)
    except PendingEditsError:
        notices = rewrite_outputs(folder, recordings, needs_recordings=True)
    for notice in [f"The tables in {folder} were missing or out of date, and are written anew.", *notices]:
        log.warning("%s", notice)
    return Results.open(folder, recordings)
