"""Read corrections of version 1, which did not record splits and merges. Their boxes show what was done."""

from collections.abc import Sequence

from biopitch.lab.corrections.records import CORRECTION_VERSION, MERGED, Correction, MergedInto, TrackedCall


def from_version_1(corrections: Sequence[Correction]) -> list[Correction]:
    """One recording's corrections, in their order. Those that lack nothing are returned as they are."""
    first_part: dict[TrackedCall, str] = {}
    upgraded = []
    for correction in corrections:
        links: dict[str, object] = {}
        if correction.original and not correction.split_from and correction.is_edited:
            # The parts of a split call share its original, and the first in the file kept its row.
            first = first_part.setdefault(correction.original, correction.call)
            links |= {"split_from": first} if first != correction.call else {}
        if correction.version == 1 and correction.reason == MERGED:
            links["merged_into"] = _merged_into(correction, corrections)
        if correction.version == 1 and links:
            correction = correction.model_copy(update={"version": CORRECTION_VERSION, **links})
        upgraded.append(correction)
    return upgraded


def _duration_s(correction: Correction) -> float:
    return correction.box.end_s - correction.box.begin_s


def _merged_into(merged: Correction, corrections: Sequence[Correction]) -> MergedInto | None:
    """The shortest edited call that began no later than this one, and holds its middle."""
    middle_s = (merged.box.begin_s + merged.box.end_s) / 2
    holders = [
        other
        for other in corrections
        if other.is_edited
        and other is not merged
        and (other.reason != MERGED or _duration_s(other) > _duration_s(merged))
        and other.box.channel == merged.box.channel
        and other.box.begin_s <= merged.box.begin_s < middle_s < other.box.end_s
    ]
    if not holders:
        return None
    holder = min(holders, key=_duration_s)
    return MergedInto(call=holder.call, review="corrected" if merged.is_edited else None)
