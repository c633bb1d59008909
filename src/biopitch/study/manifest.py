"""A study's manifest: facts about recordings, such as their group, species or recordist."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.files import StrPath
from biopitch.io.numbers import MISSING
from biopitch.io.tables import read_table


def _place(folder: StrPath, name: str) -> str:
    return unicodedata.normalize("NFC", os.path.normpath(os.path.join(folder, name.replace("\\", "/"))))


def _as_first_typed(cell: str, spellings: dict[str, str]) -> str:
    """Names that differ only in case or spacing are one group, species or recordist."""
    return spellings.setdefault(" ".join(unicodedata.normalize("NFKC", cell).casefold().split()), cell)


def check(manifest: StrPath, *columns: str) -> None:
    """Refuse a manifest that would say nothing, and so quietly leave every recording ungrouped."""
    path = Path(manifest)
    files = read_table(path, "file", *columns).text("file")
    if not any(os.path.isfile(path.parent / file.replace("\\", "/")) for file in files):
        raise InputError(f"{path}: none of its files exists; `file` counts from the manifest's own folder")


def look_up(manifest: StrPath | None, folder: StrPath, files: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """The manifest's columns for each of ``files``, empty where it is silent.

    ``files`` are relative to ``folder``, and the manifest's ``file`` to the manifest.
    """
    facts: dict[str, tuple[str, ...]] = {}
    places = [_place(os.path.realpath(folder), name) for name in files]
    if manifest:
        path = Path(manifest)
        table, home = read_table(path, "file"), os.path.realpath(path.parent)
        parents: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for line, name, *cells in zip(table.lines, table.text("file"), *map(table.text, columns), strict=True):
            values = tuple("" if cell.casefold() in MISSING else _as_first_typed(cell, spellings) for cell in cells)
            parent, base = os.path.split(_place(home, name))
            if parent not in parents:
                parents[parent] = os.path.realpath(parent)
            for place in {_place(parent, base), _place(parents[parent], base)} if name else ():
                if facts.setdefault(place, values) != values:
                    raise InputError(f"{path.name}, line {line}: {name} is listed twice, with different values")
    blank = ("",) * len(columns)
    return pd.DataFrame([facts.get(place, blank) for place in places], columns=list(columns), dtype=str)
