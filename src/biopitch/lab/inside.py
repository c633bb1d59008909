"""``--inside``: a detector's spans, such as BirdNET's, and which of them each call takes its columns from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from biopitch.analysis.region import Region
from biopitch.analysis.row import MeasuredCall
from biopitch.io.annotations.columns import BIRDNET
from biopitch.io.calls import Call
from biopitch.io.tables import heading_for, key_of

# Keys of headings, the best first.
SPECIES_KEYS = ("commonname", "scientificname", "species", "speciescode", "manualid", "autoid")
LABEL_KEYS = (*SPECIES_KEYS, "label", "annotation", "class")  # of a span; around one call, a label may be its type
_CONFIDENCE_KEYS = ("confidence", "score", "probability", "detprob")


def as_spans(rows: Sequence[Call]) -> list[Call]:
    """A recording's rows, the most confident first. Each that can be searched is named by its species."""
    return [row if row.problem else _as_span(row) for row in sorted(rows, key=_confidence, reverse=True)]


def _as_span(row: Call) -> Call:
    is_birdnets = set(BIRDNET.keys) <= set(map(key_of, row.columns))
    channel = None if is_birdnets else row.box.channel  # BirdNET hears all channels mixed, and always writes 1
    species = row.columns.get(heading_for(LABEL_KEYS, row.columns), "")
    return replace(row, box=replace(row.box, channel=channel, name=species))


def _confidence(row: Call) -> float:
    with suppress(KeyError, ValueError):
        return float(row.columns[heading_for(_CONFIDENCE_KEYS, row.columns)].replace(",", "."))
    return 0.0


def with_span(call: MeasuredCall, spans: Region) -> tuple[MeasuredCall, int | None]:
    """The position of the first span that a call lies in. If another there names another species, it is in doubt."""
    holding = spans.holding(call.box)
    if not holding:  # the row of a recording without calls
        return call, None
    others = sorted({spans.boxes[position].name for position in holding} - {spans.boxes[holding[0]].name, ""})
    doubt = f"also in a span of {' and of '.join(others)}" if others else ""
    return replace(call, reason="; ".join(filter(None, [call.reason, doubt]))), holding[0]
