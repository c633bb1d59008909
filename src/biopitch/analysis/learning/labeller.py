"""Give each call a label, such as its type, individual or species, by linear discriminant analysis."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from biopitch.analysis.bouts.grouping import counts_as_call
from biopitch.analysis.learning.appearance import appearance, squared_distances
from biopitch.analysis.learning.patch import PATCH
from biopitch.analysis.learning.song import SONG_NEEDS, Song
from biopitch.analysis.learning.stored import Array, Patch, Stored
from biopitch.core.arrays import Bools, Floats
from biopitch.core.box import Band

APPEARANCE_NEEDS = ("file", "status", "channel", "begin_s", "end_s", PATCH)
LABELLER_NEEDS = (*APPEARANCE_NEEDS, *SONG_NEEDS)

_FEATURE_PERIODS, _VOTE_PERIODS = 10, 30  # over which neighbours lend a call their features, and their probabilities
_APPEARANCE_WEIGHT = 4  # beside features in standard deviations
_SPREAD_WEIGHT = 1.5  # since the neighbours' spreads vary less than their means
_WIDEST_FEATURE = 4  # standard deviations
_CALLS_AT_ONCE = 4000  # bounds memory,
_OVERLAP = 250  # with this many more on each side, which is beyond the reach of any neighbour's neighbour


class SongContext(Stored):
    """For labels that are the caller's, and so hold for a whole song."""

    period_s: float  # the usual time from one call's beginning to the next's
    means: Array  # of ``Song.features``
    spreads: Array
    sharpness: float = 1.0  # a power of the neighbours' mean probabilities, which by themselves are too modest


class Example(NamedTuple):
    patch: Patch
    reach: float  # a call further than this from every example is unlike every label


class Encoder(Stored):
    """From calls to the vectors that are classified."""

    band: tuple[float, float]
    context_weight: float  # of what sounds just before and after a call
    song: SongContext | None = None

    def own_appearance(self, calls: pd.DataFrame) -> Floats:
        return appearance(calls[PATCH].tolist(), Band(*self.band), context_weight=0)

    def vectors(self, calls: pd.DataFrame) -> Floats:
        """``calls`` are as ``in_order`` gives them."""
        own = appearance(calls[PATCH].tolist(), Band(*self.band), self.context_weight)
        if not self.song:
            return own
        song = Song(calls, Band(*self.band), self.song.period_s)
        features = np.nan_to_num((song.features(own) - self.song.means) / self.song.spreads)
        features = features.clip(-_WIDEST_FEATURE, _WIDEST_FEATURE)
        mean, mean_square = np.split(song.mean_nearby(np.hstack([features, features**2]), _FEATURE_PERIODS), 2, axis=1)
        spread = np.sqrt((mean_square - mean**2).clip(min=0))
        return np.hstack([_APPEARANCE_WEIGHT * own, features, mean, _SPREAD_WEIGHT * spread], dtype="f4")

    def voted(self, calls: pd.DataFrame, probabilities: Floats) -> Floats:
        if not self.song:
            return probabilities
        mean = Song(calls, Band(*self.band), self.song.period_s).mean_nearby(probabilities, _VOTE_PERIODS)
        return softmax(self.song.sharpness * np.log(mean + 1e-9), axis=1)


class Labeller(Stored):
    labels: tuple[str, ...]
    encoder: Encoder
    weights: Array  # by (feature, label)
    biases: Array
    examples: tuple[Example, ...]

    def label(self, calls: pd.DataFrame) -> pd.DataFrame:
        """``label`` and ``probability`` for rows of calls.csv that hold whole recordings, with their patches.

        Both are empty for a row that is no call, and for a call that is unlike every label.
        """
        ordered = in_order(calls)
        labelled = pd.DataFrame({"label": "", "probability": np.nan}, index=calls.index)
        for start in range(0, len(ordered), _CALLS_AT_ONCE):
            first = max(0, start - _OVERLAP)
            around = ordered.iloc[first : start + _CALLS_AT_ONCE + _OVERLAP]
            probabilities = softmax(self.encoder.vectors(around) @ self.weights + self.biases, axis=1)
            probabilities = self.encoder.voted(around, probabilities)
            is_wanted = np.isin(np.arange(first, first + len(around)) // _CALLS_AT_ONCE, start // _CALLS_AT_ONCE)
            is_wanted &= self._is_familiar(around)
            rows = around.index[is_wanted]
            labelled.loc[rows, "label"] = np.array(self.labels, object)[probabilities[is_wanted].argmax(1)]
            labelled.loc[rows, "probability"] = probabilities[is_wanted].max(1).round(3)
        return labelled

    @cached_property
    def _example_vectors(self) -> Floats:
        return appearance([example.patch for example in self.examples], Band(*self.encoder.band), context_weight=0)

    def _is_familiar(self, calls: pd.DataFrame) -> Bools:
        reaches = np.array([example.reach for example in self.examples])
        return np.any(
            squared_distances(self.encoder.own_appearance(calls), self._example_vectors) <= reaches**2, axis=1
        )


def in_order(calls: pd.DataFrame) -> pd.DataFrame:
    """The rows that are calls and have a patch, by recording, channel and time."""
    return calls[counts_as_call(calls) & (calls[PATCH] != "")].sort_values(
        ["file", "channel", "begin_s"], kind="stable"
    )
