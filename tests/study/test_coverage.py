"""How often the study's intervals hold the truth, in simulated studies shaped like ours: few and uneven groups."""

import numpy as np
import pytest
from scipy.special import expit

from biopitch.study.f0.intervals import ALPHA, jackknife, on_a_new_taxon, on_these_taxa

GROUPS = (3, 8, 2, 4, 11, 5, 2)  # of the seven taxa in docs/results.md
N_STUDIES = 1000
LEAST = 0.93  # 95%, less three standard errors of the simulation


def taxon(rng, n_groups, lead, spread=1):
    """One taxon's paired differences: groups of 2 to 30 calls, which differ more than the calls in them do."""
    sizes = rng.integers(2, 31, n_groups)
    means = lead + spread * (rng.normal(0, 0.08, n_groups) + rng.normal(0, 0.1, n_groups) / np.sqrt(sizes))
    return jackknife(means * sizes, sizes)


def holds(estimate, truth, alpha=ALPHA):
    interval = estimate.interval(alpha)
    return interval.low < truth < interval.high


@pytest.mark.parametrize("n_groups", [3, 5, 11])
def test_one_taxon(n_groups):
    rng = np.random.default_rng(0)
    assert np.mean([holds(taxon(rng, n_groups, 0.1), 0.1) for _ in range(N_STUDIES)]) > LEAST


@pytest.mark.parametrize("groups", [GROUPS, (2, 2), (2, 11)])
def test_these_taxa(groups):
    rng, leads = np.random.default_rng(1), np.linspace(-0.1, 0.5, len(groups))
    studies = ([taxon(rng, n, lead) for n, lead in zip(groups, leads, strict=True)] for _ in range(N_STUDIES))
    assert np.mean([holds(on_these_taxa(taxa), leads.mean()) for taxa in studies]) > LEAST


def test_two_groups_that_vary_far_more_than_the_other_taxas():
    """They can agree by luck, and then hide most of the error."""
    rng, spreads = np.random.default_rng(5), (1, 1, 6, 1, 1, 1, 1)
    studies = ([taxon(rng, n, 0.0, s) for n, s in zip(GROUPS, spreads, strict=True)] for _ in range(N_STUDIES))
    coverage = np.mean([holds(on_these_taxa(taxa), 0.0) for taxa in studies])
    assert coverage > 0.88  # the limit that docs/methods.md states


def test_a_new_taxon_needs_the_wider_interval():
    rng = np.random.default_rng(2)
    studies = [[taxon(rng, n, rng.normal(0.2, 0.2)) for n in GROUPS] for _ in range(N_STUDIES)]
    assert np.mean([holds(on_a_new_taxon(taxa), 0.2) for taxa in studies]) > LEAST
    assert np.mean([holds(on_these_taxa(taxa), 0.2) for taxa in studies]) < 0.5


def test_six_comparisons_hold_together():
    rng = np.random.default_rng(3)

    def all_hold():
        leads = (on_these_taxa([taxon(rng, n, 0.0) for n in GROUPS]) for _ in range(6))
        return all(holds(lead, 0.0, ALPHA / 6) for lead in leads)

    assert np.mean([all_hold() for _ in range(N_STUDIES // 2)]) > LEAST


def test_scores_that_crowd_near_one():
    """Skew is where a t-interval does worst."""
    rng = np.random.default_rng(4)
    truth = expit(rng.normal(2.5, 0.8, 10**6)).mean()

    def scores(n_groups):
        sizes = rng.integers(2, 31, n_groups)
        return jackknife(expit(rng.normal(2.5, 0.8, n_groups)) * sizes, sizes)

    one = np.mean([holds(scores(5), truth) for _ in range(N_STUDIES)])
    seven = np.mean([holds(on_these_taxa([scores(n) for n in GROUPS]), truth) for _ in range(N_STUDIES)])
    assert one > 0.85  # the limit that docs/methods.md states
    assert seven > 0.92
