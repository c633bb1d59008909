"""Bring an output folder of release 0.1 to today's format, so that its calls can be reviewed without a rerun."""

import math
import shutil
from dataclasses import replace

import pandas as pd

from biopitch.analysis.row import COLUMNS
from biopitch.core.errors import InputError
from biopitch.core.version import __version__
from biopitch.io.files import atomic_write, write_text
from biopitch.io.fingerprint import fingerprint
from biopitch.io.output import free_names, write_csv
from biopitch.lab.collect import path_from
from biopitch.lab.outputs import OutputFolder
from biopitch.results.contour_table import CONTOURS, read_index, write_index
from biopitch.results.folder import CALLS, METHODS, Results
from biopitch.results.run_record import EXPORTS, FORMAT, TRACKED, RecordingRecord, write_run_record

FIRST_VERSION = "0.1.0"
EDITED_COPIES = "before-upgrade"


def upgrade(results: Results) -> list[str]:
    """Keep the folder's tables as the calls as tracked. No number changes, and the new columns are empty.

    Returns notices to print.
    """
    folder, tracked = results.folder, results.folder / TRACKED
    if results.tables != tracked:  # else an upgrade was cut short after this step
        user_names = free_names(results.user_columns, COLUMNS)
        calls = results.calls.rename(columns=dict(zip(results.user_columns, user_names, strict=True)))
        write_text(tracked / METHODS, results.methods + "\n")
        shutil.copyfile(folder / CONTOURS, tracked / CONTOURS)
        write_index(tracked, read_index(folder))
        write_csv(tracked / CALLS, calls.reindex(columns=[*COLUMNS, *user_names]))
    notices = _take_over_tables(OutputFolder(folder))

    recordings = tuple(_examined(recording, results) for recording in results.record.recordings)
    exports = tuple(kind for kind in EXPORTS if (folder / kind).is_dir())
    write_run_record(folder, replace(results.record, format=FORMAT, recordings=recordings, exports=exports))
    return notices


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
