"""Rank features by information gain, after Fayyad and Irani's MDL discretisation as Weka does it."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from biopitch.analysis.fm.settings import FEATURES
from biopitch.core.arrays import Floats


def _entropy(counts: Floats) -> Floats:
    """Bits, along the last axis."""
    total = counts.sum(-1)
    return (xlogy(total, total) - xlogy(counts, counts).sum(-1)) / (total * np.log(2))


def _intervals(values: Floats, classes: Floats) -> list[Floats]:
    """Class counts in each interval, for sorted values and their one-hot classes."""
    n, counts = len(values), classes.sum(0)
    cuts = np.flatnonzero(np.diff(values) > 0) + 1
    if not len(cuts):
        return [counts]
    left = classes.cumsum(0)[cuts - 1]
    remaining = (cuts * _entropy(left) + (n - cuts) * _entropy(counts - left)) / n
    best = int(np.argmax(remaining <= remaining.min() + 1e-12))
    gain = _entropy(counts) - remaining[best]
    sides = np.stack([counts, left[best], counts - left[best]])
    present = (sides > 0).sum(1)
    # Weka's "better encoding" counts the possible cuts where the textbook has n - 1.
    cost = np.log2(len(cuts)) + np.log2(3.0 ** present[0] - 2) + (present * _entropy(sides)) @ [-1, 1, 1]
    if gain <= 1e-12 or gain <= cost / n:
        return [counts]
    cut = cuts[best]
    return _intervals(values[:cut], classes[:cut]) + _intervals(values[cut:], classes[cut:])


def information_gain(table: pd.DataFrame, species: pd.Series) -> list[float]:
    """Bits of species identity in each column; exactly 0 where no cut is worth its cost."""
    classes = pd.get_dummies(species).to_numpy(float)
    gains = []
    for values in table.to_numpy(float).T:
        order = np.argsort(values, kind="stable")
        counts = np.array(_intervals(values[order], classes[order]))
        gain = _entropy(counts.sum(0)) - counts.sum(1) @ _entropy(counts) / len(values)
        gains.append(float(gain) if len(counts) > 1 else 0.0)
    return gains


def weka_information_gain(table: pd.DataFrame, species: pd.Series) -> list[float]:
    """The same, from Weka itself. Needs python-weka-wrapper3 and a Java runtime."""
    from weka.attribute_selection import ASEvaluation
    from weka.core import jvm
    from weka.core.dataset import Attribute, Instance, Instances

    jvm.start(packages=False, max_heap_size="512m")
    codes, names = pd.factorize(species)
    attributes = [Attribute.create_numeric(f"feature{i}") for i in range(table.shape[1])]
    attributes.append(Attribute.create_nominal("species", [f"species{i}" for i in range(len(names))]))
    data = Instances.create_instances("features", attributes, len(table))
    for row in np.column_stack([table.to_numpy(float), codes]):
        data.add_instance(Instance.create_instance(row))
    data.class_is_last()
    evaluator = ASEvaluation(classname="weka.attributeSelection.InfoGainAttributeEval")
    evaluator.build_evaluator(data)
    return [float(evaluator.jobject.evaluateAttribute(i)) for i in range(table.shape[1])]


def complete_recordings(features: pd.DataFrame) -> pd.DataFrame:
    """One dataset's rows for recordings that have a species and every method's features."""
    usable = features[list(FEATURES)].notna().all(axis=1) & (features["species"] != "")
    return features[usable.groupby(features["file"]).transform("all").astype(bool)]


def rank(features: pd.DataFrame, engine: str = "builtin") -> pd.DataFrame:
    """``feature``, ``method``, ``information_gain`` and ``rank`` for one dataset."""
    features = complete_recordings(features)
    if features["species"].nunique() < 2:
        return pd.DataFrame(columns=["feature", "method", "information_gain", "rank"])
    wide = features.pivot(index=["file", "species"], columns="method", values=list(FEATURES))
    species = pd.Series(wide.index.get_level_values("species"))
    gains = (weka_information_gain if engine == "weka" else information_gain)(wide, species)
    table = pd.DataFrame(list(wide.columns), columns=["feature", "method"]).assign(information_gain=np.round(gains, 10))
    table = table.sort_values("information_gain", ascending=False, kind="stable", ignore_index=True)
    return table.assign(rank=np.arange(1, len(table) + 1))
