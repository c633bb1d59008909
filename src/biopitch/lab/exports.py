"""Raven tables and Praat PitchTiers. Both are in the clock of the file as it plays, so that they overlay it."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from biopitch.analysis.row import COLUMNS
from biopitch.io.annotations import pitchtier
from biopitch.io.files import write_text
from biopitch.io.output import free_names, write_raven
from biopitch.io.tables import key_of
from biopitch.results.folder import Results
from biopitch.results.run_record import Export, RecordingRecord

# Readers know our columns in a Raven table as those from ``status`` to the end.
_OUR_COLUMNS = ["status", "reason", *COLUMNS[COLUMNS.index("reliability") : COLUMNS.index("reviewed_from")]]
_DECIMALS = 9  # as many as Raven writes


def write_exports(kind: Export, folder: Path, results: Results) -> None:
    """Write one kind of export to its subfolder of ``folder``."""
    if kind == "raven":
        _write_raven_tables(folder, results)
    else:
        _write_pitchtiers(folder, results)


def _stems(files: Iterable[str]) -> dict[str, str]:
    """Each recording's name without its suffix, unless two would then be alike."""
    stems = {file: str(PurePosixPath(file).with_suffix("")) for file in files}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {file: stem if uses[stem.casefold()] == 1 else file for file, stem in stems.items()}


def _readable(results: Results) -> dict[str, RecordingRecord]:
    return {recording.file: recording for recording in results.record.recordings if not recording.problem}


def _write_raven_tables(folder: Path, results: Results) -> None:
    """One table per readable recording, with the user's numbers and columns and our measures."""
    calls = results.calls
    is_placed = calls[["begin_s", "end_s", "time_expansion"]].notna().all(axis="columns")
    boxed = calls[is_placed & (calls["status"] != "rejected")]
    rows_of = boxed.groupby("file").indices
    recordings = _readable(results)
    for file, stem in _stems(recordings).items():
        table = _raven_table(boxed.iloc[rows_of.get(file, [])], results.user_columns, recordings[file])
        write_raven(folder / "raven" / f"{stem}.selections.txt", table)


def _raven_table(rows: pd.DataFrame, user_columns: list[str], recording: RecordingRecord) -> pd.DataFrame:
    factor = recording.time_expansion
    nyquist_hz = (recording.rate or math.nan) / 2
    names = rows["selection"]
    is_numbered = names.str.fullmatch(r"[1-9][0-9]*").all()
    table = pd.DataFrame(
        {
            "Selection": names if is_numbered else np.arange(1, len(rows) + 1),
            "View": "Spectrogram 1",
            "Channel": rows["channel"].fillna(1),
            "Begin Time (s)": rows["begin_s"] * factor,
            "End Time (s)": rows["end_s"] * factor,
            "Low Freq (Hz)": rows["low_hz"].fillna(0) / factor,
            "High Freq (Hz)": rows["high_hz"].fillna(nyquist_hz) / factor,
        }
    ).round(_DECIMALS)
    if not is_numbered and (names != "").any():
        table["Original Selection"] = names

    theirs = rows[[name for name in user_columns if (rows[name] != "").any()]]
    ravens_keys = {key_of(name) for name in table.columns}
    alike = [name for name in theirs.columns if key_of(name) in ravens_keys]
    theirs = theirs.set_axis(free_names(list(theirs.columns), alike), axis="columns")
    return pd.concat([table, theirs, rows[_OUR_COLUMNS]], axis="columns")


def pitchtier_names(results: Results) -> dict[int, str]:
    """For each row of a readable recording, the name within the output folder that its PitchTier has or would have."""
    stems = _stems(_readable(results))
    names = {}
    for row, (file, selection) in enumerate(zip(results.calls["file"], results.calls["selection"], strict=True)):
        if file in stems:
            safe = "".join(sign if sign.isalnum() or sign in " ()-" else f"%{ord(sign):02X}" for sign in selection)
            names[row] = f"pitchtiers/{stems[file]}{'.sel-' if safe else ''}{safe}.PitchTier"
    return names


def _write_pitchtiers(folder: Path, results: Results) -> None:
    """One PitchTier per voiced call, spanning its box."""
    is_voiced = (results.calls["status"] == "ok").to_numpy()
    factors = results.calls["time_expansion"].to_numpy()
    for row, name in pitchtier_names(results).items():
        if is_voiced[row]:
            box, contour, factor = results.box(row), results.contour(row), factors[row]
            time_s, f0_hz = contour.time_s[contour.voiced], contour.f0_hz[contour.voiced]
            text = pitchtier.render(time_s * factor, f0_hz / factor, box.begin_s * factor, box.end_s * factor)
            write_text(folder / name, text)
