"""Groups of calls that are not independent, and folds that keep each group whole."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from biopitch.core.arrays import balance_loads
from biopitch.core.errors import InputError
from biopitch.io.calls import WITHOUT_LABELS
from biopitch.io.files import StrPath, digest
from biopitch.io.output import concat
from biopitch.study.manifest import look_up


def _group_in_name(file: str, pattern: str) -> str:
    path = PurePosixPath(file)
    found = re.search(pattern, path.stem) or re.search(pattern, path.name)
    return (found[1] or "") if found else ""


def find_groups(files: Sequence[str], folder: StrPath, manifest: StrPath | None, pattern: str | None) -> pd.DataFrame:
    """Each file's ``group``: from the manifest, else from its name. Where neither ``has_group``, it is its own."""
    names = pd.Series(files, dtype=str)
    groups = look_up(manifest, folder, files, ["group"])["group"]
    if pattern and files:
        from_names = names.map(lambda file: _group_in_name(file, pattern))
        if (from_names == "").all():
            raise InputError(f"group_pattern {pattern} is found in no name of {folder}, such as {files[0]}")
        groups = groups.where(groups != "", from_names)
    return pd.DataFrame({"has_group": groups != "", "group": groups.where(groups != "", names)})


def index_calls(
    shards: Sequence[StrPath],
    folder: StrPath,
    manifest: StrPath | None,
    pattern: str | None = None,
    *,
    grouped_folds: bool = True,
) -> pd.DataFrame:
    """Every call of a taxon without its labels, with its ``shard``, its ``row`` there, and its ``group``.

    Calls of one ``fold_unit`` stay together in the folds of training: a group or, without ``grouped_folds``, a file.
    """
    tables = [pd.read_parquet(path, columns=WITHOUT_LABELS) for path in shards]
    calls = concat(t.assign(shard=str(path), row=np.arange(len(t))) for path, t in zip(shards, tables, strict=True))
    calls = calls.join(find_groups(calls["file"].tolist(), folder, manifest, pattern))
    # Copies of one recording are one observation, whatever they are called.
    readable = calls[calls["status"] != "failed"].sort_values(["has_group", "file"], ascending=[False, True])
    calls.loc[readable.index, "group"] = readable.groupby("audio_digest")["group"].transform("first")
    return calls.assign(fold_unit=calls["group" if grouped_folds else "audio_digest"])


def assign_folds(groups: pd.Series, n_folds: int, seed: int) -> pd.Series:
    """A fold for each call. Large groups are dealt first, each to the emptiest fold."""
    sizes = groups.value_counts().to_dict()
    order = sorted(sizes, key=lambda group: (-sizes[group], digest([seed, group])))
    fold_of = dict(zip(order, balance_loads((sizes[group] for group in order), n_folds), strict=True))
    return groups.map(fold_of).astype(int)


def labelled_folds(index: pd.DataFrame, n_folds: int, seed: int) -> pd.DataFrame:
    """A taxon's labelled calls, with the ``fold`` in which each is held out of training."""
    labelled = index[index["status"] == "ok"]
    return labelled.assign(fold=assign_folds(labelled["fold_unit"], n_folds, seed))
