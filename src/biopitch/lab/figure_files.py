"""Save a figure, and perhaps its numbers, without replacing anything that is not ours or that was edited."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from biopitch.analysis.drawing.style import FORMATS, figure_bytes
from biopitch.core.errors import InputError
from biopitch.io.files import atomic_write
from biopitch.io.output import csv_lines

# A figure names its maker, and a checksum of itself, so that a rerun can tell whether it may be replaced.
_BLANK_SEAL = b"biopitch 0000000000000000"
_SEAL = re.compile(rb"biopitch [0-9a-f]{16}")


def figure_kind(out: Path) -> str:
    """One of the ``FORMATS``, if a figure may be written there."""
    kind = out.suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"--out must end in .pdf, .svg or .png, which {out.name} does not")
    if out.exists() and not (out.is_file() and out.stat().st_size == 0):
        content = out.read_bytes() if out.is_file() else b""
        if not _SEAL.search(content) or (kind != "png" and content != _sealed(content)):
            raise InputError(
                f"{out} exists, and biopitch did not draw it or it changed since. Move it, or choose another --out."
            )
    return kind


def save_figure(out: Path, pages: Iterable[Figure], numbers: pd.DataFrame | None = None) -> None:
    """``numbers`` go beside it, as a CSV of the same name. The figure keeps their checksum too."""
    kind, table = figure_kind(out), b"" if numbers is None else b"".join(csv_lines(numbers))
    if table:
        _require_replaceable_table(out, table)
    content = figure_bytes(pages, kind, (_BLANK_SEAL + (_table_seal(table) if table else b"")).decode())
    files = {out.with_suffix(".csv"): table} if table else {}
    for path, written in (files | {out: content if kind == "png" else _sealed(content)}).items():
        with atomic_write(path) as partial:
            partial.write_bytes(written)


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()


def _sealed(content: bytes) -> bytes:
    blank = _SEAL.sub(_BLANK_SEAL, content)
    return blank.replace(_BLANK_SEAL, b"biopitch " + _checksum(blank))


def _table_seal(table: bytes) -> bytes:
    return b" from table " + _checksum(table)


def _require_replaceable_table(out: Path, table: bytes) -> None:
    """One that is there must be this very table, or that of a figure beside it."""
    path = out.with_suffix(".csv")
    if not path.exists() or (there := path.read_bytes() if path.is_file() else b"") == table:
        return
    figures = {out, *(out.with_suffix(f".{kind}") for kind in FORMATS)}
    if not any(figure.is_file() and _table_seal(there) in figure.read_bytes() for figure in figures):
        raise InputError(
            f"{path} is where the figure's numbers go, and it holds something else or was edited. Move it, or choose "
            "another --out."
        )
