"""Draw training frames a round at a time, so that memory does not grow with the corpus."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biopitch.core.arrays import Floats, peak_of
from biopitch.dsp.resample import resample
from biopitch.io.calls import Call, from_row

RATE = 16_000  # of both networks
_CALLS_PER_ROUND = 400
_LONGEST_S = 60  # slowed seconds of one call that are in memory at once

Taxa = Mapping[str, Mapping[str, Any]]


class Excerpt(NamedTuple):
    samples: Floats  # slowed and resampled
    centres: np.ndarray  # of its frames, in those samples
    f0_hz: Floats  # slowed; NaN where unvoiced or not asked for
    share: int  # frames to draw from it


def load_calls(index: pd.DataFrame, *, labels: bool) -> Iterator[tuple[Any, Call]]:
    """Each call of ``index`` with its index label. Without ``labels``, no annotation is read."""
    for shard, calls in index.groupby("shard"):
        stored = pd.read_parquet(str(shard), columns=["label_s", "label_hz"]) if labels else None
        for name, row in zip(calls.index, calls.to_dict("records"), strict=True):
            yield name, from_row(row if stored is None else row | stored.iloc[row["row"]].to_dict())


def excerpts(
    index: pd.DataFrame, taxa: Taxa, n_frames: int, rng: np.random.Generator, *, labels: bool
) -> Iterator[Excerpt]:
    """Random calls that together are to give ``n_frames``.

    Each taxon gives an equal share, and each of its calls an equal share of that, which is how they weigh in a score.
    """
    n_taxa = index["taxon"].nunique()
    most = -(-min(_CALLS_PER_ROUND, n_frames) // n_taxa)
    chosen = pd.concat(
        own.iloc[np.sort(rng.choice(len(own), min(len(own), most), replace=False))] for _, own in index.groupby("taxon")
    )
    shares = np.ceil(n_frames / n_taxa / chosen["taxon"].value_counts())
    for name, call in load_calls(chosen, labels=labels):
        taxon = taxa[chosen.at[name, "taxon"]]
        slow_rate = call.rate / taxon["slowdown"]
        if (excess := call.stop - call.start - round(_LONGEST_S * slow_rate)) > 0:
            skipped = int(rng.integers(excess))
            call.start, call.stop = call.start + skipped, call.stop - excess + skipped
        samples, time_s = call.samples(), call.grid(taxon["window_ms"], taxon["step"])
        samples = resample(samples * (0.9 / peak_of(samples)), slow_rate, RATE)
        centres = np.minimum(np.rint(time_s * taxon["slowdown"] * RATE).astype(int), len(samples))
        yield Excerpt(
            samples, centres, call.reference(time_s) / taxon["slowdown"], int(shares[chosen.at[name, "taxon"]])
        )


def count_frames(index: pd.DataFrame, taxa: Taxa) -> int:
    """The frames in one epoch."""
    step_s = index["taxon"].map({name: taxon["window_ms"] * taxon["step"] / 1000 for name, taxon in taxa.items()})
    return int(((index["stop"] - index["start"]) / index["rate"] / step_s).sum())
