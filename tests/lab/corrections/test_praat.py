"""``--contours``, with PitchTiers that Praat itself edits and saves."""

import shutil

import numpy as np
import parselmouth
import pytest
from helpers import cents
from parselmouth.praat import call as praat
from review_helpers import calls_of, edit, f0_between, frames_of, track

from biopitch.core.errors import InputError


@pytest.fixture
def tiers(field):
    return shutil.copytree(field / "out/pitchtiers", field / "corrected")


def in_praat(path, *commands):
    tier = parselmouth.read(str(path))
    for command in commands:
        praat(tier, *command)
    tier.save(str(path))


def new_tier(path, begin_s, end_s, points):
    path.parent.mkdir(exist_ok=True)
    tier = praat("Create PitchTier", "drawn", begin_s, end_s)
    for point in points:
        praat(tier, "Add point", *point)
    tier.save(str(path))


def test_only_the_edited_tiers_count_and_they_last_without_the_option(field, tiers):
    before = calls_of(field)
    voiced_s = frames_of(field, "a.wav", 1).dropna(subset="f0_hz")["time_s"].tolist()
    in_praat(tiers / "a.sel-1.PitchTier", ("Multiply frequencies", 0, 4, 2))
    in_praat(tiers / "a.sel-2.PitchTier", ("Remove points between", 1.1, 1.2))
    in_praat(tiers / "a.sel-3.PitchTier")
    by_hand = [("Add point", time_s, 1000) for time_s in (1.1, 1.15, 1.2)]
    in_praat(tiers / "b.sel-2.PitchTier", ("Remove points between", 1.05, 1.25), *by_hand)
    assert "3 call(s) changed by 6 PitchTier(s)" in " ".join(track(field, contours=[tiers]).notices)
    track(field)

    calls = calls_of(field)
    assert calls["review"].tolist() == ["corrected", "corrected", "", "", "", "corrected"]
    assert calls.loc[0, "f0_median_hz"] == pytest.approx(2 * before.loc[0, "f0_median_hz"], rel=1e-5)
    assert frames_of(field, "a.wav", 1).dropna(subset="f0_hz")["time_s"].tolist() == voiced_s
    assert calls.loc[1, "n_gaps"] == 1 and calls.loc[1, "longest_gap_s"] == pytest.approx(0.1, abs=0.015)
    assert calls.loc[5, "n_gaps"] == 0
    assert (f0_between(frames_of(field, "b.wav", 2), 1.1, 1.2) == 1000).all()


def test_giving_tiers_again_does_not_undo_later_edits_in_the_browser(field, tiers):
    in_praat(tiers / "a.sel-1.PitchTier", ("Multiply frequencies", 0, 4, 2))
    edit(field, "octave", 1, octaves=1)
    track(field, contours=[tiers])
    edit(field, "octave", 0, octaves=1)
    track(field, contours=[tiers])
    assert cents(calls_of(field).loc[:1, "f0_median_hz"], [4000, 3000]).max() < 20

    in_praat(tiers / "a.sel-1.PitchTier", ("Multiply frequencies", 0, 4, 0.25))
    track(field, contours=[tiers])
    assert cents(calls_of(field).loc[0, "f0_median_hz"], 500) < 20


def test_times_decide_which_call_a_tier_is_for_not_its_number(field):
    new_tier(field / "new/a.sel-3.PitchTier", 0.27, 0.63, [(0.3, 1000), (0.6, 2000)])
    track(field, contours=[field / "new"])
    calls = calls_of(field)
    assert calls["review"].tolist()[:3] == ["corrected", "", ""]
    assert cents(calls.loc[0, "f0_median_hz"], 1500) < 20  # Praat joins points by straight lines in hertz


def test_a_tier_over_a_whole_recording_is_shared_among_its_calls(field):
    times_s = [*np.arange(0.3, 0.6, 0.01), *np.arange(1.0, 1.3, 0.01)]
    new_tier(field / "new/b.PitchTier", 0, 2, [(time_s, 400 if time_s < 1 else 450) for time_s in times_s])
    new_tier(field / "new/a.PitchTier", 0, 4, [(3.2, 2000), (3.5, 2000)])
    track(field, contours=[field / "new"])
    changed = calls_of(field).query("review == 'corrected'")
    assert changed[["file", "selection", "f0_median_hz", "reviewed_from"]].to_numpy().tolist()[0] == [
        "a.wav",
        1001,
        2000,
        "drawn",
    ]
    assert changed["f0_median_hz"].tolist()[1:] == [400, 450]


def test_tiers_that_cannot_be_placed_are_reported(field):
    new_tier(field / "new/a.sel-9.PitchTier", 3.7, 3.9, [(3.7, 1000), (3.9, 1000)])
    new_tier(field / "new/b.sel-1.PitchTier", 0.27, 0.63, [(0.3, 9000), (0.6, 9000)])
    notices = " ".join(track(field, contours=[field / "new"]).notices)
    assert "no call lies at its times" in notices and "highest frequency of b.wav" in notices
    assert (calls_of(field)["review"] == "").all()


def test_two_tiers_for_one_call_are_refused(field):
    for name, f0_hz in (("a.sel-1", 500), ("a.sel-7", 2000)):
        new_tier(field / f"new/{name}.PitchTier", 0.27, 0.63, [(0.3, f0_hz), (0.6, f0_hz)])
    with pytest.raises(InputError, match=r"both change a\.wav, selection 1"):
        track(field, contours=[field / "new"])
    assert not (field / "out/corrections.jsonl").exists()
