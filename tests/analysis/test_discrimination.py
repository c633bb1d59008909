"""The test of whether groups differ: its answers where the truth is known, and its parts against other programs."""

import itertools
import math

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score

from biopitch.analysis.comparing import discriminant, discrimination
from biopitch.analysis.comparing.design import Design
from biopitch.analysis.comparing.discriminant import Sums, fit_discriminant
from biopitch.analysis.comparing.discrimination import discriminate


def simulate(cells, rng, *, calls=8, between_groups=0.0, between_units=0.0, between_cells=0.0):
    """Features, groups and units of calls, from a list of (unit, group)."""
    units, groups = np.array(cells).T
    centres = (
        between_groups * np.eye(4)[groups]
        + between_units * rng.normal(size=(units.max() + 1, 4))[units]
        + between_cells * rng.normal(size=(len(cells), 4))
    )
    cell = np.repeat(np.arange(len(cells)), calls)
    return centres[cell] + rng.normal(size=(len(cell), 4)), groups[cell], units[cell]


def nested(*sizes):
    return list(enumerate(np.repeat(np.arange(len(sizes)), sizes)))


def crossed(n_units, n_groups=2):
    return list(itertools.product(range(n_units), range(n_groups)))


PARTLY_CROSSED = [*crossed(4), (4, 0), (5, 0), (6, 1), (7, 1)]


def test_without_shrinkage_the_discriminant_is_scikit_learns(monkeypatch):
    monkeypatch.setattr(discriminant, "_oracle_shrinkage", lambda *_, **__: 0.0)
    rng = np.random.default_rng(0)
    features, groups, _ = simulate(nested(1, 1, 1), rng, calls=40, between_groups=1)
    features = 12 + features @ rng.normal(size=(4, 4))
    others = 12 + 3 * rng.normal(size=(500, 4))
    ours = fit_discriminant(Sums.of(features, groups, np.ones(len(groups)), 3)).predict(others)
    assert (ours == LinearDiscriminantAnalysis().fit(features, groups).predict(others)).all()


def test_shuffled_labels_give_chance_even_with_unequal_groups_and_more_features_than_calls():
    rng = np.random.default_rng(1)
    groups = np.repeat([0, 1], [34, 6])
    tests = [discriminate(rng.normal(size=(40, 45)), groups, n_permutations=19, seed=seed) for seed in range(30)]
    assert np.mean([test.accuracy for test in tests]) == pytest.approx(0.5, abs=0.05)
    assert [test.chance for test in tests] == pytest.approx([0.5] * 30, abs=0.07)
    assert np.mean([test.p_value for test in tests]) == pytest.approx(0.5, abs=0.15)
    assert tests[0].accuracy == pytest.approx(balanced_accuracy_score(groups, tests[0].predicted))


def test_individuals_that_differ_give_no_group_effect_unless_their_calls_are_taken_as_independent():
    rng = np.random.default_rng(2)
    whole, naive = [], []
    for seed in range(30):
        features, groups, units = simulate(nested(5, 4), rng, between_units=2)
        whole.append(discriminate(features, groups, units, n_permutations=19, seed=seed).p_value)
        naive.append(discriminate(features, groups, n_permutations=19, seed=seed).p_value)
    assert np.mean(np.array(naive) <= 0.05) > 0.5
    assert np.sum(np.array(whole) <= 0.05) <= 4  # 1.5 are expected
    assert np.mean(whole) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("cells", [crossed(7), PARTLY_CROSSED])
def test_sessions_that_differ_give_no_effect_of_context(cells):
    """Shuffling single calls within an individual would fail this."""
    rng = np.random.default_rng(3)
    p_values = [
        discriminate(*simulate(cells, rng, between_units=1, between_cells=2), n_permutations=19, seed=seed).p_value
        for seed in range(30)
    ]
    assert np.sum(np.array(p_values) <= 0.05) <= 4
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    ("cells", "kind"), [(nested(6, 6), "nested"), (crossed(8), "crossed"), (PARTLY_CROSSED, "partly crossed")]
)
def test_groups_that_differ_are_found(cells, kind):
    calls = simulate(cells, np.random.default_rng(4), between_groups=4, between_units=0.7)
    test = discriminate(*calls, n_permutations=99)
    assert test.design.kind == kind
    assert test.accuracy > 0.9
    assert test.p_value <= 0.03


@pytest.mark.parametrize(
    ("cells", "arrangements"),
    [
        (nested(2, 2), 3),
        (nested(3, 3), math.comb(6, 3) // 2),
        (nested(2, 4), math.comb(6, 2)),
        (nested(2, 2, 2), 15),
        (crossed(5), 2**4),
        (crossed(3, 3), 6**2),
    ],
)
def test_few_units_are_tested_exactly_and_bound_the_p_value(cells, arrangements):
    test = discriminate(*simulate(cells, np.random.default_rng(5), between_groups=30, between_units=1))
    assert test.exact
    assert test.accuracy == 1
    assert test.p_value == test.smallest_p == pytest.approx(1 / arrangements)
    assert test.chance >= 1 / test.design.n_groups


def test_permutations_keep_each_groups_size_and_never_give_a_unit_one_group_twice():
    rng = np.random.default_rng(6)
    _, groups, units = simulate([*PARTLY_CROSSED, (0, 2), (4, 2), (8, 2)], rng)
    design = Design.of(groups, units, rng)
    for _ in range(50):
        shuffled = design.shuffled(rng)
        assert np.bincount(shuffled).tolist() == np.bincount(design.group_of_cell).tolist()
        assert len(set(zip(design.unit_of_cell, shuffled, strict=True))) == len(shuffled)
        assert len(set(zip(design.unit_of_cell, design.folds(shuffled), strict=True))) == design.n_units


def test_nothing_of_a_held_out_unit_reaches_the_fit_that_assigns_it(monkeypatch):
    features, groups, units = simulate(crossed(6), np.random.default_rng(7), between_groups=1)
    design = Design.of(groups, units, np.random.default_rng(0))
    fits = []
    monkeypatch.setattr(discrimination, "fit_discriminant", lambda sums: fits.append(sums) or fit_discriminant(sums))
    discrimination._cross_validate(features, design, design.group_of_cell)
    discrimination._cross_validate(np.where(units[:, None] == 2, 1e3, features), design, design.group_of_cell)
    same = [all(map(np.array_equal, before, after)) for before, after in zip(fits[:6], fits[6:], strict=True)]
    assert np.flatnonzero(same).tolist() == [design.folds(design.group_of_cell)[design.cell_of_call[units == 2][0]]]


def test_a_talkative_individual_counts_once():
    features, groups, units = simulate(nested(4, 4), np.random.default_rng(8), between_groups=1, between_units=1)
    repeated = np.repeat(np.arange(len(units)), np.where(units == 0, 20, 1))
    before = discriminate(features, groups, units)
    after = discriminate(features[repeated], groups[repeated], units[repeated])
    assert (after.accuracy, after.p_value) == pytest.approx((before.accuracy, before.p_value))


def test_constant_features_do_no_harm_and_a_seed_repeats():
    groups = np.repeat([0, 1], 10)
    features = np.column_stack([np.full(20, 11.3), np.zeros(20), 11.0 + groups])
    first, second = (discriminate(features, groups, n_permutations=30, seed=1) for _ in range(2))
    assert first.accuracy == 1
    assert np.array_equal(first.permuted, second.permuted)
    assert discriminate(features[:, :2], groups, n_permutations=30).p_value == 1
