"""Cut the work on a long recording into parts, each for one core, and join their results.

The parts depend on the recording alone, so the table is the same on any number of cores.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.span import ALL_TIME, Span, joined
from biopitch.dsp.blocks import split_blocks
from biopitch.io.calls import Call
from biopitch.results.archive import Archive, ArchiveWriter, Findings
from biopitch.results.run_record import TrackSettings

_LONGEST_PART_S = 300  # each part also reads a margin on both sides, which costs a few percent at this length
_MOST_BOXES = 250  # of a table, in one part: some seconds of work


class Part(NamedTuple):
    audio_s: float  # how much of the recording it stands for
    span: Span = ALL_TIME[0]  # where calls are to be found
    rows: slice = slice(None)  # which boxes of a table are to be measured


def parts_of(duration_s: float, settings: TrackSettings, boxes: Sequence[Call]) -> list[Part]:
    """At least one. ``boxes`` are those of ``--selections``, or the spans of ``--inside``."""
    if settings.boxes == "clips":
        return [Part(duration_s)]
    if settings.boxes == "table":
        blocks = list(split_blocks(0, len(boxes), _MOST_BOXES))
        return [Part(duration_s / len(blocks), rows=slice(block.start, block.stop)) for block in blocks]

    if settings.inside and (late := [call for call in boxes if call.begin_s >= duration_s]):
        raise InputError(
            f"{len(late)} span(s) of --inside begin after the recording's end at {duration_s:.6g} s, such as at "
            f"{late[0].begin_s:.6g} s. Is the table about this recording, and in seconds from its start?"
        )
    n_parts = math.ceil(duration_s / _LONGEST_PART_S)
    edges_s = [*(duration_s * number / n_parts for number in range(n_parts)), duration_s]
    parts = []
    for span in map(Span._make, pairwise(edges_s)):
        searched = joined(Span(box.begin_s, box.end_s) for box in boxes_to_search(span, settings, boxes))
        if searched:
            parts.append(Part(sum(each.duration_s for each in searched), span))
    return parts or [Part(0.0)]


def boxes_to_search(span: Span, settings: TrackSettings, inside: Sequence[Call]) -> list[Box]:
    """The whole of a part, or what it holds of the spans of ``--inside``."""
    if not settings.inside:
        return [Box(*span)]
    boxes = (call.box for call in inside if call.begin_s < span.end_s and span.begin_s < call.end_s)
    return [replace(box, begin_s=max(box.begin_s, span.begin_s), end_s=min(box.end_s, span.end_s)) for box in boxes]


def join_parts(parts: Sequence[Archive], settings: TrackSettings, whole: ArchiveWriter) -> Findings:
    """Add the parts' rows to the recording's archive. The first part has the findings that need the whole file."""
    rows = [part.rows() for part in parts]
    if settings.boxes == "found":
        # A part without calls has one row without a box, which stands only if no part has any.
        boxed = [(row for row in of_part if row.cells["selection"]) for of_part in rows]
        in_order = heapq.merge(*boxed, key=lambda row: (row.cells["begin_s"], row.cells["low_hz"]))
        number = 0
        for number, (cells, contour) in enumerate(in_order, start=1):
            whole.add_row(cells | {"selection": str(number)}, contour)
        if not number:
            whole.add_row(*next(parts[0].rows()))
    else:
        for row in chain(*rows):
            whole.add_row(*row)

    warnings = dict.fromkeys(warning for part in parts for warning in part.findings.warning.split("; ") if warning)
    slowdown_chosen = any(part.findings.slowdown_chosen for part in parts)
    return replace(parts[0].findings, warning="; ".join(warnings), slowdown_chosen=slowdown_chosen)
