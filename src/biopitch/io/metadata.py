"""The table of ``--metadata``: facts about recordings, which join the rows of their calls."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from biopitch.core.errors import InputError
from biopitch.io.annotations.matching import Claim, Recordings
from biopitch.io.files import StrPath
from biopitch.io.output import unguard
from biopitch.io.tables import parse_table, read_text, unique_headings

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
    return parse_metadata(path, read_text(path), files)


def parse_metadata(path: Path, text: str, files: Sequence[str] | Mapping[str, StrPath]) -> Metadata:
    """The same for a table's text."""
    table = parse_table(path, text, lambda keys: "file" in keys)
    table = table or parse_table(path, text, lambda keys: any(key in keys for key in _FILE_KEYS))
    if table is None:
        first_line = text.strip().partition("\n")[0][:600]
        raise InputError(f"{path.name}: needs the columns file; its first line is {first_line!r}")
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
