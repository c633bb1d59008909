import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import require
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from biopitch.analysis.fm.analysis import METHODS
from biopitch.analysis.fm.recordings import measure
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.core.errors import InputError
from biopitch.study.config.fm import Classifier, FeatureTable
from biopitch.study.fm import statistics
from biopitch.study.fm.classify import classify, make_folds, species_auc
from biopitch.study.fm.datasets import read_features, with_species
from biopitch.study.fm.ranking import information_gain, rank

SETTINGS = Classifier(folds=5, permutations=0)
SPECIES = np.repeat(np.arange(6), 30)
RECORDIST = np.arange(180) // 5  # each records one species


def table(signal, methods=("ss",)):
    rng = np.random.default_rng(0)
    about = {
        "file": [f"{n}.wav" for n in range(180)],
        "species": SPECIES.astype(str),
        "recordist": RECORDIST.astype(str),
    }
    parts = []
    for method in methods:
        values = {name: np.exp(8 + 0.1 * rng.normal(size=180) + signal) for name in FEATURES}
        parts.append(pd.DataFrame({**about, "method": method, **values}))
    return pd.concat(parts, ignore_index=True)


def auc(features, **changes):
    return statistics.weighted_auc(classify(features, SETTINGS.model_copy(update=changes), 0).areas).set_index(
        "feature_set"
    )


def test_species_that_differ_only_in_fm():
    # Min-max scaling would crowd species whose FM grows by factors, so these lie evenly apart.
    features = table(0, methods=["ss", "dd"])
    for name in ("fm_med", "fm_75pc", "fm_95pc"):
        features[name] += 3000 * np.tile(SPECIES, 2)
    by_species, chance, _ = classify(features, Classifier(folds=5, permutations=9), 0)
    scores = statistics.weighted_auc(by_species).query("method == 'ss'").set_index("feature_set")
    assert scores.loc["FM", "auc"] > 0.97
    assert scores.loc["FM", "auc_hard_labels"] > 0.9
    assert scores.loc["Freq", "auc"] < 0.6
    assert chance["permutation_auc"].between(0.42, 0.56).all()
    assert (chance["permutation_p"] == 0.1).all()
    assert (statistics.fm_gain(by_species)["ci_low"] > 0.2).all()
    effects = statistics.anova(by_species).query("score == 'auc'").set_index("effect")
    assert effects.loc["feature_set", "p_value"] < 1e-6
    assert effects.loc["feature_set", ["df_effect", "df_error"]].tolist() == [3, 15]
    tests = statistics.pairwise(by_species).query("score == 'auc' and factor == 'feature_set'")
    means = by_species.pivot_table("auc", "species", "feature_set")
    expected = stats.ttest_rel(means["FM"], means["Freq"]).pvalue
    assert tests.iloc[0][["first", "second", "p_bonferroni"]].tolist() == ["FM", "Freq", pytest.approx(6 * expected)]


def test_shuffled_species_score_near_chance():
    features = table(SPECIES / 2).assign(species=np.random.default_rng(1).permutation(SPECIES).astype(str))
    assert auc(features)[["auc", "auc_hard_labels"]].stack().between(0.38, 0.6).all()


def test_a_feature_that_only_identifies_the_recordist_gains_nothing():
    features = table(0)
    for seed, name in enumerate(FEATURES):
        features[name] *= np.exp(np.random.default_rng(seed).normal(size=36)[RECORDIST])
    assert auc(features).loc["FM+Freq", "auc"] < 0.58
    assert auc(features, group_by_recordist=False).loc["FM+Freq", "auc"] > 0.9
    for train, test in make_folds(SPECIES, RECORDIST, 10, 0):
        assert not set(RECORDIST[train]) & set(RECORDIST[test])


def test_auc_equals_scikit_learns():
    scores = np.random.default_rng(0).dirichlet(np.ones(6), 170).round(1)
    expected = [roc_auc_score(SPECIES[:170] == n, scores[:, n]) for n in range(6)]
    np.testing.assert_allclose(species_auc(scores, SPECIES[:170]), expected)


def test_the_papers_protocol_is_plain_stratified_cross_validation():
    features = table(SPECIES / 8).sort_values("file")
    species, values = features["species"].astype(int).to_numpy(), features[["freq_med", "fm_75pc"]]
    model = make_pipeline(MinMaxScaler(), SVC(gamma=1 / 2))
    named = cross_val_predict(model, values, species, cv=make_folds(species, np.arange(180), 5, 0))
    expected = np.mean([roc_auc_score(species == number, named == number) for number in range(6)])
    assert auc(features).loc["Top-2", "auc_paper_protocol"] == pytest.approx(expected)
    assert auc(features, group_by_recordist=False).loc["Top-2", "auc_hard_labels"] == pytest.approx(expected)
    assert auc(features).loc["Top-2", "auc_hard_labels"] != pytest.approx(expected)


def test_the_interval_of_an_auc_is_over_species():
    by_species = classify(table(SPECIES / 16), SETTINGS, 0).areas.query("feature_set == 'FM'")
    expected = stats.ttest_1samp(by_species["auc"], 0).confidence_interval()
    assert statistics.weighted_auc(by_species).loc[0, ["auc_ci_low", "auc_ci_high"]].tolist() == pytest.approx(expected)


def test_rare_species_are_listed():
    features = table(SPECIES / 2)[:152]
    by_species, _, counts = classify(features, SETTINGS, 0)
    assert counts.set_index("species").loc["5", ["classified", "note"]].tolist() == [
        False,
        "fewer than 3 usable recordings",
    ]
    assert "5" not in set(by_species["species"])
    assert classify(features[:30], SETTINGS, 0).species["note"].str.contains("needs two species").all()


def test_information_gain_of_known_features():
    features = pd.DataFrame({"exact": SPECIES, "half": SPECIES // 3, "noise": np.random.default_rng(0).random(180)})
    assert information_gain(features, pd.Series(SPECIES)) == pytest.approx([np.log2(6), 1, 0])


def test_the_builtin_ranking_equals_wekas_on_real_birdsong(data):
    require(shutil.which("java"), "a Java runtime")
    folder = data / "birdsong"
    files = [path.relative_to(folder).as_posix() for path in sorted(folder.glob("*/*.*"))]
    rows = [row for file in files for row in measure(folder / file, file, list(METHODS), Analysis())]
    features = with_species(pd.DataFrame(rows), folder, folder / "manifest.csv")
    ours, wekas = (rank(features, engine).set_index(["feature", "method"]) for engine in ("builtin", "weka"))
    assert (ours["information_gain"] > 0).sum() > 14
    assert (ours["information_gain"] - wekas["information_gain"]).abs().max() < 1e-8
    assert auc(features.query("method == 'ss'"), folds=10).loc["FM+Freq", "auc"] > 0.82


def test_ready_feature_tables(tmp_path):
    layout = FeatureTable(path="a.csv", file_column="id")
    names = [f"{name}_ss" for name in FEATURES]
    (tmp_path / "a.csv").write_text(f"id,species,{','.join(names)}\n7,wren,1,2,3,4,5,6,7\n8,wren,1,2,3,4,5,6,\n")
    header = "".join(f"@attribute {name} numeric\n" for name in ["id", *names])
    (tmp_path / "a.arff").write_text(
        f"@relation r\n{header}@attribute species {{wren}}\n@data\n7,1,2,3,4,5,6,7,wren\n8,1,2,3,4,5,6,?,wren\n"
    )
    features = read_features(tmp_path / "a.csv", layout, ["ss"])
    assert features[["file", "fm_med", "status"]].to_numpy().tolist() == [["7", 5, "ok"], ["8", 5, "failed"]]
    assert features.equals(read_features(tmp_path / "a.arff", layout, ["ss"]))
    with pytest.raises(InputError, match=r"no column freq_05pc_rm.*it has id, species, freq_05pc_ss"):
        read_features(tmp_path / "a.csv", layout, ["rm"])
