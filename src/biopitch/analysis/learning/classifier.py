"""Tell the calls that a user wants from other sounds.

Wanted calls alone give a prior: a sound is wanted if its traits lie within their range. Unwanted sounds
correct that prior near themselves, by kernel logistic regression. So five examples and a thousand verdicts go the
same way.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from biopitch.analysis.learning.appearance import Traits, appearance, band_of, squared_distances, traits
from biopitch.analysis.learning.logistic import fit_logistic
from biopitch.analysis.learning.stored import Array, Patch, Stored
from biopitch.core.arrays import Bools, Floats
from biopitch.core.box import Band


class Observation(NamedTuple):
    """A sound, as the classifier knows it."""

    patch: Patch
    above_background_db: float
    below_loudest_db: float  # of all that sounds in the band for some seconds around


_DB_PER_DOUBLING = 6
# Even identical examples leave this much.
_LEAST_TRAIT_SPREADS = {"centre": 0.15, "length": 0.4, "spread": 0.2, "tonality": 0.35, "sweep": 0.11}
_LEAST_LEVEL_SPREADS = (1.3, 0.9)  # over the background, and under the loudest
_LEAST_SPREADS = np.array([*(_LEAST_TRAIT_SPREADS[name] for name in Traits._fields), *_LEAST_LEVEL_SPREADS])
# A verdict speaks for sounds of a far other level too, since a caller's distance changes.
_VERDICT_SPREADS = np.array([*_LEAST_SPREADS[:-2], 4.0, 2.5])
_N_TRAITS = len(Traits._fields)
# Calls that vary little are of one type. Those that vary much come from a repertoire, which a few examples understate.
_WIDEST_FACTOR = 3  # times their own spread,
_REPERTOIRE_OCT = 0.4  # reached where that is this large
_MOST_UNLIKE = 4.5  # spreads, at which the prior is even, where nothing says what else is about
# Where the unwanted sounds are known, an unlike call is likelier to be the animal's. And a wrong row can be seen and
# rejected in the next round, while a dropped call cannot.
_MOST_UNLIKE_OF_KNOWN = 8.0
_FEWEST_UNWANTED = 5  # for them to count as known
_PER_SPREAD = 1.2  # of log odds
_CONTEXT_WEIGHT = 0.3
# How far verdicts may move the log odds, as standard deviations:
_OVERALL = 2.0  # everywhere,
_STRICTNESS = 0.5  # for each spread by which a sound is unlike the wanted ones,
_TREND = 0.3  # for each spread of each trait,
_BY_TRAITS, _TRAITS_REACH = 1.5, 4.0  # for sounds whose traits lie within so many spreads,
_BY_APPEARANCE, _APPEARANCE_REACH = 2.5, 0.7  # and for those whose patches lie this close
_WIDEST_TREND = 4  # spreads
_JITTER = 0.05  # so that two identical sounds with opposite verdicts can be learned from
MOST_KEPT = 300  # of the wanted, and of the unwanted, so that a model stays small and quick


def _traits(sounds: Sequence[Observation], band: Band) -> Floats:
    levels_db = np.array([(sound.above_background_db, -sound.below_loudest_db) for sound in sounds])
    return np.column_stack([*traits([sound.patch for sound in sounds], band), levels_db / _DB_PER_DOUBLING])


class _Features(NamedTuple):
    unlikeness: Floats  # how far outside the wanted calls it lies, in spreads over all traits together
    traits: Floats  # in spreads from the wanted calls' means
    appearance: Floats


class Classifier(Stored):
    band: tuple[float, float]
    means: Array  # of the wanted calls' traits and levels
    spreads: Array
    most_unlike: float  # spreads, at which the prior is even
    known: tuple[Observation, ...]
    coefficients: Array  # one for each known sound

    def probability(self, sounds: Sequence[Observation]) -> Floats:
        """That each is wanted."""
        features = self._features(sounds)
        return expit(self._prior_log_odds(features) + self._kernel(features) @ self.coefficients)

    def _features(self, sounds: Sequence[Observation]) -> _Features:
        band = Band(*self.band)
        vectors = appearance([sound.patch for sound in sounds], band, _CONTEXT_WEIGHT)
        off = _traits(sounds, band) - self.means
        widening = np.interp(self.spreads, [0, _REPERTOIRE_OCT], [1, _WIDEST_FACTOR])
        widening[_N_TRAITS:] = 1  # levels vary widely already
        z_scores = off / np.hypot(widening * self.spreads, _LEAST_SPREADS)
        z_scores[:, _N_TRAITS:] = z_scores[:, _N_TRAITS:].clip(max=0)  # no call is too loud
        return _Features(np.linalg.norm(z_scores, axis=1), off / np.hypot(self.spreads, _VERDICT_SPREADS), vectors)

    @cached_property
    def _known_features(self) -> _Features:
        return self._features(self.known)

    def _kernel(self, new: _Features) -> Floats:
        """By (sound, known sound): how far a verdict on the one speaks for the other."""
        known = self._known_features
        new_trend, known_trend = (each.traits.clip(-_WIDEST_TREND, _WIDEST_TREND) for each in (new, known))
        like_traits = np.exp(-squared_distances(new.traits, known.traits) / _TRAITS_REACH**2)
        like_appearance = np.exp(-squared_distances(new.appearance, known.appearance) / _APPEARANCE_REACH**2)
        return (
            _OVERALL**2
            + _STRICTNESS**2 * np.outer(*((each.unlikeness - 1).clip(0, _MOST_UNLIKE) for each in (new, known)))
            + _TREND**2 * new_trend @ known_trend.T
            + _BY_TRAITS**2 * like_traits
            + _BY_APPEARANCE**2 * like_appearance
        )

    def _prior_log_odds(self, features: _Features) -> Floats:
        return _PER_SPREAD * (self.most_unlike - features.unlikeness)


def learn_classifier(sounds: Sequence[Observation], is_wanted: Bools, *, all_marked: bool = False) -> Classifier:
    """At least one sound is wanted."""
    known = tuple(sounds)
    band = band_of([sound.patch for sound in known])
    own = _traits(known, band)[is_wanted]
    classifier = Classifier(
        band=band,
        means=own.mean(0),
        spreads=own.std(0),
        most_unlike=_MOST_UNLIKE_OF_KNOWN if all_marked or np.sum(~is_wanted) >= _FEWEST_UNWANTED else _MOST_UNLIKE,
        known=known,
        coefficients=np.zeros(len(known)),
    )

    features = classifier._known_features
    # On a root of the kernel, the regression is an ordinary one.
    root = np.linalg.cholesky(classifier._kernel(features) + _JITTER * np.eye(len(known)))
    ones = np.ones(len(known))
    on_root = fit_logistic(
        root, classifier._prior_log_odds(features), is_wanted.astype(float), weights=ones, penalties=ones
    )
    return classifier.changed(coefficients=np.linalg.solve(root.T, on_root))
