"""Undo a call's splits and merges, however long ago they were made, and leave every other call as it was."""

from dataclasses import dataclass, field

from biopitch.analysis.measures.contour import median_f0_hz
from biopitch.core.errors import InputError
from biopitch.lab.corrections.placing import Call, Placed
from biopitch.lab.corrections.records import Correction, TypeEdit, new_id, or_none


@dataclass(frozen=True)
class Change:
    corrections: list[Correction] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    types: TypeEdit | None = None


def holder_of(correction: Correction | None, among: Placed) -> Call | None:
    """The call that a merged one is now part of."""
    holder = None
    while correction and correction.merged_into:
        holder = correction = among.corrections.get(correction.merged_into.call)
    return next((call for call in among.calls if holder and call.correction is holder), None)


def is_linked(correction: Correction, among: Placed) -> bool:
    """Whether it is a part of a split call, or has had another merged into it."""
    return correction.split_from is not None or any(
        correction.call in (other.split_from, other.merged_into and other.merged_into.call)
        for other in among.corrections.values()
    )


def _holding_parts_of(first_part: str, among: Placed) -> set[str]:
    """A call, and all that hold a part of it or of one another, each by its first part."""
    reached, waiting = {first_part}, [first_part]
    while waiting:
        whole = waiting.pop()
        for part in among.corrections.values():
            holder = part.merged_into and among.corrections.get(part.merged_into.call)
            if holder and part.first_part == whole and holder.first_part not in reached:
                reached.add(holder.first_part)
                waiting.append(holder.first_part)
    return reached


def back_to_trackers(call: Call, among: Placed) -> Change:
    """Make a call whole again, as tracked or as first added. Calls merged into it get back what they had."""
    if call.correction is None:
        raise InputError("This call is as the tracker left it.")
    whole = call.correction.first_part
    restored = _holding_parts_of(whole, among)
    # Making it whole would count twice a part that lies in another call.
    # Only calls that hold parts of each other are restored together, since neither could go first.
    for other in among.calls:
        its_whole = other.correction and other.correction.first_part
        if its_whole in restored and its_whole and whole not in _holding_parts_of(its_whole, among):
            holder = holder_of(other.correction, among) or other
            raise InputError(f"A part of this call is now in selection {holder.box.name}. Press T there first.")

    parts = {each.call: each for each in among.corrections.values() if each.first_part in restored}
    rows = {each.correction.call: each.row for each in among.calls if each.correction}
    outcomes = {name: _as_added(part) if rows.get(name) is None else None for name, part in parts.items()}
    for merged in among.corrections.values():
        if merged.merged_into and merged.merged_into.call in parts and merged.call not in parts:
            outcomes[merged.call] = _as_before_merge(merged)
    if call.correction.as_added is None and list(outcomes) == [whole] and outcomes[whole]:
        raise InputError("This call is as you added it. In the whole recording (W), Delete removes it.")
    return Change([each for each in outcomes.values() if each], [name for name, each in outcomes.items() if not each])


def _as_added(part: Correction) -> Correction | None:
    """None for a call that the tracker gave, and for a later part."""
    if part.original or part.split_from:
        return None
    first = part.as_added or part
    shape = {"box": first.box, "contour": first.contour, "f0_median_hz": or_none(median_f0_hz(first.contour.load()))}
    verdict = {"review": "corrected", "reason": "", "is_edited": True, "merged_into": None, "as_added": None}
    return part.model_copy(update={"revision": new_id(), **shape, **verdict})


def _as_before_merge(merged: Correction) -> Correction | None:
    before = merged.merged_into
    if before is None or before.review is None:
        return None
    verdict = {"review": before.review, "reason": "", "merged_into": None}
    return merged.model_copy(update={"revision": new_id(), **verdict})
