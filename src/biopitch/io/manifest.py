"""A user's manifest: facts about recordings, such as their group, species or recordist."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.annotations.matching import Claim, Recordings
from biopitch.io.files import StrPath
from biopitch.io.numbers import MISSING
from biopitch.io.output import unguard
from biopitch.io.tables import parse_table, read_table, read_text, unique_headings

_FILE_KEYS = ("file", "filename", "soundfiles", "soundfile", "audiofile", "recording")
_LISTED = 10  # files that a notice names


class Metadata(NamedTuple):
    """The cells, as typed, that ``--metadata`` joins to each recording's rows."""

    columns: list[str]
    rows: dict[str, dict[str, str]]  # by recording; absent for one that the table lacks
    notices: list[str]


def read_metadata(path: StrPath, files: Sequence[str] | Mapping[str, StrPath]) -> Metadata:
    """Join a table to recordings by its ``file`` column, which is matched as a selection table's is.

    ``files`` are the recordings' names; with their paths, same-named ones are better told apart.
    """
    path = Path(os.path.abspath(path))
    text = read_text(path)
    table = (
        parse_table(path, text, lambda keys: "file" in keys)
        or parse_table(path, text, lambda keys: any(key in keys for key in _FILE_KEYS))
        or read_table(path, "file")  # which says what is missing
    )
    file_column = table.find(*_FILE_KEYS)
    headings = unique_headings(table, (column for column in range(len(table.header)) if column != file_column))
    claims = [Claim(path.name, path, unguard(cell)) for cell in table.cells(file_column)]
    recordings = Recordings.of(files)
    matches = recordings.match(claim for claim in claims if claim.named)
    rows: dict[str, dict[str, str]] = {}
    for line, claim, cells in zip(table.lines, claims, table.rows, strict=True):
        facts = {name: cells[column] for name, column in headings.items()}
        if claim.named and (file := matches[claim].file) and rows.setdefault(file, facts) != facts:
            raise InputError(f"{path.name}, line {line}: {claim.named} is listed twice, with different values")

    lacking = [file for file in dict.fromkeys(files) if file not in rows]
    unmatched = (claim for claim in matches if not matches[claim].file)
    doubts = [matches[claim].problem for claim in unmatched if set(recordings.named(claim.named)) - rows.keys()]
    if lacking and not rows:
        raise InputError(doubts[0] if doubts else f"{path.name}: it names none of the recordings, such as {lacking[0]}")
    notices = [f"{doubt}." for doubt in doubts[:_LISTED]]
    if lacking:
        names = ", ".join(lacking[:_LISTED]) + (f" and {len(lacking) - _LISTED} more" if len(lacking) > _LISTED else "")
        notices.append(f"{path.name} lacks {len(lacking)} recording(s), whose cells are left empty: {names}.")
    return Metadata(list(headings), rows, notices)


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
