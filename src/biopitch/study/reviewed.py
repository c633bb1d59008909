"""Turn the calls that someone reviewed into a taxon for a study: a clip and a contour each, and a manifest."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile as sf

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.output import free_names, write_csv
from biopitch.results.folder import Results
from biopitch.study.download.client import safe_name
from biopitch.study.f0.dataset import with_context

_TRUSTED = ("accepted", "corrected")
_MANIFEST_COLUMNS = ["file", "group", "recording", "selection", "clip_begin_s", "review", "reviewed_from"]
_NAME_LETTERS = 80


class Labels(NamedTuple):
    n_accepted: int
    n_corrected: int
    n_without_pitch: int  # reviewed, and left out
    began_from: list[str]  # the trackers


def reviewed_rows(results: Results) -> list[int]:
    return results.calls.index[results.calls["review"].isin(_TRUSTED)].tolist()


def _write_call(results: Results, row: int, neighbours: list[Box], path: Path) -> float:
    """Write a clip, at its true rate, and its contour beside it. Returns where the clip begins in the recording."""
    sound = results.sound(row)
    start, stop = sound.span(Box(*with_context(results.box(row), neighbours)))
    sf.write(path, sound.read(start, stop), round(sound.rate), subtype="FLOAT")
    contour = results.contour(row)
    time_s = contour.time_s - start / sound.rate
    points = pd.DataFrame({"Time": time_s, "Freq": np.where(contour.voiced, contour.f0_hz, 0)})
    write_csv(path.with_suffix(".csv"), points[(time_s >= 0) & (time_s <= (stop - start) / sound.rate)])
    return start / sound.rate


def write_labels(results: Results, folder: Path) -> Labels:
    """Write the accepted and corrected calls that have a pitch. The group of each is its recording."""
    reviewed = reviewed_rows(results)
    pitched = [row for row in reviewed if results.contour(row).voiced.sum() >= 2]
    if not pitched:
        raise InputError(
            f"{results.folder} has no accepted or corrected call with a pitch; review some with `biopitch review`"
        )
    calls = results.calls.loc[pitched]
    boxes_in = {file: [results.box(row) for row in own.index] for file, own in results.calls.groupby("file")}
    folder.mkdir(parents=True)
    rows = []
    for row, file, selection, review, began_from in calls[
        ["file", "selection", "review", "reviewed_from"]
    ].itertuples():
        # The number keeps apart names that are alike once they are safe.
        name = f"{row + 1:05}_{safe_name(f'{Path(file).stem}_{selection}')[:_NAME_LETTERS]}.wav"
        begin_s = _write_call(results, row, boxes_in[file], folder / name)
        rows.append((name, file, file, selection, begin_s, review, began_from))
    manifest = pd.DataFrame(rows, columns=_MANIFEST_COLUMNS, index=calls.index)
    theirs = calls[results.user_columns].set_axis(free_names(results.user_columns, _MANIFEST_COLUMNS), axis="columns")
    write_csv(folder / "manifest.csv", manifest.join(theirs))
    n_accepted = int((calls["review"] == "accepted").sum())
    trackers = sorted(set(calls["reviewed_from"]) - {"", "drawn"})
    return Labels(n_accepted, len(calls) - n_accepted, len(reviewed) - len(pitched), trackers)
