"""The sentences and the table that the report opens with."""

import pandas as pd

from biopitch.study.f0.summary import overall_differences
from biopitch.study.figures.f0_answer import Standings


def standings(**accuracy_by_taxon):
    rows = [
        (f"taxon_{n}", tracker, value)
        for tracker, values in accuracy_by_taxon.items()
        for n, value in enumerate(values)
    ]
    scores = pd.DataFrame(rows, columns=["taxon", "tracker", "pitch_accuracy"]).assign(recall=0.5, specificity=0.5)
    return Standings(scores, overall_differences(scores))


def test_a_clear_lead_and_an_unclear_one_are_told_apart():
    found = standings(poor=[0.31, 0.2, 0.41, 0.3], close=[0.7, 0.9, 0.85, 0.75], best=[0.9, 0.8, 1.0, 0.9])
    assert found.sentences() == [
        "best has the highest pitch accuracy: 0.90 (95% interval 0.77 to 1.00), as a mean over 4 taxa. "
        "It leads close by 0.10 (95% interval −0.23 to 0.43).",
        "It is best on 3 of the 4 taxa. The lead over poor is beyond chance. "
        "These data do not show that it is better than close.",
    ]
    table = found.table().set_index("score")
    assert table.columns.tolist() == ["best", "close", "poor"]
    assert table.loc["Behind best by"].tolist() == ["", "0.10\n(−0.23 to 0.43)", "0.60\n(0.58–0.61)"]


def test_a_tie_is_no_lead_and_one_observation_gives_no_certainty():
    assert standings(a=[0.5, 0.7], b=[0.5, 0.7]).sentences()[0].endswith("It ties with b.")
    assert standings(a=[0.5], b=[0.7]).sentences() == [
        "b has the highest pitch accuracy: 0.70, on taxon 0. It leads a by 0.20.",
        "The groups are too few, or too alike, to say how sure that is.",
    ]
