"""Bring an output folder of an earlier release to today's format, so that it can be reviewed without a rerun."""

import math
import shutil
from dataclasses import replace

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.core.version import __version__
from biopitch.io.files import atomic_write
from biopitch.io.fingerprint import fingerprint
from biopitch.results.cache import TRACKED
from biopitch.results.contour_table import CONTOURS
from biopitch.results.folder import Results
from biopitch.results.ledger import OutputFolder
from biopitch.results.locating import RecordingLocator, path_from
from biopitch.results.run_record import EXPORTS, FORMAT, RecordingRecord
from biopitch.results.sections import StoredCalls
from biopitch.results.tables import CALLS, METHODS
from biopitch.results.writing import archive_rows, saving_in

EDITED_COPIES = "before-upgrade"


def upgrade(old: Results) -> tuple[Results, list[str]]:
    """Put the calls as tracked into archives. No cell of calls.csv changes, and new columns are empty.

    The folder stays one of the earlier release until the returned results are committed. Also returns notices to print.
    Results that are in today's format come back as they are.
    """
    if isinstance(old.source, StoredCalls):
        return old, []
    folder = old.folder
    sections = archive_rows(TRACKED, old.calls, old.user_columns, old.contour, saving_in(folder))
    record, notices = replace(old.record, format=FORMAT), []
    locator: RecordingLocator = old.locator
    if old.format == 1:
        notices = _take_over_tables(OutputFolder(folder))
        recordings = tuple(_examined(recording, old) for recording in record.recordings)
        exports = tuple(kind for kind in EXPORTS if (folder / kind).is_dir())
        record = replace(record, recordings=recordings, exports=exports)
        locator = RecordingLocator(folder, recordings)
    return replace(Results.of_sections(folder, record, sections, old.methods), locator=locator), notices


def _take_over_tables(folder: OutputFolder) -> list[str]:
    """Let the tables be replaced from now on. What the user changed in them by hand lasts in a copy."""
    tables = [CALLS, CONTOURS, METHODS]
    notices = []
    for name in folder.edited(tables):
        copy = f"{EDITED_COPIES}/{name}"
        with atomic_write(folder.path / copy) as partial:
            shutil.copyfile(folder.path / name, partial)
        notices.append(f"{name} may have been edited by hand, and is kept as it was in {copy}.")
    folder.adopt(tables)
    return notices


def _examined(entry: RecordingRecord, results: Results) -> RecordingRecord:
    """Add what release 0.1 did not note of a recording, if it can be found."""
    try:
        recording = results.recording(entry.file)
    except InputError:
        return entry
    return replace(
        entry,
        path=str(recording.path),
        relative_path=path_from(results.folder, recording.path),
        fingerprint=fingerprint(recording.path),
        duration_s=recording.duration_s,
        rate=recording.rate,
    )


def mark_mixed_measures(calls: pd.DataFrame) -> str:
    """Empty ``snr_db`` in rows measured anew, as release 0.1 defined it otherwise. Returns a sentence for methods."""
    measured_anew = calls["resolution_s"].notna() | calls["peak_hz"].notna()
    if not measured_anew.any():
        return ""
    calls.loc[measured_anew, "snr_db"] = math.nan
    return (
        f"The {measured_anew.sum()} call(s) edited in review were measured in biopitch {__version__}, which takes "
        "slopes and inflections at a resolution that follows the call, and have no signal-to-noise ratio."
    )
