"""The sentences and the table that the report opens with."""

import numpy as np
import pandas as pd

from biopitch.study.f0 import summary
from biopitch.study.f0.metrics import METRICS
from biopitch.study.figures.f0_answer import Standings


def standings(n_groups=5, spread=0.02, **accuracy_by_taxon):
    """Of a study with one call in each group. The first tracker is the reference."""
    rng, trackers = np.random.default_rng(0), list(accuracy_by_taxon)
    names = [f"group {n}" for n in range(n_groups)]
    index = pd.DataFrame({"file": names, "selection": "", "group": names, "status": "ok", "has_group": True})
    blank = index.assign(error="", run="", slowdown=np.nan, floor_hz=np.nan, threshold=0.5, pitch_accuracy_viterbi=0.5)
    scores, differences = [], {}
    for number, accuracies in enumerate(zip(*accuracy_by_taxon.values(), strict=True)):
        calls = pd.concat(
            blank.assign(tracker=tracker, **dict.fromkeys(METRICS, accuracy + spread * centred(rng, n_groups)))
            for tracker, accuracy in zip(trackers, accuracies, strict=True)
        )
        scores.append(summary.taxon_scores(calls, index, trackers).assign(taxon=f"taxon_{number}"))
        differences[f"taxon_{number}"] = summary.taxon_differences(calls, trackers[0], trackers)
    return Standings(pd.concat(scores), summary.differences_table(trackers[0], differences))


def centred(rng, n):
    return rng.permutation(np.linspace(-1, 1, n)) if n > 1 else np.zeros(1)


def test_a_lead_can_be_sure_on_these_taxa_and_unsure_on_a_new_one():
    found = standings(best=[0.9, 0.8, 0.98, 0.92], poor=[0.31, 0.2, 0.41, 0.3], close=[0.7, 0.9, 0.85, 0.75])
    headline, on_these, on_new = found.sentences()
    assert headline.startswith("best has the highest pitch accuracy: 0.90 (95% interval")
    assert headline.endswith("It is best on 3 of the 4 taxa.")
    assert on_these == "On these taxa, best is better than close and poor."
    assert on_new == "On a new taxon, best is on average better than poor; it is not shown to differ from close."
    table = found.table().set_index("Tracker")
    assert table.index.tolist() == ["best", "close", "poor"]
    # 0.10 ± 4.18 * 0.068: Student's t for 3 degrees of freedom, corrected for two comparisons.
    assert table.at["close", "Lead of best on a new taxon"] == "0.10\n(−0.18 to 0.38)"
    assert found.by_taxon().iloc[1].tolist() == ["taxon 1", "0.80", "0.90", "0.20"]


def test_the_reference_is_not_chosen_by_its_score():
    headline, on_these, on_new = standings(first=[0.5, 0.7], second=[0.7, 0.8]).sentences()
    assert "second has the highest" in headline
    assert "The tests are of first" in headline
    assert on_these == "On these taxa, first is worse than second."
    assert on_new == "Of a new taxon nothing can be said, as that takes at least 3 taxa."


def test_too_few_groups_are_said_in_words_and_give_no_interval():
    for n_groups in (1, 2):
        found = standings(n_groups, a=[0.7], b=[0.5])
        assert found.sentences()[:2] == [
            "a has the highest pitch accuracy: 0.70, on taxon 0.",
            "On this taxon, the groups are too few, or too alike, to say how sure the differences are.",
        ]
        assert "(" not in found.table().to_csv()


def test_an_interval_that_rules_nothing_out_is_not_printed():
    found = standings(a=[0.95, 0.05, 0.5], b=[0.05, 0.95, 0.4])
    assert found.sentences()[2] == "On a new taxon, 3 taxa are too few to say which tracker will do better."
    assert "(" not in standings(3, spread=0.45, a=[0.5]).sentences()[0]


def test_a_verdict_on_all_trackers_names_none():
    found = standings(a=[0.9, 0.9, 0.9], near=[0.8, 0.85, 0.88], b=[0.8, 0.1, 0.5], c=[0.1, 0.8, 0.4])
    assert found.sentences()[1:] == [
        "On these taxa, a is better than every other tracker.",
        "On a new taxon, 3 taxa are too few to say which tracker will do better.",
    ]


def test_limits_that_round_to_one_number_are_not_printed():
    assert standings(spread=0.001, a=[0.5]).sentences() == ["a has a pitch accuracy of 0.50, on taxon 0."]
