"""Cross-validated species classification with an RBF support vector machine."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from biopitch.core.arrays import Floats, Ints
from biopitch.study.config.fm import Classifier
from biopitch.study.fm.ranking import complete_recordings

_FM = ["fm_med", "fm_75pc", "fm_95pc"]
_FREQ = ["freq_05pc", "freq_med", "freq_95pc"]
FEATURE_SETS = {"FM": _FM, "Freq": _FREQ, "Top-2": ["freq_med", "fm_75pc"], "FM+Freq": _FM + _FREQ}
# From probabilities; from votes in the same folds; and from votes in folds that ignore recordists.
SCORES = ["auc", "auc_hard_labels", "auc_paper_protocol"]
SPECIES_COLUMNS = ["method", "feature_set", "species", "n_recordings", *SCORES]
CHANCE_COLUMNS = ["method", "feature_set", "permutation_auc", "permutation_auc_95pc", "permutation_p"]


class Fold(NamedTuple):
    train: Ints
    test: Ints


class Classified(NamedTuple):
    areas: pd.DataFrame  # of SPECIES_COLUMNS
    chance: pd.DataFrame  # of CHANCE_COLUMNS
    species: pd.DataFrame  # from count_species


def make_folds(species: Ints, groups: Ints, n_folds: int, seed: int) -> list[Fold]:
    """Species are spread evenly, and no group is split."""
    count = max(2, min(n_folds, len(set(groups)), np.bincount(species).max()))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # species rarer than the folds
        folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(species, species, groups)
        return [Fold(train, test) for train, test in folds if len(test)]


def held_out_probabilities(features: Floats, species: Ints, folds: list[Fold], seed: int) -> Floats:
    """For each recording, the probability of each species, from log-transformed and standardised features."""
    features = np.log1p(np.abs(features))
    probabilities = np.zeros((len(features), species.max() + 1))
    for train, test in folds:
        seen = np.unique(species[train])
        if len(seen) < 2:
            probabilities[np.ix_(test, seen)] = 1
            continue
        model = make_pipeline(StandardScaler(), SVC(C=1, gamma="auto", probability=True, random_state=seed))
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            probabilities[np.ix_(test, seen)] = model.fit(features[train], species[train]).predict_proba(features[test])
    return probabilities


def held_out_votes(features: Floats, species: Ints, folds: list[Fold]) -> Floats:
    """For each recording, 1 under the species that Weka's LibSVM with ``-Z`` would name, and 0 under the others."""
    votes = np.zeros((len(features), species.max() + 1))
    for train, test in folds:
        if len(set(species[train])) < 2:
            votes[test, species[train[0]]] = 1
            continue
        model = make_pipeline(MinMaxScaler(), SVC(C=1, gamma="auto")).fit(features[train], species[train])
        votes[test, model.predict(features[test])] = 1
    return votes


def species_auc(scores: Floats, species: Ints) -> Floats:
    """Each species' area under its one-against-the-rest ROC curve, over the pooled folds (Mann and Whitney's U)."""
    is_member = species[:, None] == np.arange(scores.shape[1])
    n_members = is_member.sum(0)
    rank_sums = (rankdata(scores, axis=0) * is_member).sum(0)
    return (rank_sums - n_members * (n_members + 1) / 2) / (n_members * (len(species) - n_members))


def count_species(features: pd.DataFrame, settings: Classifier) -> pd.DataFrame:
    """Every species, with whether it is classified and anything that a reader should know."""
    usable = complete_recordings(features).drop_duplicates("file").groupby("species")
    table = features.groupby("species")["file"].nunique().to_frame("n_recordings")
    table["n_usable"] = usable.size().reindex(table.index, fill_value=0)
    recordists = usable["recordist"].agg(lambda names: names[names != ""].nunique() + (names == "").sum())
    table["n_recordists"] = recordists.reindex(table.index, fill_value=0)
    table["classified"] = table["n_usable"] >= settings.min_recordings
    notes = {
        "no species: use one subfolder per species, or a manifest": table.index == "",
        f"fewer than {settings.min_recordings} usable recordings": ~table["classified"],
        "one recordist, so never in training when tested": (table["n_recordists"] == 1) & settings.group_by_recordist,
    }
    return table.assign(note=np.select(list(notes.values()), list(notes), "")).reset_index()


def _groups(recordings: pd.DataFrame, by_recordist: bool) -> Ints:
    """A number for each recordist. A recording without one is a group of its own."""
    recordist = recordings["recordist"].astype(str).str.casefold()  # a table without rows has no types
    is_grouped = (recordist != "") & by_recordist
    names = ("recordist " + recordist).where(is_grouped, "file " + recordings["file"].astype(str))
    return pd.factorize(names)[0]


def _weighted_auc(features: Floats, species: Ints, folds: list[Fold], seed: int) -> float:
    areas = species_auc(held_out_probabilities(features, species, folds, seed), species)
    return float(np.average(areas, weights=np.bincount(species)))


def classify(features: pd.DataFrame, settings: Classifier, seed: int) -> Classified:
    """For one dataset: each species' AUCs, and what FM+Freq scores with the species shuffled."""
    counts = count_species(features, settings)
    kept = complete_recordings(features)
    kept = kept[kept["species"].isin(counts.loc[counts["classified"], "species"])].sort_values("file", kind="stable")
    recordings = kept.drop_duplicates("file")
    species, names = pd.factorize(recordings["species"], sort=True)
    groups = _groups(recordings, settings.group_by_recordist)
    if len(names) < 2 or len(set(groups)) < 2 or np.bincount(species).max() < 2:
        reason = "classification needs two species and two recordists, or group_by_recordist: false"
        counts = counts.assign(note=counts["note"].where(~counts["classified"], reason), classified=False)
        return Classified(pd.DataFrame(columns=SPECIES_COLUMNS), pd.DataFrame(columns=CHANCE_COLUMNS), counts)

    sizes = np.bincount(species)
    folds = make_folds(species, groups, settings.folds, seed)
    is_grouped = len(set(groups)) < len(groups)
    ungrouped_folds = make_folds(species, _groups(recordings, False), settings.folds, seed) if is_grouped else folds
    rng = np.random.default_rng(seed)
    shuffles = [rng.permutation(species) for _ in range(settings.permutations)]
    shuffled = [(labels, make_folds(labels, groups, settings.folds, seed)) for labels in shuffles]

    rows, chance = [], []
    for method in features["method"].unique():
        for feature_set, columns in FEATURE_SETS.items():
            values = kept.loc[kept["method"] == method, columns].to_numpy(float)
            soft = species_auc(held_out_probabilities(values, species, folds, seed), species)
            hard = species_auc(held_out_votes(values, species, folds), species)
            as_paper = species_auc(held_out_votes(values, species, ungrouped_folds), species) if is_grouped else hard
            rows += [(method, feature_set, *row) for row in zip(names, sizes, soft, hard, as_paper, strict=True)]
            if feature_set == "FM+Freq" and shuffled:
                null = np.array([_weighted_auc(values, labels, own_folds, seed) for labels, own_folds in shuffled])
                p_value = (1 + np.sum(null >= np.average(soft, weights=sizes))) / (1 + len(null))
                chance.append((method, feature_set, null.mean(), np.quantile(null, 0.95), p_value))
    return Classified(pd.DataFrame(rows, columns=SPECIES_COLUMNS), pd.DataFrame(chance, columns=CHANCE_COLUMNS), counts)
