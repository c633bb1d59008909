"""Write result tables: Parquet between stages, and CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from biopitch.core.contour import Contour
from biopitch.io.files import StrPath, atomic_write

NUMBER_FORMAT = "%.12g"  # keeps a time of many hours to the microsecond, and hides the errors of rounding
GUARD = r"^'(?=[-+=@])"  # the apostrophe that ``as_text`` adds, for readers of our tables to remove
_NUMBER = re.compile(r"[-+][\d.,]+([eE][-+]?\d+)?%?")
_QUANTITY = re.compile(r"[-+][\d.,]+ +[^\W\d][^|!]*")  # as in -5 dB, which no spreadsheet can parse as a formula
_COMPUTES = re.compile(
    r"""[(|!="&]  # a function, a command, another sheet, a comparison or text
    | [\w.%]\s*[-+*/^<>:][-+\s]*[\w.$]  # arithmetic
    | \b[A-Za-z]{1,3}\$?\d+\b  # another cell""",
    re.VERBOSE,
)


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. ``+/-`` and ``-Inf`` need none."""
    text = cell.strip() if isinstance(cell, str) else ""
    if text.startswith(("+", "-", "@")):
        would_run = _COMPUTES.search(text) and not (_NUMBER.fullmatch(text) or _QUANTITY.fullmatch(text))
    else:
        would_run = text.startswith("=") and text != "="
    return f"'{cell}" if would_run else cell


def unguard(cell: str) -> str:
    """Undo ``as_text``."""
    return re.sub(GUARD, "", cell)


def free_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """A user's headings, with ``user_`` before any that is taken, as often as it takes to make it new."""
    names, ours = list(names), set(taken)
    used = ours | set(names)
    free = []
    for name in names:
        if name in ours:
            while name in used:
                name = f"user_{name}"
            used.add(name)
        free.append(name)
    return free


def write_raven(path: StrPath, table: pd.DataFrame) -> None:
    """Write a table for Raven, which knows no quoting: tabs and line breaks inside a cell become spaces."""

    def cell(value: object) -> str:
        if isinstance(value, str):
            return as_text(re.sub(r"[\t\r\n]+", " ", value))
        if pd.isna(value):
            return ""
        return NUMBER_FORMAT % value if isinstance(value, float) else str(value)

    rows = [table.columns, *table.itertuples(index=False)]
    with atomic_write(path) as partial:
        text = "".join("\t".join(map(cell, row)) + "\n" for row in rows)
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_csv(path: StrPath, parts: pd.DataFrame | Iterable[pd.DataFrame], *, sep: str = ",") -> None:
    """Write one table, or several with the same columns one after another."""
    with (
        atomic_write(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        for index, part in enumerate([parts] if isinstance(parts, pd.DataFrame) else parts):
            safe = part.copy(deep=False)
            for name in part.select_dtypes(exclude=["number", "bool"]):
                safe[name] = part[name].map({cell: as_text(cell) for cell in part[name].dropna().unique()})
            safe.rename(columns=as_text).to_csv(
                file, sep=sep, index=False, header=index == 0, float_format=NUMBER_FORMAT, lineterminator="\n"
            )


def csv_lines(table: pd.DataFrame) -> list[bytes]:
    """The header and then each row of a table of numbers and text, as ``write_csv`` would write them."""
    columns = []
    for _, column in table.items():
        if column.dtype == float:
            columns.append(["" if cell != cell else NUMBER_FORMAT % cell for cell in column.tolist()])
        else:
            safe = {cell: as_text(cell) for cell in column.unique()}
            columns.append([safe[cell] for cell in column.tolist()])
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n")
    writer.writerows([map(as_text, table.columns), *zip(*columns, strict=True)])
    return [line.encode(errors="backslashreplace") for line in lines]


def write_parquet(path: StrPath, table: pd.DataFrame) -> None:
    with atomic_write(path) as partial:
        table.to_parquet(partial, index=False)


def concat(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Stack tables. Empty ones give their columns but do not sway the types."""
    parts = list(parts)
    columns = list(dict.fromkeys(name for part in parts for name in part.columns))
    filled = [part for part in parts if len(part)]
    return (pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()).reindex(columns=columns)


def read_parquets(paths: Iterable[StrPath], **options: Any) -> pd.DataFrame:
    return concat(pd.read_parquet(path, **options) for path in paths)


def read_result(path: StrPath) -> pd.DataFrame:
    """A CSV of ours, with names such as ``NA`` or ``007`` left as text."""
    names = ("taxon", "tracker", "other", "file", "dataset", "species", "recordist", "group", "reason", "selection")
    table = pd.read_csv(path, dtype=dict.fromkeys(names, str), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(list(names)):
        table[name] = table[name].fillna("").str.replace(GUARD, "", regex=True)
    return table


def frame_table(estimate: Contour) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "time_s": estimate.time_s,
            "f0_hz": np.where(estimate.voiced, estimate.f0_hz, np.nan),
            "candidate_hz": estimate.f0_hz,
            "confidence": estimate.confidence.astype(float),
        }
    )
