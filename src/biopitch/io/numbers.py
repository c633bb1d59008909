"""Numbers as people type them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Iterable

from biopitch.core.errors import InputError

MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "null", "none", "-", "--undefined--"})
MARKS = {"point": ".", "comma": ","}
_NUMERAL = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACING = re.compile(r"^'|(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")  # hours, minutes and seconds


def _bare(cell: str) -> str:
    """Without a spreadsheet's apostrophe, spaces between thousands, or a typographic minus."""
    return _SPACING.sub("", cell).replace("\u2212", "-")


def _other(mark: str) -> str:
    return "." if mark == "," else ","


def is_number(cell: str) -> bool:
    """Whether a cell is a number or a time such as 1:02.5, under either decimal mark."""
    return bool(_NUMERAL.fullmatch(_bare(cell)) or _CLOCK.fullmatch(cell))


def proven_mark(cell: str) -> str | None:
    """The decimal mark that a cell proves, if any: ``1,234`` proves nothing."""
    bare = _bare(cell)
    marks = re.findall(r"[.,]", bare)
    if not marks or not is_number(cell):
        return None
    if _GROUPED[marks[-1]].fullmatch(bare):
        return _other(marks[-1]) if len(marks) > 1 else None
    return marks[-1] if marks.count(marks[-1]) == 1 else None


def settle_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """The one decimal mark of these cells, each given with its line. Raises if they prove both, or leave it open."""
    proofs: dict[str, str] = {}
    open_case = ""
    for line, cell in cells:
        if "," not in cell and ("." in proofs or "." not in cell):
            continue
        if mark := proven_mark(cell):
            proofs.setdefault(mark, f"{cell!r} on line {line}")
        # Semicolons are what spreadsheets use where the comma is the decimal mark, so 1.250 may be 1250 there.
        elif not open_case and is_number(cell) and ("," in cell or delimiter == ";"):
            open_case = f"{cell!r} on line {line}"
    remedy = "state which with --decimal point or --decimal comma"
    if len(proofs) == 2:
        raise InputError(f"{proofs['.']} has a decimal point, but {proofs[',']} a decimal comma; mend it, or {remedy}")
    if open_case and not proofs:
        raise InputError(f"{open_case} could hold a decimal mark or a thousands separator; {remedy}")
    return next(iter(proofs), ".")


def to_number(cell: str, mark: str) -> float:
    """A cell's value under the table's decimal mark, or NaN if it is empty."""
    if cell.casefold() in MISSING:
        return math.nan
    bare = _bare(cell)
    whole, _, fraction = bare.partition(mark)
    if _GROUPED[_other(mark)].fullmatch(whole):
        whole = whole.replace(_other(mark), "")
    if not _NUMERAL.fullmatch(bare) or re.search(r"[.,]", whole + fraction):
        has_other_mark = proven_mark(cell) == _other(mark)
        raise InputError(f"{cell!r} is not a number" + (f" with the decimal mark {mark!r}" if has_other_mark else ""))
    return float(f"{whole}.{fraction}" if fraction else whole)


def to_seconds(cell: str, mark: str) -> float:
    """As ``to_number``, but also ``0:01:02.5`` and ``1:02.5``."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + to_number(seconds, mark)
    return to_number(cell, mark)
