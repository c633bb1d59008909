"""Corrections of version 1, which knew nothing of splits and merges."""

import json
import shutil

import pytest
from review_helpers import calls_of, copy_batch, edit, published

from biopitch.lab.corrections.migration import from_version_1
from biopitch.lab.corrections.records import MERGED, Correction
from biopitch.lab.review.session import Session

SINCE_VERSION_2 = ("version", "selection", "split_from", "merged_into", "as_added", "replaces", "pieces")
VERDICTS = ["file", "selection", "review", "begin_s", "end_s"]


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


def write_as_version_1(field, copy):
    """Give a copy of a batch its corrections, as release 0.2 would have left them."""
    path = copy / "out/corrections.jsonl"
    corrections = [
        each.model_dump(mode="json", exclude=set(SINCE_VERSION_2))
        for each in Session(field / "out", None).log.corrections.values()
    ]
    old_edit = {"id": "0" * 12, "time": "2026-01-02T03:04:05+00:00", "action": "edits", "corrections": corrections}
    path.write_text(f'{{"format":"biopitch corrections","version":1}}\n{json.dumps(old_edit)}\n')


def test_old_splits_and_merges_keep_their_numbers_and_can_be_undone(field, tmp_path_factory):
    tracked = calls_of(field)
    edit(field, "split", 0, span=[0.45, 0.45])
    edit(field, "merge", 2, other=3)
    edit(field, "merge", 1, other=2)
    old = copy_batch(tmp_path_factory)
    write_as_version_1(field, old)
    assert published(old)["selection"].tolist() == [1, 2, 3, 4, 5, 1, 2]

    edit(old, "edge", 1, edge="end_s", to=1.4)  # the boxes no longer show the merge
    edit(old, "revert", 1)
    assert published(old)["review"].tolist()[:5] == ["corrected", "", "corrected", "rejected", "corrected"]
    edit(old, "revert", 2)
    edit(old, "revert", 0)
    assert published(old).equals(tracked)


def test_release_0_2_opens_whole(data, tmp_path):
    field = shutil.copytree(data / "release-0.2", tmp_path / "old")
    for path in [field, *field.rglob("*")]:
        path.chmod(0o755)
    before = calls_of(field)
    session = Session(field / "out", None)
    assert (session.estimate().n_reviewed, len(session.estimate().sample.calls)) == (4, 5)
    names = {(call.file, call.box.name): name for name, call in session.calls.items()}

    edit(field, "accept", names["synthetic_north.wav", "5"])
    before.loc[4, "review"] = "accepted"
    after = published(field)
    assert after[VERDICTS].equals(before[VERDICTS])
    assert after["f0_median_hz"].tolist() == pytest.approx(before["f0_median_hz"].tolist(), rel=1e-3, nan_ok=True)
    assert "(1 corrected, 1 split or merged, 1 rejected)" in (field / "out/methods.txt").read_text()

    edit(field, "revert", names["synthetic_river.wav", "5"])
    edit(field, "revert", names["synthetic_river.wav", "3"])
    river = published(field).query("file == 'synthetic_river.wav'")
    assert river[["selection", "review"]].to_numpy().tolist() == [[1, ""], [6, "corrected"], [2, ""], [3, ""], [4, ""]]
