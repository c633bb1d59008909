"""One training run from start to saved model, resuming an interrupted one."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from biopitch.io.files import StrPath, write_json
from biopitch.trackers.saved import Model, SeenCall, save_model
from biopitch.training.resume import Checkpoint
from biopitch.training.settings import Training

Settings = TypeVar("Settings", bound=Training)


def train_and_save(
    trainer: Callable[[pd.DataFrame, Settings, Checkpoint], Model],
    calls: pd.DataFrame,
    settings: Settings,
    path: StrPath,
    depends_on: Sequence[str] = (),
) -> None:
    """Write the model, and beside it a JSON summary that the report reads without PyTorch.

    A checkpoint is resumed only if the files in ``depends_on`` are unchanged too.
    """
    progress_file = Path(path).with_suffix(".resume")
    versions = [zlib.crc32(Path(file).read_bytes()) for file in depends_on]
    model = trainer(calls, settings, Checkpoint(progress_file, calls, [settings.model_dump(), versions]))

    columns = [calls[name].tolist() for name in SeenCall._fields]
    trained_on = [SeenCall(*row) for row in zip(*columns, strict=True)]
    save_model(path, replace(model, slowdown=settings.slowdown, trained_on=trained_on), settings.model_dump())
    about = settings.model_dump(include={"tracker", "taxon", "fold"})
    summary = {**about, **model.facts, "problem": model.problem, "history": model.history}
    write_json(Path(path).with_suffix(".json"), summary)
    progress_file.unlink(missing_ok=True)
