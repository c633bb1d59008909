"""Divide labelled calls for cross-validation."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.core.arrays import Ints


class Folds(NamedTuple):
    of_call: Ints
    are_recordings: bool  # whether whole recordings are held out, as new ones would be


def assign_folds(files: "pd.Series[str]", labels: "pd.Series[str]", n_folds: int) -> Folds:
    """Whole recordings, if most labels occur in several; or else runs of each label's calls, in the order given."""
    if (files.groupby(labels).nunique() > 1).mean() > 0.5:
        commonest = labels.groupby(files).agg(lambda own: own.mode().iloc[0]).sort_values(kind="stable")
        fold_of = pd.Series(np.arange(len(commonest)) % n_folds, commonest.index)
        return Folds(files.map(fold_of).to_numpy(), are_recordings=True)
    by_label = labels.groupby(labels)
    return Folds((n_folds * by_label.cumcount() // by_label.transform("size")).to_numpy(), are_recordings=False)
