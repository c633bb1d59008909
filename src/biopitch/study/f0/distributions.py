"""Describe a shard's calls: one row each, and histograms that add up over any number of shards."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from biopitch.analysis.characterise import frame_measures, snr_db
from biopitch.core.arrays import Floats, runs
from biopitch.core.reference import gaps
from biopitch.io.calls import Call

COLUMNS = ["file", "selection", "snr_db", "salience", "ofr", "shr", "f0_median_hz", "duration_s", "sample_rate_hz"]
LOGARITHMIC = ("f0_hz", "duration_s", "modulation_hz_per_s")
_REPEATS_IF_ROUNDED = 0.1  # a note with this share of steps exactly level was read off a grid of frequencies


def _without_stairs(point_s: Floats, point_hz: Floats) -> Floats:
    """A note's F0 at its points, as it was before rounding to a spectrogram's bins.

    Where the label changes, the true contour crosses the border between two bins. Joining those crossings turns a
    staircase back into a slope, and flicker between two bins into a level line.
    """
    changes = np.flatnonzero(np.diff(point_hz))
    if len(changes) > (1 - _REPEATS_IF_ROUNDED) * (len(point_hz) - 1):
        return point_hz
    crossing_s = (point_s[changes] + point_s[changes + 1]) / 2
    crossing_hz = (point_hz[changes] + point_hz[changes + 1]) / 2
    known_s = np.concatenate([point_s[:1], crossing_s, point_s[-1:]])
    known_hz = np.concatenate([point_hz[:1], crossing_hz, point_hz[-1:]])
    return np.interp(point_s, known_s, known_hz)


def modulation_rates(point_s: Floats, point_hz: Floats) -> Floats:
    """Absolute slope between neighbouring annotation points, but not across gaps. A level stretch has slope 0."""
    within_note = ~gaps(point_s) & np.isfinite(np.diff(point_hz))
    slopes = [np.empty(0)]
    for first, last in runs(within_note):
        note = slice(first, last + 1)
        slopes.append(np.abs(np.diff(_without_stairs(point_s[note], point_hz[note])) / np.diff(point_s[note])))
    return np.concatenate(slopes)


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
    rows = []
    pooled: dict[str, list[Floats]] = defaultdict(list)
    for call in calls:
        samples = call.samples()
        time_s = call.grid(window_ms, step)
        frames = frame_measures(samples, call.rate, time_s, call.reference(time_s), window_ms / 1000)
        voiced = np.isfinite(call.reference(np.arange(len(samples)) / call.rate))
        rows.append(
            {
                "file": call.file,
                "selection": call.selection,
                "snr_db": snr_db(samples, call.rate, voiced, float(np.nanmin(call.label_hz))),
                **frames.mean(),
                "f0_median_hz": np.nanmedian(call.label_hz),
                "duration_s": call.box.duration_s,
                "sample_rate_hz": call.rate,
            }
        )
        pooled["f0_hz"].append(call.label_hz)
        pooled["duration_s"].append(np.array([call.box.duration_s]))
        pooled["modulation_hz_per_s"].append(modulation_rates(call.label_s, call.label_hz))
        for quantity, values in frames.items():
            pooled[str(quantity)].append(values.to_numpy(float))
    counts = [_histogram(quantity, np.concatenate(parts)) for quantity, parts in pooled.items()]
    return pd.DataFrame(rows, columns=COLUMNS), pd.concat(counts or [_histogram("f0_hz", np.empty(0))])


def quantiles(counts: pd.DataFrame, levels: list[float]) -> Floats:
    """Quantiles of one histogram; NaN if it is empty."""
    if counts.empty:
        return np.full(len(levels), np.nan)
    return np.quantile(counts["value"].to_numpy(float), levels, weights=counts["count"], method="inverted_cdf")
