"""Save training state after each round, and pick it up after a kill."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from biopitch.io.files import digest
from biopitch.trackers.saved import save_tensors


def round_steps(total_steps: int) -> int:
    """Steps between checkpoints and between points of the loss curve."""
    return max(1, min(250, max(10, total_steps // 12), total_steps))


class Checkpoint:
    """State that is resumed only by a run with the same calls and settings."""

    def __init__(self, path: Path | None, calls: pd.DataFrame, settings: Any) -> None:
        self._path = path
        self._identity = digest([int(pd.util.hash_pandas_object(calls, index=False).sum()), settings])

    def load(self) -> dict[str, Any] | None:
        if self._path is None or not self._path.exists():
            return None
        state = torch.load(self._path, map_location="cpu", weights_only=True)
        return state if state["identity"] == self._identity else None

    def save(self, state: Mapping[str, Any]) -> None:
        if self._path is not None:
            save_tensors(self._path, {**state, "identity": self._identity})
