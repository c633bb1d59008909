"""Cross-validated species classification with an RBF support vector machine."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from biopitch.core.arrays import Floats, Ints
from biopitch.study.fm.ranking import complete_recordings

_FM, _FREQ = ["fm_med", "fm_75pc", "fm_95pc"], ["freq_05pc", "freq_med", "freq_95pc"]
FEATURE_SETS = {"FM": _FM, "Freq": _FREQ, "Top-2": ["freq_med", "fm_75pc"], "FM+Freq": _FM + _FREQ}
SPECIES_COLUMNS = ["method", "feature_set", "species", "n_recordings", "auc", "auc_hard_labels"]
CHANCE_COLUMNS = ["method", "feature_set", "permutation_auc", "permutation_auc_95pc", "permutation_p"]


def make_folds(species: Ints, groups: Ints, n_folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Training and test rows; species are spread evenly, and no group is split."""
    count = max(2, min(n_folds, len(set(groups)), np.bincount(species).max()))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # species rarer than the folds
        folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(species, species, groups)
        return [(train, test) for train, test in folds if len(test)]


def held_out_scores(x: Floats, species: Ints, folds: list[tuple[Ints, Ints]], *, hard: bool, seed: int) -> Floats:
    """Per recording and species: a probability or, if ``hard``, a vote as from Weka's LibSVM with ``-Z``."""
    scores = np.zeros((len(x), species.max() + 1))
    x = x if hard else np.log1p(np.abs(x))
    for train, test in folds:
        seen = np.unique(species[train])
        if len(seen) < 2:
            scores[np.ix_(test, seen)] = 1
        elif hard:
            model = make_pipeline(MinMaxScaler(), SVC(C=1, gamma="auto")).fit(x[train], species[train])
            scores[test, model.predict(x[test])] = 1
        else:
            model = make_pipeline(StandardScaler(), SVC(C=1, gamma="auto", probability=True, random_state=seed))
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                scores[np.ix_(test, seen)] = model.fit(x[train], species[train]).predict_proba(x[test])
    return scores


def species_auc(scores: Floats, species: Ints) -> Floats:
    """Each species' area under its one-against-the-rest ROC curve, over the pooled folds."""
    member = species[:, None] == np.arange(scores.shape[1])
    n = member.sum(0)
    return ((rankdata(scores, axis=0) * member).sum(0) - n * (n + 1) / 2) / (n * (len(species) - n))


def count_species(features: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    """Every species, with whether it is classified and anything that a reader should know."""
    usable = complete_recordings(features).drop_duplicates("file").groupby("species")
    table = features.groupby("species")["file"].nunique().to_frame("n_recordings")
    table["n_usable"] = usable.size().reindex(table.index, fill_value=0)
    recordists = usable["recordist"].agg(lambda names: names[names != ""].nunique() + (names == "").sum())
    table["n_recordists"] = recordists.reindex(table.index, fill_value=0)
    table["classified"] = table["n_usable"] >= settings["min_recordings"]
    table["note"] = np.select(
        [table.index == "", ~table["classified"], (table["n_recordists"] == 1) & settings["group_by_recordist"]],
        [
            "no species: use one subfolder per species, or a manifest",
            f"fewer than {settings['min_recordings']} usable recordings",
            "one recordist, so never in training when tested",
        ],
        "",
    )
    return table.reset_index()


def classify(features: pd.DataFrame, settings: Mapping[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """For one dataset: each species' AUCs, the permutation baseline, and ``count_species``."""
    counts, seed = count_species(features, settings), settings["seed"]
    kept = complete_recordings(features)
    kept = kept[kept["species"].isin(counts.loc[counts["classified"], "species"])].sort_values("file", kind="stable")
    recordings = kept.drop_duplicates("file")
    species, names = pd.factorize(recordings["species"], sort=True)
    recordist = recordings["recordist"].str.casefold()
    groups = pd.factorize(
        recordist.where((recordist != "") & settings["group_by_recordist"], "\0" + recordings["file"])
    )[0]
    if len(names) < 2 or len(set(groups)) < 2 or np.bincount(species).max() < 2:
        reason = "classification needs two species and two recordists, or group_by_recordist: false"
        counts = counts.assign(note=counts["note"].where(~counts["classified"], reason), classified=False)
        return pd.DataFrame(columns=SPECIES_COLUMNS), pd.DataFrame(columns=CHANCE_COLUMNS), counts

    def areas(x: Floats, labels: Ints, folds: list[tuple[Ints, Ints]], hard: bool = False) -> Floats:
        return species_auc(held_out_scores(x, labels, folds, hard=hard, seed=seed), labels)

    rng, sizes = np.random.default_rng(seed), np.bincount(species)
    folds = make_folds(species, groups, settings["folds"], seed)
    shuffles = [rng.permutation(species) for _ in range(settings["permutations"])]
    shuffled_folds = [make_folds(labels, groups, settings["folds"], seed) for labels in shuffles]
    rows, chance = [], []
    for method in features["method"].unique():
        for name, columns in FEATURE_SETS.items():
            x = kept.loc[kept["method"] == method, columns].to_numpy(float)
            soft, hard = areas(x, species, folds), areas(x, species, folds, hard=True)
            rows += [(method, name, *row) for row in zip(names, sizes, soft, hard, strict=True)]
            if name == "FM+Freq" and shuffles:
                null = (
                    np.array([areas(x, *pair) for pair in zip(shuffles, shuffled_folds, strict=True)]) @ sizes / len(x)
                )
                p_value = (1 + np.sum(null >= soft @ sizes / len(x))) / (1 + len(null))
                chance.append((method, name, null.mean(), np.quantile(null, 0.95), p_value))
    return pd.DataFrame(rows, columns=SPECIES_COLUMNS), pd.DataFrame(chance, columns=CHANCE_COLUMNS), counts
