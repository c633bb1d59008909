"""Groups of calls that are not independent, and folds that keep each group whole."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biopitch.core.arrays import balance_loads
from biopitch.io.calls import WITHOUT_LABELS
from biopitch.io.files import StrPath, digest
from biopitch.io.manifest import look_up
from biopitch.io.output import concat


def index_calls(shards: Sequence[StrPath], folder: StrPath, manifest: StrPath | None) -> pd.DataFrame:
    """Every call of a taxon without its labels, with its ``shard``, ``row`` there, and ``group``."""
    tables = [pd.read_parquet(path, columns=WITHOUT_LABELS) for path in shards]
    calls = concat(t.assign(shard=str(path), row=np.arange(len(t))) for path, t in zip(shards, tables, strict=True))
    named = look_up(manifest, folder, calls["file"].tolist(), ["group"])["group"]
    calls["has_group"] = (named != "").to_numpy()
    calls["group"] = named.where(named != "", calls["file"].astype(str))
    # Copies of one recording are one observation, whatever they are called.
    readable = calls[calls["status"] != "failed"].sort_values(["has_group", "file"], ascending=[False, True])
    calls.loc[readable.index, "group"] = readable.groupby("audio_digest")["group"].transform("first")
    return calls


def assign_folds(groups: pd.Series, n_folds: int, seed: int) -> pd.Series:
    """A fold for each call. Large groups are dealt first, each to the emptiest fold."""
    sizes = groups.value_counts().to_dict()
    order = sorted(sizes, key=lambda group: (-sizes[group], digest([seed, group])))
    fold_of = dict(zip(order, balance_loads((sizes[group] for group in order), n_folds), strict=True))
    return groups.map(fold_of).astype(int)


def labelled_folds(index: pd.DataFrame, n_folds: int, seed: int) -> pd.DataFrame:
    """A taxon's labelled calls, with the ``fold`` in which each is held out."""
    labelled = index[index["status"] == "ok"]
    return labelled.assign(fold=assign_folds(labelled["group"], n_folds, seed))
