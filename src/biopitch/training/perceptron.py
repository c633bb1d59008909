"""Fit the small models that turn a few numbers into a probability."""

from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from biopitch.core.arrays import Floats
from biopitch.io.files import write_json
from biopitch.trackers.perceptron import Perceptron

_HIDDEN_UNITS = 12
_PENALTY = 2e-4  # on squared weights; it keeps the model smooth where real calls differ from synthetic ones


def fit_perceptron(examples: Floats, shares: Floats, seed: int, penalty: float = _PENALTY) -> Perceptron:
    """``examples`` are by (example, input), and ``shares`` lie between 0 and 1."""
    mean, spread = examples.mean(0), examples.std(0) + 1e-6
    inputs, targets = torch.from_numpy((examples - mean) / spread), torch.from_numpy(shares)
    torch.manual_seed(seed)
    hidden = torch.nn.Linear(examples.shape[1], _HIDDEN_UNITS, dtype=torch.float64)
    output = torch.nn.Linear(_HIDDEN_UNITS, 1, dtype=torch.float64)
    optimiser = torch.optim.LBFGS(
        [*hidden.parameters(), *output.parameters()], max_iter=300, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        misfit = binary_cross_entropy_with_logits(output(hidden(inputs).tanh())[:, 0], targets)
        total = misfit + penalty * (hidden.weight.square().sum() + output.weight.square().sum())
        total.backward()
        return total

    optimiser.step(loss)
    weights = hidden.weight.detach().numpy().T / spread[:, None]
    biases = hidden.bias.detach().numpy() - mean @ weights
    return Perceptron(weights, biases, output.weight.detach().numpy()[0], output.bias.detach().numpy()[0])


def save_perceptron(path: Path, perceptron: Perceptron) -> None:
    write_json(path, {name: np.round(array, 6).tolist() for name, array in perceptron._asdict().items()})
