"""A small learned model from a few numbers to a probability, stored as JSON."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from biopitch.core.arrays import Floats


class Perceptron(NamedTuple):
    """One hidden layer. ``training.perceptron`` fits it."""

    hidden_weights: Floats
    hidden_biases: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        hidden = np.tanh(inputs @ self.hidden_weights + self.hidden_biases)
        return expit(hidden @ self.output_weights + self.output_bias)


@cache
def load_perceptron(path: Path) -> Perceptron:
    saved = json.loads(path.read_bytes())
    return Perceptron(*(np.array(saved[name]) for name in Perceptron._fields))
