"""Draw training frames a round at a time, so that memory does not grow with the corpus."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from biopitch.core.arrays import Floats, Ints, peak_of
from biopitch.dsp.resample import resample
from biopitch.io.calls import Call, from_row
from biopitch.training.settings import Scale, Taxa

RATE = 16_000  # of both networks
_PEAK = 0.9  # the level at which trackers get their audio
_CALLS_PER_ROUND = 400
_LONGEST_S = 60  # slowed seconds of one call that are in memory at once


class Excerpt(NamedTuple):
    samples: Floats  # slowed and resampled
    centres: Ints  # of its frames, in those samples
    f0_hz: Floats  # slowed; NaN where unvoiced or not asked for
    share: int  # frames to draw from it


def load_calls(index: pd.DataFrame, *, labels: bool) -> Iterator[tuple[str, Call]]:
    """Each call of ``index``, after the name of its taxon. Without ``labels``, no annotation is read."""
    for shard, calls in index.groupby("shard"):
        stored = pd.read_parquet(str(shard), columns=["label_s", "label_hz"]) if labels else None
        for row in calls.to_dict("records"):
            yield row["taxon"], from_row(row if stored is None else row | stored.iloc[row["row"]].to_dict())


def excerpts(
    index: pd.DataFrame, taxa: Taxa, n_frames: int, rng: np.random.Generator, *, labels: bool
) -> Iterator[Excerpt]:
    """Random calls that together are to give ``n_frames``.

    Each taxon gives an equal share, and each of its calls an equal share of that, which is how they weigh in a score.
    """
    n_taxa = index["taxon"].nunique()
    calls_per_taxon = math.ceil(min(_CALLS_PER_ROUND, n_frames) / n_taxa)
    chosen = pd.concat(
        calls.iloc[np.sort(rng.choice(len(calls), min(len(calls), calls_per_taxon), replace=False))]
        for _, calls in index.groupby("taxon")
    )
    frames_per_call = np.ceil(n_frames / n_taxa / chosen["taxon"].value_counts())
    for taxon, call in load_calls(chosen, labels=labels):
        yield _excerpt(call, taxa[taxon], int(frames_per_call[taxon]), rng)


def _excerpt(call: Call, scale: Scale, share: int, rng: np.random.Generator) -> Excerpt:
    """The call as a network hears it; of a long one, a random stretch."""
    slowed_rate = call.rate / scale.slowdown
    longest = round(_LONGEST_S * slowed_rate)
    if (excess := call.stop - call.start - longest) > 0:
        start = call.start + int(rng.integers(excess))
        call = replace(call, start=start, stop=start + longest)
    samples, time_s = call.samples(), call.grid(scale.window_ms, scale.step)
    samples = resample(samples * (_PEAK / peak_of(samples)), slowed_rate, RATE)
    centres = np.minimum(np.rint(time_s * scale.slowdown * RATE).astype(int), len(samples))
    return Excerpt(samples, centres, call.reference(time_s) / scale.slowdown, share)


def count_frames(index: pd.DataFrame, taxa: Taxa) -> int:
    """The frames in one epoch."""
    step_s = index["taxon"].map({name: scale.window_ms * scale.step / 1000 for name, scale in taxa.items()})
    duration_s = (index["stop"] - index["start"]) / index["rate"]
    return int((duration_s / step_s).sum())
