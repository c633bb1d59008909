"""Which calls a supervised model may learn from."""

from collections.abc import Iterable

import pandas as pd

from biopitch.io.files import digest
from biopitch.io.output import concat
from biopitch.study.groups import labelled_folds

_VALIDATION_SHARE = 0.15


def _shuffled(values: pd.Series, seed: int) -> pd.Series:
    """Sort keys that depend on the seed and on each value alone, so that new calls do not reshuffle old ones."""
    return values.map(lambda value: digest([seed, value]))


def with_validation(calls: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Give each call the ``role`` of ``train`` or ``validation``: whole groups, about 15% of each taxon.

    A taxon with one group has no other to hold out, so there single calls are.
    """
    calls = calls.reset_index(drop=True).assign(role="train")
    for _, own in calls.groupby("taxon"):
        units = own["group"] if own["group"].nunique() > 1 else own["file"] + "#" + own["selection"]
        sizes = units.value_counts().sort_index(key=lambda names: pd.Index(_shuffled(names.to_series(), seed)))
        wanted = _VALIDATION_SHARE * len(own)
        # A group far larger than the share is passed over, as holding it out would leave little to train on.
        small = sizes[sizes <= max(2 * wanted, sizes.min())]
        taken_before = small.cumsum() - small
        held_out = small.index[taken_before < wanted] if len(sizes) > 1 else []
        calls.loc[own.index[units.isin(held_out)], "role"] = "validation"
    return calls


def conspecific(index: pd.DataFrame, fold: int | None, n_folds: int, seed: int) -> pd.DataFrame:
    """The taxon's calls outside ``fold``; all of them for None; none if the fold is empty."""
    calls = labelled_folds(index, n_folds, seed)
    has_calls_to_score = fold is None or (calls["fold"] == fold).any()
    outside_fold = calls[(calls["fold"] != fold) & has_calls_to_score]
    return with_validation(outside_fold.drop(columns="fold"), seed)


def heterospecific(target: pd.DataFrame, others: Iterable[pd.DataFrame], max_calls: int, seed: int) -> pd.DataFrame:
    """Up to ``max_calls`` of each other taxon, without any recording that the target also holds."""
    parts = [target[:0]]
    for index in others if len(target) else ():
        calls = index[(index["status"] == "ok") & ~index["audio_digest"].isin(target["audio_digest"])]
        if len(calls):
            order = _shuffled(calls["file"] + "#" + calls["selection"], seed).sort_values()
            parts.append(calls.loc[order.index[:max_calls]].sort_index())
    return with_validation(concat(parts), seed)
