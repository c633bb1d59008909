"""Remove results that the study no longer makes, so that none can be taken for current."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from biopitch.workflow.shards import remove_outdated


def _keep_only(folder: Path, names: Collection[str]) -> None:
    wanted = {name.casefold() for name in names}  # on Windows and macOS, a folder keeps the case that it was made with
    for path in folder.glob("*"):
        if path.is_dir() and path.name.casefold() not in wanted:
            shutil.rmtree(path)


def remove_stale_frames(results: Path, taxon: str, current: Iterable[str]) -> None:
    """Of one taxon: the frames of dropped trackers and slow-downs, and of shards that have split or merged."""
    files = [Path(file) for file in current]
    _keep_only(results / "f0" / "frames" / taxon, {file.parent.name for file in files})
    remove_outdated(files)


def remove_stale_taxa(results: Path, taxa: Collection[str]) -> None:
    """The frames and scores of dropped taxa. Their trained models stay."""
    _keep_only(results / "f0" / "frames", taxa)
    for path in (results / "f0" / "call_scores").glob("*.parquet"):
        if path.stem.casefold() not in map(str.casefold, taxa):
            path.unlink()
