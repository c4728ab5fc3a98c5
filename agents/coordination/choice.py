"""From values to an action: the Boltzmann choice that learners make by default."""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
COLDEST = 1e-6
"""No temperature falls below this, so that rounding errors never decide between equal values."""


def boltzmann(values: Reals, temperature: float) -> Reals:
    """The probability of each action, by Brys 2012, Eq. 4: Pr(a) ∝ exp(EV(a) / τ).

    At the temperature τ = 0, the best actions are equally likely and the others are never chosen.
    """
    # Shifting the best value to 0 keeps the exponentials finite as the temperature falls.
    gaps = values - values.max()
    if temperature > 0:
        weights = np.exp(np.maximum(gaps, -800 * temperature) / temperature)
    else:
        weights = (gaps == 0).astype(np.float64)
    return np.asarray(weights / weights.sum())


def greedy(values: Reals) -> Reals:
    """Equal chances for the best actions, and none for the rest."""
    return boltzmann(values, 0.0)


def pick(probabilities: Reals, draw: float) -> int:
    """Sample an action from `probabilities`, using `draw`, a uniform random number in [0, 1)."""
    return min(int(probabilities.cumsum().searchsorted(draw, "right")), len(probabilities) - 1)
