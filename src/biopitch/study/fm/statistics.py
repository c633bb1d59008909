"""Summaries and tests of one dataset's AUCs. The unit is a species, never a fold."""

from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from biopitch.study.f0.intervals import Interval, group_interval, ratio_interval
from biopitch.study.fm.classify import SCORES

_FACTORS = ["method", "feature_set"]
TABLES = {  # the leading columns of each
    "ranking": ["feature", "method", "information_gain", "rank"],
    "auc": [*_FACTORS, *SCORES],
    "species_auc": [*_FACTORS, "species"],
    "species": ["species", "n_recordings", "n_usable", "n_recordists", "classified", "note"],
    "anova": ["score"],
    "pairwise": ["score"],
    "fm_gain": ["score"],
}


def weighted_auc(by_species: pd.DataFrame) -> pd.DataFrame:
    """Per method and feature set, the mean over species weighted by their recordings, with a 95% interval."""
    rows = []
    for (method, feature_set), species in by_species.groupby(_FACTORS, sort=False):
        weights = species["n_recordings"]
        row = {"method": method, "feature_set": feature_set, "n_recordings": weights.sum(), "n_species": len(species)}
        for score in SCORES:
            interval = ratio_interval(species[score] * weights, weights)
            low, high = interval.as_share()
            row |= {score: interval.mean, f"{score}_ci_low": low, f"{score}_ci_high": high}
        rows.append(row)
    limits = [f"{score}_ci_{side}" for score in SCORES for side in ("low", "high")]
    return pd.DataFrame(rows, columns=[*_FACTORS, *SCORES, "n_recordings", "n_species", *limits])


def anova(by_species: pd.DataFrame) -> pd.DataFrame:
    """Repeated-measures ANOVA of method, feature set and their interaction."""
    rows = []
    factors = [factor for factor in _FACTORS if by_species[factor].nunique() > 1]
    for score in SCORES if factors else ():
        with np.errstate(divide="ignore", invalid="ignore"):
            table = AnovaRM(by_species, score, "species", within=factors).fit().anova_table
        rows += [(score, effect, *values) for effect, values in table.iterrows()]
    return pd.DataFrame(rows, columns=["score", "effect", "f_value", "df_effect", "df_error", "p_value"])


def _paired(differences: pd.Series) -> Interval:
    """The t-interval and test of one difference for each species."""
    return group_interval(differences, differences.index.to_series())


def pairwise(by_species: pd.DataFrame) -> pd.DataFrame:
    """Paired t-tests between methods and between feature sets, each averaged over the other factor."""
    rows = []
    for score in SCORES if len(by_species) else ():
        for factor in _FACTORS:
            wide = by_species.pivot_table(score, "species", factor, sort=False)
            tests = [(a, b, *_paired(wide[a] - wide[b])) for a, b in combinations(wide.columns, 2)]
            adjusted = multipletests([test[-1] for test in tests], method="bonferroni")[1] if tests else []
            rows += [(score, factor, *test[:4], test[-1], p) for test, p in zip(tests, adjusted, strict=True)]
    return pd.DataFrame(
        rows, columns=["score", "factor", "first", "second", "n_species", "difference", "p_value", "p_bonferroni"]
    )


def fm_gain(by_species: pd.DataFrame) -> pd.DataFrame:
    """What FM adds to frequency alone: the mean gain in a species' AUC, with its 95% t-interval."""
    rows = []
    for score in SCORES:
        for method, own in by_species.groupby("method", sort=False):
            wide = own.pivot(index="species", columns="feature_set", values=score)
            gain = _paired(wide["FM+Freq"] - wide["Freq"])
            rows.append((score, method, gain.n_groups, gain.mean, *gain.as_difference(), gain.p_value))
    return pd.DataFrame(rows, columns=["score", "method", "n_species", "gain", "ci_low", "ci_high", "p_value"])


def dataset_tables(
    ranking: pd.DataFrame, by_species: pd.DataFrame, chance: pd.DataFrame, species: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Each of ``TABLES`` for one dataset."""
    auc = weighted_auc(by_species).merge(chance.astype(dict.fromkeys(_FACTORS, str)), how="left", on=_FACTORS)
    tables = (ranking, auc, by_species, species, anova(by_species), pairwise(by_species), fm_gain(by_species))
    return dict(zip(TABLES, tables, strict=True))
