"""Raven tables and Praat PitchTiers. Both are in the clock of the file as it plays, so that they overlay it."""

from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from biopitch.analysis.call import SPECTRAL
from biopitch.analysis.measures import contour as measures
from biopitch.io.annotations import pitchtier
from biopitch.io.audio import Recording
from biopitch.io.files import write_text
from biopitch.io.output import write_csv
from biopitch.io.tables import key_of

_RAVEN_OWNS = {"selection", "view", "channel", "begintimes", "endtimes", "lowfreqhz", "highfreqhz"}


def _stems(calls: pd.DataFrame) -> dict[str, str]:
    """Each recording's name without its suffix, unless two would then be alike."""
    files = pd.Series(calls["file"].unique(), dtype=object)
    stems = files.map(lambda file: str(PurePosixPath(file).with_suffix("")))
    return dict(zip(files, stems.where(~stems.duplicated(keep=False), files), strict=True))


def write_raven_tables(folder: Path, calls: pd.DataFrame, own: pd.DataFrame) -> None:
    """One table per readable recording, with the user's numbers and columns and our measurements."""
    calls = calls[(calls["status"] != "failed").groupby(calls["file"]).transform("any").astype(bool)]
    stems = _stems(calls)
    for file, rows in calls.dropna(subset=["begin_s", "end_s"]).groupby("file"):
        factor, names = rows["time_expansion"].iloc[0], rows["selection"]
        numbered = names.str.fullmatch(r"[1-9]\d*").all()
        nyquist = Recording(rows["path"].iloc[0], factor).rate / 2
        table = pd.DataFrame(
            {
                "Selection": names if numbered else np.arange(1, len(rows) + 1),
                "View": "Spectrogram 1",
                "Channel": rows["channel"].fillna(1),
                "Begin Time (s)": rows["begin_s"] * factor,
                "End Time (s)": rows["end_s"] * factor,
                "Low Freq (Hz)": rows["low_hz"].fillna(0) / factor,
                "High Freq (Hz)": rows["high_hz"].fillna(nyquist) / factor,
            }
        )
        theirs = own.loc[rows.index].dropna(axis=1, how="all").replace(r"[\t\n]", " ", regex=True)
        theirs = theirs.rename(columns=lambda name: f"user_{name}" if key_of(name) in _RAVEN_OWNS else name)
        renamed = [] if numbered or not names.any() else [names.rename("Original Selection")]
        ours = rows[["status", "reason", "reliability", *measures.COLUMNS, *SPECTRAL]]
        write_csv(
            folder / f"{stems[file]}.selections.txt", pd.concat([table, *renamed, theirs, ours], axis=1), sep="\t"
        )


def write_pitchtiers(folder: Path, calls: pd.DataFrame) -> None:
    """One PitchTier per voiced call, spanning its selection."""
    stems = _stems(calls)
    for path, rows in calls[calls["status"] == "ok"].groupby("frames"):
        contours = pd.read_parquet(str(path)).dropna(subset="f0_hz").groupby("call")
        for row in rows.to_dict("records"):
            points, factor = contours.get_group(row["call"]), row["time_expansion"]
            name = "".join(c if c.isalnum() or c in " ()-" else f"%{ord(c):02X}" for c in row["selection"])
            text = pitchtier.render(
                points["time_s"] * factor, points["f0_hz"] / factor, row["begin_s"] * factor, row["end_s"] * factor
            )
            write_text(folder / f"{stems[row['file']]}{name and '.sel-'}{name}.PitchTier", text)
