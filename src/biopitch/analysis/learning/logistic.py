"""Logistic regression that begins from a prior, which scikit-learn's cannot."""

import numpy as np
from scipy.special import expit

from biopitch.core.arrays import Floats


def fit_logistic(
    design: Floats, offset: Floats, targets: Floats, weights: Floats, penalties: Floats, least: Floats | None = None
) -> Floats:
    """The coefficients ``c`` for which ``offset + design @ c`` best gives the log odds of the targets.

    The weighted cross-entropy plus ``penalties @ c**2 / 2`` is minimised, so with few rows the offset stands.
    No coefficient falls below its ``least``.
    """
    from scipy.optimize import Bounds, minimize  # slow to import, and only learning needs it

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        log_odds = offset + design @ coefficients
        loss = weights @ (np.logaddexp(0, log_odds) - targets * log_odds) + penalties @ coefficients**2 / 2
        return float(loss), design.T @ (weights * (expit(log_odds) - targets)) + penalties * coefficients

    bounds = None if least is None else Bounds(least)
    return minimize(loss_and_gradient, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x
