"""Learning which calls are wanted and how they are cut, on synthetic scenes with known answers."""

import numpy as np
import pytest
from finding_helpers import RATE, assert_spans, boxes, like_those, marks_of, note, scene, times
from helpers import noise
from sklearn.linear_model import LogisticRegression

from biopitch.analysis.learning.fit_detector import learn_detector, with_the_rest_unwanted
from biopitch.analysis.learning.logistic import fit_logistic
from biopitch.analysis.learning.validation import validate_detector
from biopitch.core.span import ALL_TIME
from biopitch.dsp.resample import resample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
WANTED = note(3000, 0.1, glide_oct=0.6)


@pytest.fixture(scope="module")
def like():
    samples = scene(6, [(begin, WANTED) for begin in range(1, 6)])
    return like_those(samples, [(begin, begin + 0.1) for begin in range(1, 6)])


@pytest.mark.parametrize(
    "other",
    [note(6000, 0.1, glide_oct=0.6), note(3000, 0.6, glide_oct=0.6), WANTED / 15, WANTED[::-1]],
    ids=["band", "length", "level", "sound"],
)
def test_like_leaves_out_calls_that_differ(like, other):
    samples = scene(4, [(0.5, WANTED), (1.5, other), (3, WANTED / 2)])
    assert_spans(boxes(samples, like=like), (0.5, 3), 0.1, within=0.015)


def test_like_joins_slow_pulses_if_the_examples_do():
    begins = np.arange(1, 8.0)
    samples = scene(9, [(begin + 0.04 * pulse, note(3000, 0.015)) for begin in begins for pulse in range(8)])
    assert len(boxes(samples)) == 8 * len(begins)
    like = like_those(samples, [(begin, begin + 0.3) for begin in begins[:4]])
    assert_spans(boxes(samples, like=like), begins, 0.295, within=0.01)


def hooked_song(hook_s, gap_s):
    """Ten notes of 0.08 s, of which every other one from the fifth has a hook; and the limits of each."""
    notes, spans = [], []
    for number, begin in enumerate(0.5 + 0.4 * np.arange(10)):
        has_hook = number in (4, 6, 8)
        notes.append((begin, note(5000, 0.08, glide_oct=-0.5)))
        if has_hook:
            notes.append((begin + 0.08 + gap_s, note(4600, hook_s)))
        spans.append((begin, begin + 0.08 + has_hook * (gap_s + hook_s)))
    return scene(6, notes), spans


def test_like_joins_a_gap_that_only_one_example_holds():
    samples, spans = hooked_song(hook_s=0.07, gap_s=0.04)
    assert len(boxes(samples)) == 13
    like = like_those(samples, spans[:5])
    np.testing.assert_allclose(times(boxes(samples, like=like)), spans, atol=0.01)

    trill_begins = 0.5 + 0.16 * np.arange(8)  # as close as a hook, but two together outlast every example
    trill = scene(3, [(begin, note(5000, 0.12, glide_oct=-0.5)) for begin in trill_begins])
    assert_spans(boxes(trill, like=like), trill_begins, 0.12, within=0.01)


@pytest.mark.parametrize(
    ("margins_s", "expected_s"),
    [([0.015] * 5, 0.015), ([0.05, 0, 0, 0, 0], 0), ([0.06] * 5, 0.025)],
    ids=["all agree", "one careless box", "at most a quarter of the call"],
)
def test_like_ends_rows_where_most_examples_end(margins_s, expected_s):
    begins = range(1, 6)
    samples = scene(6, [(begin, WANTED) for begin in begins])
    spans = [(begin, begin + 0.1 + margin) for begin, margin in zip(begins, margins_s, strict=True)]
    assert_spans(boxes(samples, like=like_those(samples, spans)), begins, 0.1 + expected_s, within=0.005)


def test_examples_win_over_what_the_finder_takes_for_weather():
    begins = 0.5 + 0.61 * np.arange(9)
    knocks = [noise(0.03, RATE, 0.3, seed) * np.logspace(0, -3, round(0.03 * RATE)) for seed in range(9)]
    samples = scene(6, zip(begins, knocks, strict=True))
    assert len(boxes(samples)) < 3
    like = like_those(samples, [(begin, begin + 0.016) for begin in begins[:5]])
    assert_spans(boxes(samples, like=like), begins, 0.016, within=0.008)


def two_species(seed, n_calls=16):
    """Notes of one band and length, which only rise or fall by different amounts; and the spans of each kind."""
    rng = np.random.default_rng(seed)
    is_ours = rng.permutation(n_calls) % 2 == 0
    begins = 0.3 + 0.35 * np.arange(n_calls)
    notes = [note(rng.uniform(2700, 3500), 0.1, glide_oct=rng.uniform(0.3, 0.6) if ours else -0.1) for ours in is_ours]
    spans = np.column_stack([begins, begins + 0.1])
    return scene(begins[-1] + 0.5, zip(begins, notes, strict=True)), spans[is_ours], spans[~is_ours]


def test_rejections_tell_apart_what_examples_alone_do_not():
    known, ours, theirs = two_species(0)
    new, wanted, _ = two_species(1)
    assert len(boxes(new, like=like_those(known, ours))) > 12
    detector = learn_detector([marks_of(known, ours, theirs)])
    np.testing.assert_allclose(times(boxes(new, like=detector)), wanted, atol=0.01)
    elsewhere = boxes(resample(new / 300, RATE, 96_000), 96_000, like=detector)
    np.testing.assert_allclose(times(elsewhere), wanted, atol=0.01)


def test_in_a_fully_marked_recording_the_rest_is_unwanted():
    known, ours, theirs = two_species(0)
    marks = with_the_rest_unwanted(marks_of(known, ours), ALL_TIME)
    np.testing.assert_allclose(times(marks.unwanted), theirs, atol=0.01)


def test_the_stated_error_is_of_labels_that_the_model_was_not_shown():
    recordings = [two_species(seed) for seed in range(3)]
    honest = validate_detector([marks_of(*each, name=str(number)) for number, each in enumerate(recordings)])
    assert honest.are_recordings and (honest.n_wanted, honest.n_right, honest.n_wrong) == (24, 24, 0)

    # With verdicts that nothing in the sound bears out, a model that had seen them could still be right.
    shuffled = []
    for number, (samples, ours, theirs) in enumerate(recordings):
        wanted, unwanted = (np.sort([*ours[half::2], *theirs[half::2]], axis=0) for half in (0, 1))
        shuffled.append(marks_of(samples, wanted, unwanted, name=str(number)))
    guess = validate_detector(shuffled)
    assert guess.n_right / (guess.n_right + guess.n_wrong) < 0.7
    assert validate_detector(shuffled[:2]) is None


def test_without_a_prior_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(200, 4)), rng.uniform(0.5, 2, 200)
    targets = (design @ [1, -2, 0, 0.5] + rng.logistic(size=200) > 0).astype(float)
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(design, targets, weights).coef_[0]
    np.testing.assert_allclose(
        fit_logistic(design, np.zeros(200), targets, weights, np.full(4, 2.0)), theirs, atol=1e-3
    )
