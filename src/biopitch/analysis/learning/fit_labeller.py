"""Learn a labeller from labelled calls, with the unlabelled ones as their neighbours."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve
from scipy.ndimage import maximum_filter1d
from scipy.special import log_softmax, softmax

from biopitch.analysis.learning.appearance import band_of, squared_distances
from biopitch.analysis.learning.folds import assign_folds
from biopitch.analysis.learning.labeller import Encoder, Example, Labeller, SongContext, in_order
from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.learning.song import MOST_NEIGHBOURS, Song, level_db, tracks_of
from biopitch.core.arrays import Bools, Floats, Ints, evenly_spread
from biopitch.core.box import Band

_CONTEXT_WEIGHT = 0.5
_N_FOLDS = 3
_SHRINKAGE = 1 / 40  # of all the variance within labels, added in every direction
_LEAST_VARIANCE = 0.05  # as between two renditions of one note, for labels with one example or identical ones
_TEMPERATURES = 2.0 ** np.arange(-2, 9, 0.25)
_FAINT_WEIGHT = 0.3  # of the fainter half of a recording that has one label, since other animals call in it too
_RUNS = 0.8  # of successive calls must share their label, for it to be tried as the caller's,
_FEWEST_PAIRS = 30  # out of at least this many
_MOST_EXAMPLES = 400
_REACH_PERCENTILE, _REACH_MARGIN = 95, 1.15  # of the distances from held-out calls to the nearest example
_LEAST_REACH = 0.55  # what noise and another box do to one and the same call
_BAND_SAMPLE = 2000
_NEVER = -1e9  # a log likelihood


class _Labelled(NamedTuple):
    rows: Bools  # among all the calls
    classes: Ints
    weights: Floats
    folds: Ints
    n_classes: int


def learn_labeller(
    calls: pd.DataFrame, labels: "pd.Series[str]", context_weight: float = _CONTEXT_WEIGHT, *, may_use_song: bool = True
) -> Labeller:
    """``calls`` have the columns ``LABELLER_NEEDS``, and ``labels`` is empty for some. At least one is not."""
    calls = in_order(calls)
    calls = calls[maximum_filter1d(labels.loc[calls.index] != "", 2 * MOST_NEIGHBOURS + 1)]
    labels = labels.loc[calls.index]
    rows = (labels != "").to_numpy()
    names, classes = np.unique(labels[rows].to_numpy(str), return_inverse=True)
    folds = assign_folds(calls["file"][rows], labels[rows], _N_FOLDS).of_call
    known = _Labelled(rows, classes, _weights(calls[rows], labels[rows]), folds, len(names))

    plain = Encoder(
        band=band_of(evenly_spread(calls[PATCH][rows].tolist(), _BAND_SAMPLE)), context_weight=context_weight
    )
    encoders = [
        plain,
        *([_with_song(plain, calls, rows)] if may_use_song and _come_in_runs(calls[rows], classes) else []),
    ]
    trials = [_try(encoder, calls, known) for encoder in encoders]
    best = max(trials, key=lambda trial: trial.accuracy)
    weights, biases = _discriminant(best.vectors, known, np.ones(len(classes), bool))
    return Labeller(
        labels=names.tolist(),
        encoder=best.encoder,
        weights=weights / best.temperature,
        biases=biases / best.temperature,
        examples=_examples(calls[rows], plain, known),
    )


def _weights(calls: pd.DataFrame, labels: "pd.Series[str]") -> Floats:
    """Every label counts alike, and a recording of many calls for less than their number."""
    by_file = labels.groupby(calls["file"])
    is_faint = level_db(calls) < level_db(calls).groupby(calls["file"]).transform("median")
    weights = (
        np.where(is_faint & (by_file.transform("nunique") == 1), _FAINT_WEIGHT, 1) / by_file.transform("size") ** 0.5
    )
    return (weights / weights.groupby(labels).transform("sum")).to_numpy()


def _come_in_runs(calls: pd.DataFrame, classes: Ints) -> bool:
    is_same = (np.diff(classes) == 0)[np.diff(tracks_of(calls)) == 0]
    return len(is_same) >= _FEWEST_PAIRS and bool(is_same.mean() > _RUNS)


def _with_song(plain: Encoder, calls: pd.DataFrame, rows: Bools) -> Encoder:
    intervals_s = np.diff(calls["begin_s"])[np.diff(tracks_of(calls)) == 0]
    period_s = float(max(np.median(intervals_s), np.median(calls["end_s"] - calls["begin_s"])))
    features = pd.DataFrame(Song(calls, Band(*plain.band), period_s).features(plain.vectors(calls))[rows])
    spreads = features.std().where(lambda spread: spread > 1e-3, 1)
    return plain.changed(song=SongContext(period_s=period_s, means=features.mean().fillna(0), spreads=spreads))


def _discriminant(vectors: Floats, known: _Labelled, is_used: Bools) -> tuple[Floats, Floats]:
    """Weights and biases that give each label's log likelihood, less a constant. A label without calls never wins."""
    vectors, classes, weights = vectors[is_used], known.classes[is_used], known.weights[is_used]
    shares = (classes == np.arange(known.n_classes)[:, None]) * weights
    means = shares @ vectors / (shares.sum(1, keepdims=True) + 1e-12)
    off = ((vectors - means[classes]) * np.sqrt(weights / weights.sum())[:, None]).astype("f4")
    covariance = (off.T @ off).astype(float)
    covariance[np.diag_indices_from(covariance)] += _SHRINKAGE * max(np.trace(covariance), _LEAST_VARIANCE)
    directions = solve(covariance, means.T, assume_a="pos")
    return directions, np.where(shares.any(1), -np.sum(means.T * directions, axis=0) / 2, _NEVER)


class _Trial(NamedTuple):
    encoder: Encoder
    vectors: Floats  # of the labelled calls
    accuracy: float
    temperature: float  # by which log likelihoods are divided, so that the probabilities hold for new calls


def _try(encoder: Encoder, calls: pd.DataFrame, known: _Labelled) -> _Trial:
    vectors = encoder.vectors(calls)[known.rows] if encoder.song else encoder.vectors(calls[known.rows])
    held_out = np.zeros((len(vectors), known.n_classes))
    for fold in np.unique(known.folds) if np.ptp(known.folds) else ():
        weights, biases = _discriminant(vectors, known, known.folds != fold)
        held_out[known.folds == fold] = vectors[known.folds == fold] @ weights + biases
    temperature = _temperature(held_out, known)
    voted = encoder.voted(calls[known.rows], softmax(held_out / temperature, axis=1))
    accuracy = float(known.weights @ (voted.argmax(1) == known.classes))
    if encoder.song:
        sharpness = 1 / _temperature(np.where(held_out > _NEVER / 2, np.log(voted + 1e-9), _NEVER), known)
        encoder = encoder.changed(song=encoder.song.changed(sharpness=sharpness))
    return _Trial(encoder, vectors, accuracy, temperature)


def _temperature(log_likelihoods: Floats, known: _Labelled) -> float:
    """That under which the held-out calls' own labels are likeliest."""
    is_possible = log_likelihoods > _NEVER / 2
    doubt = 1 / (len(known.classes) + 2)  # by Laplace's rule, a few calls without a mistake do not rule one out
    targets = ((1 - doubt) * np.eye(known.n_classes)[known.classes] + doubt / known.n_classes) * is_possible
    weights = known.weights * is_possible[np.arange(len(targets)), known.classes]
    fits = [weights @ np.sum(targets * log_softmax(log_likelihoods / each, axis=1), axis=1) for each in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmax(fits)]) if np.ptp(fits) else 1.0


def _examples(calls: pd.DataFrame, encoder: Encoder, known: _Labelled) -> list[Example]:
    """Some calls of each label, with how far from them that label's other calls lie."""
    per_class = max(_N_FOLDS, _MOST_EXAMPLES // known.n_classes)
    by_class = [np.flatnonzero(known.classes == number).tolist() for number in range(known.n_classes)]
    chosen = np.concatenate([evenly_spread(rows, per_class) for rows in by_class])
    vectors = encoder.own_appearance(calls)
    distances = np.sqrt(squared_distances(vectors, vectors[chosen]))
    nearest = np.where(known.folds[:, None] == known.folds[chosen], np.inf, distances).min(1)
    nearest = pd.Series(nearest).where(np.isfinite)
    usual = np.fmax(nearest.quantile(0.75), _LEAST_REACH / _REACH_MARGIN)
    reaches = (
        _REACH_MARGIN * np.fmax(nearest.groupby(known.classes).quantile(_REACH_PERCENTILE / 100), usual).to_numpy()
    )
    return [Example(calls[PATCH].iat[row], round(float(reaches[known.classes[row]]), 3)) for row in chosen]
