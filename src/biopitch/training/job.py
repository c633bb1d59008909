"""One training run from start to saved model, resuming an interrupted one."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from biopitch.io.files import write_json
from biopitch.trackers.saved import save_model
from biopitch.training.resume import Checkpoint
from biopitch.training.stream import Taxa

Trainer = Callable[[pd.DataFrame, Taxa, Mapping[str, Any], Checkpoint], dict[str, Any]]


def train_and_save(
    kind: str, trainer: Trainer, calls: pd.DataFrame, settings: Mapping[str, Any], model: str, depends_on: Sequence[str]
) -> None:
    """Write the model, and beside it a JSON summary that the report reads without PyTorch.

    A checkpoint is resumed only if the files in ``depends_on`` are unchanged too.
    """
    progress = Path(model).with_suffix(".resume")
    versions = [zlib.crc32(Path(file).read_bytes()) for file in depends_on]
    result = trainer(calls, settings["taxa"], settings, Checkpoint(progress, calls, [settings, versions]))
    save_model(model, kind, settings, calls, result)
    summary = {name: settings.get(name, "") for name in ("tracker", "taxon", "fold")}
    summary |= {**result["facts"], "problem": result.get("problem", ""), "history": result.get("history", [])}
    write_json(Path(model).with_suffix(".json"), summary)
    progress.unlink(missing_ok=True)
