"""A call among its neighbours. A species or an individual shows in the sequence more than in one note."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from biopitch.analysis.learning.appearance import traits
from biopitch.analysis.learning.patch import PATCH
from biopitch.core.arrays import Floats
from biopitch.core.box import Band

SONG_NEEDS = (
    *("f0_median_hz", "f0_05pc_hz", "f0_95pc_hz", "f0_start_hz", "f0_end_hz", "peak_hz", "bandwidth_hz"),
    *("fm_med_oct_per_s", "fm_95pc_oct_per_s", "n_inflections", "n_gaps", "n_leaps", "voiced_fraction"),
    *("entropy", "hnr_db", "snr_db", "above_background_db"),
)

MOST_NEIGHBOURS = 50  # on each side
_SAME_CALLER_DB, _SAME_CALLER_OCT = 8, 1.5  # a neighbour that differs this much in level or pitch counts for less
_PAUSE_PERIODS = 16  # any longer interval is a pause between songs
_RATE_PERIODS = 4  # over which the rate of calls is taken
_UNLIKE = 1.5  # the distance in appearance to a neighbour that is not there


class Song:
    """The calls of some recordings, in order of recording, channel and time."""

    def __init__(self, calls: pd.DataFrame, band: Band, period_s: float) -> None:
        """``period_s`` is the usual time from one call's beginning to the next's."""
        self._calls = calls
        self._period_s = period_s
        self._lengths_s = (calls["end_s"] - calls["begin_s"]).to_numpy()
        self._traits = traits(calls[PATCH].tolist(), band)
        self._track = tracks_of(calls)
        self._begin_s = calls["begin_s"].to_numpy()
        self._level_db = level_db(calls).fillna(0).to_numpy()

    def _periods_apart(self, step: int) -> Floats:
        """From each call to the one so many places on, in periods; infinite into another recording or channel."""
        periods = (self._begin_s[step:] - self._begin_s[:-step]) / self._period_s
        return np.where(self._track[step:] == self._track[:-step], periods, np.inf)

    def nearness(self, periods: float) -> csr_array:
        """By (call, neighbour), from 0 to 1: how likely the two are one caller's, within about so many periods."""
        n_calls = len(self._begin_s)
        steps = range(1, min(MOST_NEIGHBOURS + 1, n_calls))
        weights = []
        for step in steps:
            level_db, centre = (values[step:] - values[:-step] for values in (self._level_db, self._traits.centre))
            apart = np.array(
                [self._periods_apart(step) / periods, level_db / _SAME_CALLER_DB, centre / _SAME_CALLER_OCT]
            )
            weights.append(np.exp(-np.sum(apart**2, axis=0) / 2))
        offsets = [0, *steps, *(-step for step in steps)]
        return diags_array([np.ones(n_calls), *weights, *weights], offsets=offsets, format="csr")

    def mean_nearby(self, values: Floats, periods: float) -> Floats:
        """``values`` are by (call, anything)."""
        nearness = self.nearness(periods)
        return nearness @ values / nearness.sum(1)[:, None]

    def features(self, appearance: Floats) -> Floats:
        """By (call, feature): its measures, its rhythm, and how far it repeats its neighbours. NaN where undefined."""
        calls = self._calls
        pitch = np.log2(calls[["f0_median_hz", "f0_05pc_hz", "f0_95pc_hz"]].T.fillna(calls["peak_hz"]).T)
        ratios = [("f0_95pc_hz", "f0_05pc_hz"), ("f0_end_hz", "f0_start_hz"), ("bandwidth_hz", "peak_hz")]
        counts = calls[["fm_med_oct_per_s", "fm_95pc_oct_per_s", "n_inflections"]].assign(
            breaks=calls["n_gaps"] + calls["n_leaps"]
        )
        nearness = self.nearness(_RATE_PERIODS)
        return np.column_stack(
            [
                *self._traits,
                pitch,
                *(np.log2((calls[upper] / calls[lower]).clip(lower=1e-3)) for upper, lower in ratios),
                np.log2(1 + counts),
                calls[["voiced_fraction", "entropy", "hnr_db"]],
                *self._to_each_side(
                    np.log2(self._periods_apart(1).clip(0.05, _PAUSE_PERIODS)), np.log2(_PAUSE_PERIODS)
                ),
                *(sum(self._to_each_side(self._unlikeness(appearance, step), _UNLIKE)) for step in (1, 2)),
                np.log2(nearness.sum(1)),
                np.sqrt(nearness @ self._lengths_s / self._period_s),
            ]
        )

    def _unlikeness(self, appearance: Floats, step: int) -> Floats:
        distance = np.linalg.norm(appearance[step:] - appearance[:-step], axis=1)
        return np.where(self._periods_apart(step) < _PAUSE_PERIODS, distance.clip(max=_UNLIKE), _UNLIKE)

    def _to_each_side(self, between: Floats, at_the_ends: float) -> tuple[Floats, Floats]:
        """Values between pairs of calls, as each call's to the one before and to the one after."""
        ends = np.full(len(self._begin_s) - len(between), at_the_ends)
        return np.append(ends, between), np.append(between, ends)


def tracks_of(calls: pd.DataFrame) -> Floats:
    """A number for each channel of each recording."""
    return calls.groupby(["file", "channel"], sort=False, dropna=False).ngroup().to_numpy()


def level_db(calls: pd.DataFrame) -> "pd.Series[float]":
    """Only found calls have the finder's level."""
    return calls["above_background_db"].fillna(calls["snr_db"])
