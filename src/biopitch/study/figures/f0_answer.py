"""Which tracker won, by how much and how surely: in sentences, and as one table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.study.f0.intervals import group_interval
from biopitch.study.f0.summary import ALL_TAXA
from biopitch.study.figures import wording
from biopitch.study.figures.style import label


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Standings:
    """``scores`` and ``differences`` are the study's tables of those names, with at least one scored taxon.

    The unit of the intervals is the taxon or, in a study of one taxon, the group.
    """

    def __init__(self, scores: pd.DataFrame, differences: pd.DataFrame) -> None:
        self._scores = scores
        self.taxa = scores["taxon"].unique().tolist()
        means = scores.groupby("tracker", sort=False)["pitch_accuracy"].mean()
        self.trackers = means.sort_values(ascending=False, kind="stable").index.tolist()
        self.winner = self.trackers[0]
        is_alone = len(self.taxa) == 1 and self.taxa[0] in set(differences["taxon"])
        compared = differences[differences["taxon"] == (self.taxa[0] if is_alone else ALL_TAXA)]
        self._differences = compared.set_index(["tracker", "other"])[["difference", "ci_low", "ci_high"]]

    def overall(self, tracker: str, metric: str) -> Estimate:
        own = self._scores[self._scores["tracker"] == tracker]
        if len(self.taxa) == 1:
            return _of_taxon(own.iloc[0], metric)
        interval = group_interval(own[metric], own["taxon"])
        return Estimate(interval.mean, *interval.as_share())

    def lead_over(self, tracker: str) -> Estimate:
        """The winner's pitch accuracy minus another tracker's."""
        if (self.winner, tracker) in self._differences.index:
            return Estimate(*self._differences.loc[self.winner, tracker])
        difference, low, high = self._differences.loc[tracker, self.winner]
        return Estimate(0 - difference, 0 - high, 0 - low)

    def sentences(self) -> list[str]:
        accuracy = wording.in_sentence(*self.overall(self.winner, "pitch_accuracy"))
        scope = f"as a mean over {len(self.taxa)} taxa" if len(self.taxa) > 1 else f"on {label(self.taxa[0])}"
        if len(self.trackers) == 1:
            return [f"{self.winner} has a pitch accuracy of {accuracy}, {scope}."]
        runner_up = self.trackers[1]
        lead = self.lead_over(runner_up)
        margin = f"leads {runner_up} by {wording.in_sentence(*lead)}" if lead.value else f"ties with {runner_up}"
        headline = f"{self.winner} has the highest pitch accuracy: {accuracy}, {scope}. It {margin}."
        return [headline, " ".join([*self._taxa_won(), *self._certainty()])]

    def _taxa_won(self) -> list[str]:
        if len(self.taxa) == 1:
            return []
        wide = self._scores.pivot(index="taxon", columns="tracker", values="pitch_accuracy")
        n_won = (wide[self.winner] >= wide.max(axis="columns")).sum()
        return [f"It is best on {n_won} of the {len(self.taxa)} taxa."]

    def _certainty(self) -> list[str]:
        leads = {tracker: self.lead_over(tracker) for tracker in self.trackers[1:]}
        if all(np.isnan(lead.low) for lead in leads.values()):
            return ["The groups are too few, or too alike, to say how sure that is."]
        beaten = [tracker for tracker, lead in leads.items() if lead.low > 0]
        close = [tracker for tracker in leads if tracker not in beaten]
        return [
            *([f"The lead over {wording.listed(beaten)} is beyond chance."] if beaten else []),
            *([f"These data do not show that it is better than {wording.listed(close, 'or')}."] if close else []),
        ]

    def table(self, runs: pd.DataFrame | None = None) -> pd.DataFrame:
        """Text: a column for each tracker, the best first, and a row for each taxon and each overall score.

        ``runs`` is ``slowdowns.csv``. Where it holds a choice, a row shows what the luckiest one would have scored.
        """
        rows = []
        for taxon, own in self._scores.groupby("taxon", sort=False):
            cells = {
                row["tracker"]: wording.in_cell(*_of_taxon(row, "pitch_accuracy"), remark=_slowdown(row))
                for _, row in own.iterrows()
            }
            rows.append({"score": label(str(taxon)), **cells})
        if len(self.taxa) > 1:
            rows.append(self._overall_row("Mean pitch accuracy", "pitch_accuracy"))
        if runs is not None and runs.duplicated(["taxon", "tracker"]).any():
            luckiest = runs.groupby(["tracker", "taxon"])["pitch_accuracy"].max().groupby("tracker").mean()
            rows.append({"score": "With settings chosen in hindsight", **luckiest.map(wording.score)})
        if others := self.trackers[1:]:
            cells = {tracker: wording.in_cell(*self.lead_over(tracker)) for tracker in others}
            rows.append({"score": f"Behind {self.winner} by", **cells})
        rows += [self._overall_row("Recall", "recall"), self._overall_row("Specificity", "specificity")]
        return pd.DataFrame(rows, columns=["score", *self.trackers]).fillna("")

    def _overall_row(self, title: str, metric: str) -> dict[str, str]:
        return {"score": title} | {name: wording.in_cell(*self.overall(name, metric)) for name in self.trackers}


def _of_taxon(row: pd.Series, metric: str) -> Estimate:
    return Estimate(row[metric], row.get(f"{metric}_ci_low", np.nan), row.get(f"{metric}_ci_high", np.nan))


def _slowdown(row: pd.Series) -> str:
    return f"×{row['slowdown']:g}" if pd.notna(row.get("slowdown")) else ""
