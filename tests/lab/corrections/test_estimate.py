"""The error estimate."""

import pytest
from review_helpers import CALLS_B, edit, published, track, write_table
from statsmodels.stats.proportion import proportion_confint

from biopitch.lab.corrections.estimate import wilson_interval
from biopitch.lab.corrections.records import Edit
from biopitch.lab.corrections.sample import draw_sample, sampled_calls
from biopitch.lab.review.session import Session


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 50), (3, 40), (20, 20)])
def test_shares_have_wilsons_interval(count, total):
    assert wilson_interval(count, total)[1:] == pytest.approx(
        proportion_confint(count, total, method="wilson"), abs=1e-6
    )


def draw(field, **settings):
    """Store a sample, and return the rows in it."""
    session = Session(field / "out", None)
    sample = draw_sample(session.batch, session.calls.values(), **{"size": 5, "seed": 0, "cut_off": 0} | settings)
    session.log.append(Edit(action="draw a sample", sample=sample))
    return [call.row for call in sampled_calls(session.batch, sample, session.log.corrections.values(), session.placed)]


def estimate(field):
    return Session(field / "out", None).estimate()


def methods(field):
    published(field)
    return (field / "out/methods.txt").read_text()


def test_a_seed_fixes_the_order_and_a_larger_sample_extends_it(field):
    assert draw(field, size=3) == draw(field, size=6)[:3] != draw(field, size=3, seed=1)
    assert sorted(draw(field, size=100)) == list(range(6))


def test_known_verdicts_give_known_figures_and_reach_the_methods(field):
    first, second, third = draw(field, size=3)
    edit(field, "octave", first, octaves=-1)
    edit(field, "accept", second)
    edit(field, "reject", third, reason="noise")

    errors = estimate(field).overall
    assert (errors.n_calls, errors.n_corrected, errors.n_rejected, errors.n_compared) == (3, 1, 1, 2)
    assert (errors.needed_correction.value, errors.moved_far.value) == (2 / 3, 1 / 2)
    assert errors.mean_shift_cents == pytest.approx((600, 0, 1200), abs=0.1)
    text = methods(field)
    assert "random sample of 3 of 6 calls (seed 0), 66.7% (95% CI 20.8% to 93.9%) needed correction" in text
    assert "Of the 3 with reliability above 0," in text

    draw(field, size=3, cut_off=1)
    assert estimate(field).above_cut_off.n_calls == 0


def test_after_a_rerun_that_changes_the_calls_the_estimate_says_what_it_is_of(field):
    for row in draw(field, size=6):
        edit(field, "accept", row)
    track(field)
    assert "of 6 calls (seed 0), 0.0%" in (field / "out/methods.txt").read_text()
    write_table(field, "b", [*CALLS_B, (1.5, 0.3, 0)], ["x", "y", "z"])
    track(field)
    assert "6 of the 6 calls of an earlier run" in (field / "out/methods.txt").read_text()


def test_an_unfinished_sample_gives_no_figures(field):
    first, _skipped, third = draw(field, size=3)
    edit(field, "accept", first)
    edit(field, "accept", third)
    assert estimate(field).overall is None
    text = methods(field)
    assert "unfinished: 2 of its 3 calls have a verdict" in text and "95% CI" not in text


def test_splits_and_merges_needed_correction_but_are_no_pitch_errors(field):
    draw(field, size=6)
    edit(field, "merge", 0, other=1)  # 1000 and 1500 Hz
    edit(field, "split", 2, span=[1.48, 1.48])  # the first part is silent
    for row in (3, 4, 5):
        edit(field, "accept", row)
    errors = estimate(field).overall
    assert (errors.n_recut, errors.n_corrected, errors.n_compared) == (3, 0, 3)
    assert (errors.needed_correction.value, errors.moved_far.value) == (1 / 2, 0)
    assert "(0 corrected, 3 split or merged, 0 rejected)" in methods(field)


def test_a_finished_estimate_outlives_the_loss_of_its_selections(field):
    for row in draw(field, size=6):
        edit(field, "octave", row, octaves=-1) if row == 5 else edit(field, "accept", row)
    before = estimate(field).overall
    write_table(field, "b", CALLS_B[:1], ["007"])
    track(field)
    assert estimate(field).overall == before
