"""The equations of Local Joint Action Learning (Brys et al. 2012, section 3.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]


class LearningRule(NamedTuple):
    """What the paper leaves open. The defaults are ours."""

    skip_unseen: bool = True
    """Read Eq. 3 as the sentence under it does (true), or as the formula does (false)."""
    step_size: float = 0.0
    """Alpha in Eq. 1; 0 stands for the sample average, 1 / visits."""
    first_q: float = 0.0
    frequency_prior: float = 0.0
    """Imagined plays of every action, before the first real one."""


def updated_q(q: float, reward: float, step_size: float) -> float:
    """Eq. 1: move an estimate part of the way towards the reward."""
    return q + step_size * (reward - q)


def frequencies(counts: Reals) -> Reals:
    """Eq. 2: how often a partner chose each action; uniform before its first play."""
    total = counts.sum()
    return counts / total if total else np.full(len(counts), 1 / len(counts))


def expected_over_seen(q: Reals, log_weights: Reals) -> float:
    """Eq. 3 as its sentence reads: the frequency-weighted mean of the cells seen so far."""
    # A product of hundreds of frequencies underflows, but only their ratios matter here.
    weights = np.exp(log_weights - log_weights.max())
    return float(q @ weights / weights.sum())


def expected_over_all(q: Reals, log_weights: Reals, first_q: float) -> float:
    """Eq. 3 as its formula reads: unseen cells count too, at their first value."""
    return first_q + float((q - first_q) @ np.exp(log_weights))


def boltzmann(values: Reals, temperature: float) -> Reals:
    """Eq. 4: action probabilities. At temperature 0, the best actions share them equally."""
    # Shifting the best value to 0 keeps the exponentials finite as the temperature falls.
    gaps = values - values.max()
    if temperature > 0:
        weights = np.exp(np.maximum(gaps, -800 * temperature) / temperature)
    else:
        weights = (gaps == 0).astype(np.float64)
    return np.asarray(weights / weights.sum())


def pick(probabilities: Reals, draw: float) -> int:
    """The action whose stretch of the unit interval holds `draw`."""
    return min(int(probabilities.cumsum().searchsorted(draw, "right")), len(probabilities) - 1)


class JointActionValues:
    """One agent's knowledge: Q for the cells it has seen, and its partners' action counts.

    A cell is the agent's own action followed by each partner's. Only seen cells are stored.
    """

    def __init__(self, n_actions: int, partner_sizes: Sequence[int], rule: LearningRule) -> None:
        self.n_actions = n_actions
        self.rule = rule
        self.counts = [np.full(size, rule.frequency_prior) for size in partner_sizes]
        self.plays = 0
        self.mean_reward = 0.0
        self._rows: dict[tuple[int, ...], int] = {}
        self.cells = np.empty((0, 1 + len(partner_sizes)), np.int16)
        self.q = np.empty(0)
        self.visits: list[int] = []

    def learn(self, cell: tuple[int, ...], reward: float) -> None:
        """Take in one play."""
        row = self._rows.setdefault(cell, len(self._rows))
        if row == len(self.q):
            self.cells = np.vstack([self.cells, np.array(cell, np.int16)])
            self.q = np.append(self.q, self.rule.first_q)
            self.visits.append(0)
        self.visits[row] += 1
        self.q[row] = updated_q(self.q[row], reward, self.rule.step_size or 1 / self.visits[row])
        for counts, action in zip(self.counts, cell[1:], strict=True):
            counts[action] += 1
        self.plays += 1
        self.mean_reward = updated_q(self.mean_reward, reward, 1 / self.plays)

    def expected_values(self) -> Reals:
        """Eq. 3 for each own action. Ours: skipping, an untried one is worth the mean reward."""
        log_weights = np.zeros(len(self.q))
        for partner, counts in enumerate(self.counts, start=1):
            log_weights += np.log(frequencies(counts)[self.cells[:, partner]])
        values = np.full(self.n_actions, self.mean_reward)
        for action in range(self.n_actions):
            mine = self.cells[:, 0] == action
            q, weights = self.q[mine], log_weights[mine]
            if not self.rule.skip_unseen:
                values[action] = expected_over_all(q, weights, self.rule.first_q)
            elif len(q):
                values[action] = expected_over_seen(q, weights)
        return values
