"""The error estimate."""

import pytest
from review_helpers import CALLS_B, edit, published, track, write_table
from statsmodels.stats.proportion import proportion_confint

from biopitch.lab.corrections.estimate import draw_sample, estimate_errors, sampled_calls, wilson_interval
from biopitch.lab.corrections.records import Edit
from biopitch.lab.review.session import Session


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 50), (3, 40), (20, 20)])
def test_shares_have_wilsons_interval(count, total):
    assert wilson_interval(count, total)[1:] == pytest.approx(
        proportion_confint(count, total, method="wilson"), abs=1e-6
    )


def draw(field, **settings):
    """Store a sample, and return the rows in it."""
    session = Session(field / "out", None)
    sample = draw_sample(session.batch, **{"size": 5, "seed": 0, "cut_off": 0} | settings)
    session.log.append(Edit(action="draw a sample", sample=sample))
    return [call.row for call in sampled_calls(session.batch, sample, session.calls.values())]


def estimate(field):
    session = Session(field / "out", None)
    return estimate_errors(session.batch, session.log.sample, session.calls.values())


def test_a_seed_fixes_the_order_and_a_larger_sample_extends_it(field):
    assert draw(field, size=3) == draw(field, size=6)[:3] != draw(field, size=3, seed=1)
    assert sorted(draw(field, size=100)) == list(range(6))


def test_known_verdicts_give_known_figures_and_reach_the_methods(field):
    first, second, third, _skipped, fifth = draw(field)
    edit(field, "octave", first, octaves=-1)
    edit(field, "accept", second)
    edit(field, "reject", third, reason="noise")
    edit(field, "octave", fifth, octaves=-1)

    errors = estimate(field).overall
    assert (errors.n_calls, errors.n_corrected, errors.n_rejected, errors.n_compared) == (3, 1, 1, 2)
    assert (errors.needed_correction.value, errors.moved_far.value) == (2 / 3, 1 / 2)
    assert errors.mean_shift_cents == pytest.approx((600, 0, 1200), abs=0.1)
    published(field)
    methods = (field / "out/methods.txt").read_text()
    assert "random sample of 3 of 6 calls (seed 0), 66.7% (95% CI 20.8% to 93.9%) needed correction" in methods
    assert "Of the 3 with reliability above 0," in methods

    draw(field, cut_off=1)
    assert estimate(field).above_cut_off.n_calls == 0


def test_after_a_rerun_that_changes_the_calls_the_estimate_says_what_it_is_of(field):
    for row in draw(field, size=6):
        edit(field, "accept", row)
    track(field)
    assert "of 6 calls (seed 0), 0.0%" in (field / "out/methods.txt").read_text()
    write_table(field, "b", [*CALLS_B, (1.5, 0.3, 0)], ["x", "y", "z"])
    track(field)
    assert "6 of the 6 calls of an earlier run" in (field / "out/methods.txt").read_text()
