"""What a reader of the F0 study's scores must know of how they came about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from biopitch.study.config.f0 import F0
from biopitch.study.f0.intervals import FEWEST_UNITS
from biopitch.study.figures.wording import listed

_WORTH_EXTENDING = 0.02  # a gain in pitch accuracy over the last step of a list of slow-downs


def conditions(f0: F0, scores: pd.DataFrame, runs: pd.DataFrame) -> Iterator[str]:
    """Sentences for the answer, on what would tilt the comparison."""
    has_choice = runs.groupby("taxon")["slowdown"].nunique() > 1
    if has_choice.any():
        yield (
            "Where a taxon lists several slow-downs, each ready-made tracker got its best, chosen on other groups "
            "than the one scored."
        )
    elif runs["slowdown"].notna().any():
        yield "Each taxon had one slow-down, which may not suit every tracker; list several to give each its best."
    if "biopitch" in set(scores["tracker"]):
        yield "biopitch is given no slow-down."
    for taxon in f0.taxa:
        if taxon.labels_from:
            yield (
                f"The labels of {taxon.name} began as contours from {listed(taxon.labels_from)}, and were then "
                "reviewed. They favour the tracker that they began from."
            )
    if n_failed := scores["n_failed"].sum():
        failing = scores.loc[scores["n_failed"] > 0, "tracker"].unique()
        yield f"A call on which a tracker fails scores 0; that happened {n_failed} times, to {listed(failing)}."


def _still_gaining(runs: pd.DataFrame) -> list[str]:
    """Taxa, each with the trackers that are plainly at their best at an end of its list of slow-downs."""
    found = defaultdict(list)
    for (taxon, tracker), own in runs.dropna(subset="slowdown").groupby(["taxon", "tracker"], sort=False):
        curve = own.groupby("slowdown")["pitch_accuracy"].max()
        if len(curve) > 1 and curve.idxmax() in curve.index[[0, -1]]:
            neighbour = curve.iloc[1] if curve.idxmax() == curve.index[0] else curve.iloc[-2]
            if curve.max() - neighbour > _WORTH_EXTENDING:
                found[taxon].append(str(tracker))
    return [f"{taxon} ({', '.join(trackers)})" for taxon, trackers in found.items()]


def caveats(
    f0: F0, scores: pd.DataFrame, problems: pd.DataFrame, runs: pd.DataFrame, models: pd.DataFrame
) -> Iterator[str]:
    taxa = scores.drop_duplicates("taxon").set_index("taxon")
    has_problems = taxa.index.isin(problems["taxon"])
    concerned: dict[str, Iterable[str]] = {
        "Absent, since the deposit does not hold them (name a folder under `folders` to include them): {}.": (
            taxa.index[(taxa["n_calls"] == 0) & ~has_problems]
        ),
        "Not scored, for lack of usable annotations: {}. Boxes alone serve a study's `finding` section.": (
            taxa.index[(taxa["n_calls"] == 0) & has_problems]
        ),
        "Calls without a group count as independent recordings, so the intervals are optimistic for: {}.": (
            taxa.index[taxa["n_ungrouped"] > 0]
        ),
        "With one group there is no interval, and no other on which to choose a threshold or a slow-down: {}.": (
            taxa.index[taxa["n_groups"] == 1]
        ),
        (
            "Two groups are too few for a taxon to have intervals of its own: {}. They also widen those of a mean on "
            "these taxa, at times beyond those for a new taxon."
        ): taxa.index[taxa["n_groups"].between(2, FEWEST_UNITS - 1)],
        "Some recordings or annotations could not be read; see Problems: {}.": taxa.index[taxa["n_unreadable"] > 0],
        "Some trackers peak at an end of the list of slow-downs, so a longer list may raise them: {}.": (
            _still_gaining(runs)
        ),
        "pesto-bio collapsed, and follows no pitch, for: {}. Its scores there measure that failure.": (
            models.loc[models["collapsed"].eq(True), "taxon"] if "collapsed" in models else []
        ),
    }
    for text, names in concerned.items():
        if joined := ", ".join(names):
            yield text.format(joined)
    trackers = set(scores["tracker"])
    if "pesto-bio" in trackers:
        yield "pesto-bio is scored on the audio that it was trained on, as in the paper. It saw no labels."
    if "crepe-consp" in trackers and not f0.crepe.grouped_folds:
        yield (
            "As in the paper, crepe-consp's folds ignore groups, so it may learn from the recording that it is "
            "scored on. Set f0.crepe.grouped_folds to keep them apart."
        )
