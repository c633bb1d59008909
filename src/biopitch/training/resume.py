"""Save training state after each round, and pick it up after a kill."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor

from biopitch.io.files import digest
from biopitch.trackers.saved import save_tensors

_ROUNDS = 12  # enough points for a loss curve
_SHORTEST_ROUND, _LONGEST_ROUND = 10, 250  # steps; the longest bounds the frames in memory and the work lost to a kill


def round_steps(total_steps: int) -> int:
    """Steps between checkpoints and between points of the loss curve."""
    steps = min(max(total_steps // _ROUNDS, _SHORTEST_ROUND), _LONGEST_ROUND)
    return max(1, min(steps, total_steps))


@dataclass
class Progress:
    """A run as it stands after a round."""

    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, object] = field(default_factory=dict)

    # CREPE keeps the weights that did best on the validation calls.
    best_step: int = 0
    best_loss: float = math.inf
    best_weights: dict[str, Tensor] | None = None

    # PESTO weighs its three losses by their running gradient norms.
    gradient_norms: Tensor = field(default_factory=lambda: torch.tensor([1.0, 0.0, 1.0]))


class Checkpoint:
    """Progress that is resumed only by a run with the same calls and settings. Without a path, none is kept."""

    def __init__(self, path: Path | None, calls: pd.DataFrame, settings: object) -> None:
        self._path = path
        self._identity = digest([int(pd.util.hash_pandas_object(calls, index=False).sum()), settings])

    def load(self) -> Progress:
        """The saved progress, or that of a run yet to start."""
        if self._path is None or not self._path.exists():
            return Progress()
        stored = torch.load(self._path, map_location="cpu", weights_only=True)
        return Progress(**stored) if stored.pop("identity") == self._identity else Progress()

    def save(self, progress: Progress) -> None:
        if self._path is not None:
            save_tensors(self._path, {**vars(progress), "identity": self._identity})
