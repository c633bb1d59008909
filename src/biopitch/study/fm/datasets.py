"""Give recordings their species and recordists, or read features that are already made."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import arff

from biopitch.analysis.fm.settings import FEATURES
from biopitch.core.errors import InputError
from biopitch.io.files import read_json
from biopitch.io.output import concat
from biopitch.io.tables import Table, key_of, read_table
from biopitch.study.config.fm import FeatureTable
from biopitch.study.download.figshare import Article
from biopitch.study.manifest import look_up


def with_species(features: pd.DataFrame, folder: str, manifest: str | None) -> pd.DataFrame:
    """Add ``species``, from the manifest or else the top subfolder, and ``recordist``."""
    facts = look_up(manifest, folder, features["file"].tolist(), ["species", "recordist"])
    # Folders often spell with underscores the species that a manifest spells with spaces.
    spellings = {key_of(name): name for name in facts["species"] if name}
    tops = [file.partition("/")[0] if "/" in file else "" for file in features["file"]]
    species = [named or spellings.get(key_of(top), top) for named, top in zip(facts["species"], tops, strict=True)]
    return features.assign(species=species, recordist=facts["recordist"].to_numpy())


def table_path(layout: FeatureTable, figshare_listings: Sequence[str]) -> Path:
    """Where a ready table lies: at its own path, or among the files that the figshare job listed."""
    if not layout.figshare:
        return Path(layout.path or "")
    article = Article(**read_json(figshare_listings[0]))
    files = list(map(Path, article.files))
    if article.problems and not files:
        raise InputError("; ".join(article.problems))
    fitting = [file for file in files if fnmatchcase(file.name.casefold(), layout.figshare.casefold())]
    if len(fitting) == 1:
        return fitting[0]
    reason = f"{layout.figshare} fits {len(fitting)} files of the figshare article"
    if layout.n_recordings:
        of_that_size = [file for file in fitting or files if _n_rows(file, layout) == layout.n_recordings]
        if len(of_that_size) == 1:
            return of_that_size[0]
        reason += f", and {len(of_that_size)} have {layout.n_recordings} recordings"
    fetched = f"it has {', '.join(file.name for file in files) or 'no files'}"
    raise InputError("; ".join([reason, fetched, *article.problems]))


def _n_rows(path: Path, layout: FeatureTable) -> int | None:
    """None for a file that is no table of species."""
    try:
        return len(open_table(path, layout.species_column).rows)
    except InputError:
        return None


def read_dataset(
    name: str, layout: FeatureTable, figshare_listings: Sequence[str], methods: Sequence[str]
) -> tuple[pd.DataFrame, str]:
    """A dataset's ready features, and what the report should say of them.

    A published table that cannot be had or read gives no rows, so that the other datasets still get their figures.
    """
    if not layout.figshare:
        return read_features(Path(layout.path or ""), layout, methods), ""
    try:
        path = table_path(layout, figshare_listings)
        return read_features(path, layout, methods), f"{name} is read from {path.name} of the figshare article."
    except InputError as error:
        columns = ["file", "species", "recordist", "method", *FEATURES, "status", "reason", "degradation"]
        return pd.DataFrame(columns=columns), f"{name} is left out: {error}."


def open_table(path: Path, *required: str) -> Table:
    """A CSV or ARFF table with the required columns."""
    if path.suffix.lower() != ".arff":
        return read_table(path, *required)
    try:
        data, meta = arff.loadarff(path)
    except (arff.ArffError, NotImplementedError, ValueError, StopIteration) as error:
        raise InputError(f"{path.name}: cannot be read as ARFF ({error}); save it as CSV") from None
    rows = [[cell.decode() if isinstance(cell, bytes) else f"{cell:.15g}" for cell in row] for row in data]
    table = Table(path, meta.names(), rows, list(range(1, len(rows) + 1)))
    _require(table, required)
    return table


def _require(table: Table, names: Sequence[str]) -> None:
    if absent := [name for name in names if table.find(key_of(name)) is None]:
        raise InputError(f"{table.path.name}: no column {', '.join(absent)}; it has {', '.join(table.header)}")


def read_features(path: Path, layout: FeatureTable, methods: Sequence[str]) -> pd.DataFrame:
    """A ready table, with a column per feature and method or a row per method, in our own layout."""
    table = open_table(path, layout.species_column)
    is_long = table.find("method") is not None
    files = table.text(key_of(layout.file_column))
    identity = {
        "file": [file or f"line {line}" for file, line in zip(files, table.lines, strict=True)],
        "species": table.text(key_of(layout.species_column)),
        "recordist": table.text("recordist"),
    }
    parts = []
    for method in methods:
        names = [name if is_long else layout.feature_column.format(feature=name, method=method) for name in FEATURES]
        _require(table, names)
        values = {feature: table.numbers(key_of(name)) for feature, name in zip(FEATURES, names, strict=True)}
        part = pd.DataFrame({**identity, "method": method, **values})
        part = part[[cell == method for cell in table.text("method")]] if is_long else part
        if part.empty:
            raise InputError(f"{path.name}: no rows for the method {method}")
        if len(repeated := part.loc[part["file"].duplicated(), "file"]):
            raise InputError(f"{path.name}: {repeated.iloc[0]} is listed twice")
        parts.append(part)
    features = concat(parts)
    whole = features[list(FEATURES)].notna().all(axis=1)
    reason = np.where(whole, "", "the table lacks a feature")
    return features.assign(status=np.where(whole, "ok", "failed"), reason=reason, degradation="none")
