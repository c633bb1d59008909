"""What is peculiar to DeepSqueak: the names of its files, and its CSV export, which has no headings."""

import ntpath
import re
from pathlib import Path

from biopitch.io.tables import Table, split_rows

# It names a detection file, and each export of it, after the recording and the date and time of the analysis.
DATE_ENDING = re.compile(r" (\d{4}|[a-z]{3})-\d\d-\d{2,4} +\d?\d_\d\d( [ap]m)?$", re.IGNORECASE)
_HEADINGS = ["begin_s", "end_s", "low_hz", "high_hz", "label"]
_BOX_AND_LABEL = re.compile(r"(\d+(\.\d+)?(e[-+]\d+)?,){4}[^,]*")
_LOWEST_HZ = 500  # a smaller number could as well be kilohertz, or a time after a column of row numbers


def recording_of(file: str) -> str:
    """Detection files lie in a folder of their own, which says nothing of the recording's."""
    return DATE_ENDING.sub("", ntpath.basename(file).removesuffix(".mat")) if file.endswith(".mat") else file


def headless_table(path: Path, text: str) -> Table | None:
    """The export with its headings; None unless the rows can only be begin, end, low, high and a label."""
    if not _BOX_AND_LABEL.fullmatch(text.strip().partition("\n")[0]):
        return None
    rows = split_rows(text, ",")
    if not all(_BOX_AND_LABEL.fullmatch(",".join(row.cells)) for row in rows):
        return None
    boxes = [[float(cell) for cell in row.cells[:4]] for row in rows]
    if not all(begin_s < end_s and low_hz < high_hz for begin_s, end_s, low_hz, high_hz in boxes):
        return None

    are_seconds = any(begin_s % 1 or end_s % 1 for begin_s, end_s, _, _ in boxes)  # whole numbers could be samples
    are_hertz = all(low_hz >= _LOWEST_HZ for _, _, low_hz, _ in boxes)
    are_labels = any(re.search(r"[a-z]", row.cells[-1], re.IGNORECASE) for row in rows)
    if not (DATE_ENDING.search(path.stem) or (are_seconds and are_hertz and are_labels)):
        return None
    return Table(path, list(_HEADINGS), [row.cells for row in rows], [row.line for row in rows])
