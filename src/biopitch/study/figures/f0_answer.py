"""Which tracker scored best, and how surely the reference differs from each other one: in sentences and tables."""

import pandas as pd

from biopitch.study.f0.intervals import FEWEST_UNITS, on_these_taxa
from biopitch.study.f0.summary import NEW_TAXON, THESE_TAXA, taxon_estimates
from biopitch.study.figures import wording
from biopitch.study.figures.style import label

SUMMARY_CAPTION = (
    "Pitch accuracy is the share of a call's voiced frames within 50 cents of the annotation; recall and specificity "
    "are of voicing. Each is a mean over taxa. Intervals are 95%, and come from the groups within these taxa; those "
    "for a new taxon come from the differences between taxa. The intervals of one column of leads hold together."
)
BY_TAXON_CAPTION = "× gives the slow-down that most calls got. The table of scores has the intervals."
_MOST_NAMED = 2  # trackers in a verdict that holds for all; a longer list only hides that it does


class Standings:
    """``scores`` and ``differences`` are the study's tables of those names, with at least one scored taxon."""

    def __init__(self, scores: pd.DataFrame, differences: pd.DataFrame) -> None:
        self._scores = scores
        self.taxa = scores["taxon"].unique().tolist()
        means = scores.groupby("tracker", sort=False)["pitch_accuracy"].mean()
        self.trackers = means.sort_values(ascending=False, kind="stable").index.tolist()
        self.winner = self.trackers[0]
        self._reference = next(iter(differences["tracker"]), None)
        self._leads = {
            question: differences[differences["taxon"] == question].set_index("other")
            for question in (THESE_TAXA, NEW_TAXON)
        }

    def _overall(self, tracker: str, metric: str) -> tuple[float, float, float]:
        """The mean on these taxa, and its limits."""
        estimates = taxon_estimates(self._scores[self._scores["tracker"] == tracker], metric)
        interval = on_these_taxa(estimates).interval()
        return interval.mean, *interval.as_share()

    def sentences(self) -> list[str]:
        accuracy = wording.in_sentence(*self._overall(self.winner, "pitch_accuracy"))
        scope = f"as a mean over {len(self.taxa)} taxa" if len(self.taxa) > 1 else f"on {label(self.taxa[0])}"
        if len(self.trackers) == 1:
            return [f"{self.winner} has a pitch accuracy of {accuracy}, {scope}."]
        headline = f"{self.winner} has the highest pitch accuracy: {accuracy}, {scope}."
        if len(self.taxa) > 1:
            wide = self._scores.pivot(index="taxon", columns="tracker", values="pitch_accuracy")
            n_won = (wide[self.winner] >= wide.max(axis="columns")).sum()
            headline += f" It is best on {n_won} of the {len(self.taxa)} taxa."
        if self.winner != self._reference:
            headline += f" The tests are of {self._reference}, which was chosen beforehand (f0.reference)."
        return [headline, self._on_these_taxa(), self._on_a_new_taxon()]

    def _on_these_taxa(self) -> str:
        opening = "On these taxa" if len(self.taxa) > 1 else "On this taxon"
        if "n_groups" not in self._scores:
            return f"{opening}, how sure the differences are cannot be told from means alone."
        verdict = self._verdict(THESE_TAXA, "is")
        return f"{opening}, {verdict or 'the groups are too few, or too alike, to say how sure the differences are'}."

    def _on_a_new_taxon(self) -> str:
        if len(self.taxa) < FEWEST_UNITS:
            return f"Of a new taxon nothing can be said, as that takes at least {FEWEST_UNITS} taxa."
        verdict = self._verdict(NEW_TAXON, "is on average")
        return f"On a new taxon, {verdict or f'{len(self.taxa)} taxa are too few to say which tracker will do better'}."

    def _verdict(self, question: str, verb: str) -> str:
        """What the intervals show of the reference; empty if there are none, or too few taxa to show any."""
        leads = self._leads[question].reindex([name for name in self.trackers if name != self._reference])
        worse, better = leads.index[leads["ci_low"] > 0], leads.index[leads["ci_high"] < 0]
        unclear = leads.index.drop([*worse, *better])
        if leads["ci_low"].isna().all() or (question == NEW_TAXON and len(unclear) == len(leads)):
            return ""
        if len(worse) == len(leads) > _MOST_NAMED:
            return f"{self._reference} {verb} better than every other tracker"
        clauses = [
            *([f"{verb} better than {wording.listed(worse)}"] if len(worse) else []),
            *([f"{verb} worse than {wording.listed(better)}"] if len(better) else []),
            *([f"is not shown to differ from {wording.listed(unclear, 'or')}"] if len(unclear) else []),
        ]
        return f"{self._reference} {'; it '.join(clauses)}"

    def table(self, runs: pd.DataFrame | None = None) -> pd.DataFrame:
        """Text: a row for each tracker, the best first.

        ``runs`` is ``slowdowns.csv``. Where it holds a choice, a column shows what the luckiest would have scored.
        """
        columns = {"Pitch accuracy": self._overall_cells("pitch_accuracy")}
        for question, leads in self._leads.items():
            is_only_column = question == THESE_TAXA and self._leads[NEW_TAXON]["ci_low"].isna().all()
            if len(leads) and (is_only_column or leads["ci_low"].notna().any()):
                rows = leads[["difference", "ci_low", "ci_high"]].iterrows()
                columns[f"Lead of {self._reference} on {question}"] = {
                    str(other): wording.in_cell(*row) for other, row in rows
                }
        columns |= {"Recall": self._overall_cells("recall"), "Specificity": self._overall_cells("specificity")}
        if runs is not None and runs.duplicated(["taxon", "tracker"]).any():
            luckiest = runs.groupby(["tracker", "taxon"])["pitch_accuracy"].max().groupby("tracker").mean()
            columns["Accuracy with settings chosen in hindsight"] = luckiest.map(wording.score).to_dict()
        return pd.DataFrame(columns, self.trackers).fillna("").rename_axis("Tracker").reset_index()

    def _overall_cells(self, metric: str) -> dict[str, str]:
        return {tracker: wording.in_cell(*self._overall(tracker, metric)) for tracker in self.trackers}

    def by_taxon(self) -> pd.DataFrame:
        """Text: pitch accuracy, with a row for each taxon and a column for each tracker."""
        scores = self._scores.reindex(columns=["taxon", "tracker", "pitch_accuracy", "slowdown"])
        cells = [
            wording.score(accuracy) + (f" ×{slowdown:g}" if pd.notna(slowdown) else "")
            for accuracy, slowdown in zip(scores["pitch_accuracy"], scores["slowdown"], strict=True)
        ]
        wide = scores.assign(cell=cells).pivot(index="taxon", columns="tracker", values="cell")
        return wide.loc[self.taxa, self.trackers].fillna("").rename(label).rename_axis("Taxon").reset_index()
