"""Corrections of version 1, which knew nothing of splits and merges."""

from biopitch.lab.corrections.migration import from_version_1
from biopitch.lab.corrections.records import MERGED, Correction


def old_correction(call, begin_s, end_s, tracked_s, **fields):
    box, tracked = ({"begin_s": begin, "end_s": end} for begin, end in [(begin_s, end_s), tracked_s])
    return Correction.model_validate(
        {
            "call": call,
            "recording": {"file": "a.wav", "fingerprint": "0", "time_expansion": 1},
            "review": "corrected",
            "is_edited": True,
            "box": box,
            "contour": {"time_s": "", "f0_hz": "", "confidence": ""},
            "f0_median_hz": None,
            "began_from": "biopitch 0.2.0",
            "original": {"box": tracked, "selection": "1", "f0_median_hz": None, "reliability": 1, "was_found": True},
        }
        | fields
    )


def test_splits_and_merges_are_read_from_the_boxes():
    first, later, holder, merged = from_version_1(
        [
            old_correction("first", 0, 1, (0, 2)),
            old_correction("later", 1, 2, (0, 2)),
            old_correction("holder", 3, 6, (3, 4)),
            old_correction("merged", 5, 6, (5, 6), review="rejected", reason=MERGED, is_edited=False),
        ]
    )
    assert [each.split_from for each in (first, later, holder, merged)] == [None, "first", None, None]
    assert (merged.merged_into.call, merged.merged_into.review, merged.version) == ("holder", None, 2)
