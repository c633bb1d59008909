"""Patches, labels and types, on synthetic notes of known kinds."""

import numpy as np
import pandas as pd
import pytest
from finding_helpers import RATE, note, scene
from sklearn.metrics import adjusted_rand_score

from biopitch.analysis.learning import labeller
from biopitch.analysis.learning.appearance import appearance, traits
from biopitch.analysis.learning.call_types import find_types
from biopitch.analysis.learning.fit_labeller import learn_labeller
from biopitch.analysis.learning.folds import assign_folds
from biopitch.analysis.learning.labeller import LABELLER_NEEDS
from biopitch.analysis.learning.patch import PATCH, patch_of
from biopitch.analysis.learning.validation import validate_labeller
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound
from biopitch.dsp.resample import resample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KINDS = {"up": (3000, 0.1, 0.6), "down": (3000, 0.1, -0.6), "flat": (2000, 0.16, 0.0), "odd": (7000, 0.03, 0.2)}


def calls_of(kinds, file="a.wav", period_s=0.6, seed=0):
    """A row with a patch for each note, whose pitch and length vary a little."""
    rng = np.random.default_rng(seed)
    notes, rows = [], []
    for number, kind in enumerate(kinds):
        hz, seconds, glide_oct = KINDS.get(kind, kind)
        begin_s, hz, seconds = 0.5 + period_s * number, hz * rng.uniform(0.97, 1.03), seconds * rng.uniform(0.9, 1.1)
        notes.append((begin_s, note(hz, seconds, glide_oct=glide_oct)))
        rows.append({"begin_s": begin_s, "end_s": begin_s + seconds, "f0_median_hz": hz, "kind": kind})
    sound = Sound.from_samples(scene(1 + period_s * len(kinds), notes), RATE)
    calls = pd.DataFrame(rows).assign(file=file, status="ok", channel=1.0)
    calls[PATCH] = [patch_of(sound, Box(row.begin_s, row.end_s), row.f0_median_hz) for row in calls.itertuples()]
    return calls.reindex(columns=[*LABELLER_NEEDS, "kind"])


def test_a_patch_shows_the_call_at_any_gain_and_sample_rate():
    samples, box = scene(2, [(1, note(3000, 0.125, glide_oct=0.6))]), Box(1, 1.125)
    sounds = [(samples, RATE), (samples / 1000, RATE), (resample(samples, RATE, 192_000), 192_000)]
    patches = [patch_of(Sound.from_samples(*sound), box, 3000) for sound in sounds]
    vectors = appearance(patches, Band(1000, 9000), context_weight=1)
    assert np.linalg.norm(vectors - vectors[0], axis=1).max() < 0.1
    found = traits(patches[:1], Band(1000, 9000))
    assert 2 ** found.centre[0] == pytest.approx(3000, rel=0.03)
    assert (found.length[0], found.sweep[0]) == pytest.approx((-3, 0.3), abs=0.06)


def test_three_examples_of_each_label_suffice_and_an_unlike_call_gets_none():
    known = calls_of(["up", "down", "flat"] * 3)
    new = calls_of(["flat", "odd", "down", "down", "up", "flat"], seed=1)
    labelled = learn_labeller(known, known["kind"]).label(new)
    assert labelled["label"].tolist() == ["flat", "", "down", "down", "up", "flat"]
    assert labelled["probability"].isna().tolist() == (new["kind"] == "odd").tolist()
    assert validate_labeller(known, known["kind"]) is None


def two_singers(seeds):
    """Both sing the same two notes. One alternates them, and the other repeats each."""
    songs = {"alternates": ["up", "down"] * 12, "repeats": (["up"] * 6 + ["down"] * 6) * 2}
    parts = [
        calls_of(song, f"{name}{seed}", seed=seed).assign(who=name) for seed in seeds for name, song in songs.items()
    ]
    return pd.concat(parts, ignore_index=True)


def test_a_caller_is_known_by_its_sequence(monkeypatch):
    known, new = two_singers([0, 1, 2]), two_singers([3])
    score = validate_labeller(known, known["who"])
    assert score.are_recordings and score.balanced_accuracy > 0.95
    learned = learn_labeller(known, known["who"])
    whole = learned.label(new)
    assert whole["label"].tolist() == new["who"].tolist()
    monkeypatch.setattr(labeller, "_CALLS_AT_ONCE", 7)
    pd.testing.assert_frame_equal(learned.label(new), whole)


def test_labels_that_only_the_recordings_bear_out_score_as_chance():
    parts = [calls_of([(1500 * 1.2**number, 0.1, 0.2)] * 6, f"{number}.wav") for number in range(8)]
    calls = pd.concat([part.assign(who="ab"[number % 2]) for number, part in enumerate(parts)], ignore_index=True)
    assert validate_labeller(calls, calls["who"]).balanced_accuracy < 0.6


def test_no_recording_lies_in_two_folds():
    files = pd.Series(np.repeat(list("abcdef"), 4))
    folds = assign_folds(files, files.isin(list("abc")).astype(str), 3)
    assert folds.are_recordings and (pd.Series(folds.of_call).groupby(files).nunique() == 1).all()
    assert not assign_folds(files, files, 3).are_recordings


def test_types_are_found_commonest_first_and_an_odd_call_has_none():
    kinds = np.random.default_rng(0).permutation(["up"] * 25 + ["down"] * 15 + ["flat"] * 8 + ["odd"]).tolist()
    calls = calls_of(kinds)
    types = find_types(calls).label(calls)["label"]
    assert adjusted_rand_score(kinds, types) == 1
    assert dict(zip(kinds, types, strict=True)) == {"up": "A", "down": "B", "flat": "C", "odd": ""}


@pytest.mark.parametrize("lengths_s", [[0.1] * 60, np.geomspace(0.06, 0.25, 60)], ids=["one type", "a gradation"])
def test_calls_without_distinct_types_are_not_given_any(lengths_s):
    assert find_types(calls_of([(3000, seconds, 0.6) for seconds in lengths_s], period_s=1)) is None
