"""Describe a shard's calls: one row each, and histograms that add up over any number of shards."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from biopitch.analysis.characterise import frame_measures, snr_db
from biopitch.core.arrays import Floats
from biopitch.core.reference import joined
from biopitch.io.calls import Call

COLUMNS = ["file", "selection", "snr_db", "salience", "ofr", "shr", "f0_median_hz", "duration_s", "sample_rate_hz"]
LOGARITHMIC = ("f0_hz", "duration_s", "modulation_hz_per_s")


def modulation_rates(point_s: Floats, point_hz: Floats) -> Floats:
    """Absolute slope between neighbouring annotation points, but not across gaps."""
    slopes = np.abs(np.diff(point_hz) / np.diff(point_s))
    return slopes[joined(point_s, (point_s[:-1] + point_s[1:]) / 2) & np.isfinite(slopes)]


def _histogram(quantity: str, values: Floats) -> pd.DataFrame:
    values = values[np.isfinite(values)]
    if quantity in LOGARITHMIC:
        with np.errstate(divide="ignore"):
            values = 10 ** (np.round(np.log10(values) * 500) / 500)
    else:
        values = np.round(np.minimum(values, 5), 3)
    value, count = np.unique(values, return_counts=True)
    return pd.DataFrame({"quantity": quantity, "value": value, "count": count})


def describe_calls(calls: Iterable[Call], window_ms: float, step: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Per-call means, and counts of each ``quantity`` by ``value`` over frames or annotation points."""
    rows, pooled = [], defaultdict(list)
    for call in calls:
        samples, time_s = call.samples(), call.grid(window_ms, step)
        frames = frame_measures(samples, call.rate, time_s, call.reference(time_s), window_ms / 1000)
        voiced = np.isfinite(call.reference(np.arange(len(samples)) / call.rate))
        snr, duration_s = snr_db(samples, call.rate, voiced, float(np.nanmin(call.label_hz))), call.end_s - call.begin_s
        rows.append(
            (call.file, call.selection, snr, *frames.mean(), np.nanmedian(call.label_hz), duration_s, call.rate)
        )
        slopes = modulation_rates(call.label_s, call.label_hz)
        for quantity, values in (
            *zip(LOGARITHMIC, (call.label_hz, [duration_s], slopes), strict=True),
            *frames.items(),
        ):
            pooled[str(quantity)].append(np.asarray(values, dtype=float))
    counts = [_histogram(quantity, np.concatenate(parts)) for quantity, parts in pooled.items()]
    return pd.DataFrame(rows, columns=COLUMNS), pd.concat(counts or [_histogram("f0_hz", np.empty(0))])


def quantiles(counts: pd.DataFrame, levels: list[float]) -> Floats:
    """Quantiles of one histogram; NaN if it is empty."""
    if counts.empty:
        return np.full(len(levels), np.nan)
    return np.quantile(counts["value"].to_numpy(float), levels, weights=counts["count"], method="inverted_cdf")
