"""How far each feature survives a degradation."""

import numpy as np
import pandas as pd

from biopitch.analysis.fm.settings import FEATURES

COLUMNS = ["dataset", "degradation", "method", "feature", "n", "n_failed", "r_squared", "bias", "relative_bias"]


def robustness(features: pd.DataFrame) -> pd.DataFrame:
    """Squared Pearson correlation with the clean value, and the mean change, which correlation cannot see.

    ``features`` has a row per ``dataset``, ``file``, ``method`` and ``degradation``; ``none`` is clean.
    """
    is_clean = features["degradation"] == "none"
    pairs = features[~is_clean].merge(features[is_clean], on=["dataset", "file", "method"], suffixes=("", "_clean"))
    rows = []
    for key, group in pairs.groupby(COLUMNS[:3], sort=False):
        for feature in FEATURES:
            degraded, clean = group[[feature, f"{feature}_clean"]].dropna().to_numpy(float).T
            varies = len(clean) > 2 and np.ptp(clean) > 0 and np.ptp(degraded) > 0
            r_squared = np.corrcoef(clean, degraded)[0, 1] ** 2 if varies else np.nan
            bias = np.mean(degraded - clean) if len(clean) else np.nan
            relative = bias / clean.mean() if clean.any() else np.nan
            rows.append((*key, feature, len(clean), len(group) - len(clean), r_squared, bias, relative))
    return pd.DataFrame(rows, columns=COLUMNS)
