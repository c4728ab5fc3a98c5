"""Regret: what the plays so far earned less than the best one would have, on average."""

from typing import Any

import numpy as np

from coordlab.agents.errors import InputError


def shortfall(optimum: Any, rewards: Any, sign: int, tie: float) -> Any:
    """By how much the mean of each play missed the optimum; 0 if it is optimal, to within `tie`.

    Both are in the problem's own sense, as numbers or as arrays.
    """
    gaps = sign * (optimum - rewards)
    if np.any(gaps < -np.maximum(2 * tie, 1e-9 * np.abs(optimum))):
        raise InputError("A play did better on average than the problem's optimum. Correct that.")
    return gaps * ~(gaps <= np.float64(tie)) + 0.0
