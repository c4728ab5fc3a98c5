"""A group's random reward. It depends on the run, the play and the cell, and on nothing else."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.compiled import compiled
from coordlab.model.core.randomness import GOLDEN, MULTIPLIERS

DISTRIBUTIONS = "fixed", "bernoulli", "poisson", "normal", "coin"
_FIXED, _BERNOULLI, _POISSON, _NORMAL, _COIN = range(5)
_GOLDEN, _FIRST, _SECOND = (np.uint64(each) for each in (GOLDEN, *MULTIPLIERS))


class Laws(NamedTuple):
    """The distributions of the rewards around their means. Empty arrays mean fixed rewards."""

    kinds: NDArray[np.int64]
    """For each group, its place in `DISTRIBUTIONS`."""
    spreads: NDArray[np.float64]
    """For each cell, the standard deviation of a normal or a coin."""
    sign: int = 1


CERTAIN = Laws(np.zeros(0, np.int64), np.zeros(0))


def draw(laws: Laws, key: np.uint64, play: int, group: int, cell: int, payoff: float) -> float:
    """Draw a group's reward around its mean `payoff`. Call this from compiled code only.

    Costs have a minus sign, both in `payoff` and in the result.
    """

    def uniform(k: int) -> float:
        bits = key + np.uint64(2 * (play * len(laws.kinds) + group) + k) * _GOLDEN
        bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
        bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
        return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) / 2**52

    if not len(laws.kinds) or laws.kinds[group] == _FIXED:
        return payoff
    kind, mean, chance = laws.kinds[group], laws.sign * payoff, uniform(0)
    if kind == _BERNOULLI:
        return laws.sign * (1.0 if chance < mean else 0.0)
    if kind == _POISSON:
        count, term = 0.0, math.exp(-mean)
        while chance >= term > 0:
            chance, count = chance - term, count + 1
            term *= mean / count
        return laws.sign * count
    size = 1.0 if chance < 0.5 else -1.0
    if kind == _NORMAL:  # Box and Muller.
        size = math.sqrt(-2 * math.log(1 - chance)) * math.cos(2 * math.pi * uniform(1))
    return payoff + size * float(laws.spreads[cell])


@compiled(draw)
def draw_all(
    laws: Laws, key: np.uint64, play: int, cells: NDArray[np.int64], payoffs: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each group's reward, given the cell that it played."""
    groups = range(len(cells))
    return np.array([draw(laws, key, play, k, cells[k], payoffs[cells[k]]) for k in groups])
