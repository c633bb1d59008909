"""What FM adds to frequency in telling species apart: in sentences, and as one table."""

import pandas as pd

from biopitch.study.f0.intervals import group_interval
from biopitch.study.figures import wording

CAPTION = (
    "Cross-validated AUC from the classifier's probabilities, as a mean over species weighted by their recordings; "
    "0.5 is chance. What FM adds is the plain mean over species. Intervals are 95%, over species, and each "
    "holds alone: they are not corrected for the number of methods."
)


def sentence(dataset: str, species_auc: pd.DataFrame, gains: pd.DataFrame) -> str:
    """For one dataset, from its rows of ``species_auc.csv`` and of ``fm_gain.csv`` for the score ``auc``."""
    by_species = species_auc.pivot_table("auc", "species", "feature_set")
    gain = group_interval(by_species["FM+Freq"] - by_species["Freq"], by_species.index.to_series())
    added = wording.in_sentence(gain.mean, *gain.as_difference())
    methods = gains["method"].tolist()
    scope = f"as a mean over {len(methods)} methods" if len(methods) > 1 else f"with {methods[0]}"
    before, after = (wording.score(by_species[name].mean()) for name in ("Freq", "FM+Freq"))
    helps = gains.loc[gains["ci_low"] > 0, "method"].tolist()
    unclear = [method for method in methods if method not in helps]
    if gains["ci_low"].isna().all():
        verdict = "The species are too few, or too alike, to say how sure that is."
    elif helps and unclear:
        verdict = f"The gain is beyond chance for {wording.listed(helps)}, but not for {wording.listed(unclear, 'or')}."
    else:
        verdict = "The gain is beyond chance for every method." if helps else "No method shows a gain beyond chance."
    return (
        f"In {dataset} ({len(by_species)} species), FM adds {added} to "
        f"the AUC of frequency alone, from {before} to {after}, {scope}. {verdict}"
    )


def table(auc: pd.DataFrame, gains: pd.DataFrame) -> pd.DataFrame:
    """Text: a row for each dataset and method."""
    cells = [wording.in_cell(*row) for row in auc[["auc", "auc_ci_low", "auc_ci_high"]].to_numpy()]
    wide = auc.assign(cell=cells).pivot(index=["dataset", "method"], columns="feature_set", values="cell")
    added = [wording.in_cell(*row) for row in gains[["gain", "ci_low", "ci_high"]].to_numpy()]
    rows = gains[["dataset", "method"]].join(wide[auc["feature_set"].unique()], on=["dataset", "method"])
    return rows.assign(**{"FM adds": added})
