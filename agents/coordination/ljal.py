"""Local Joint Action Learners (Brys et al. 2012, section 3.1).

Where to find the paper's equations:

- Eq. 1, the update of Q: `updated_q`.
- Eq. 2, a partner's action frequencies: `frequencies`.
- Eq. 3, the product over partners: `log_product`.
- Eq. 3, the sum over joint actions: `expected_over_seen` and `expected_over_all`.
- Eq. 4, the choice of an action: `choice.boltzmann`, which every learner uses by default.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.compiled import compiled
from coordlab.agents.coordination import inspectors
from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Learner, Names, register_learner
from coordlab.agents.method import Option
from coordlab.agents.panels import Panel
from coordlab.agents.tuning_range import TuningRange

Cells = NDArray[np.int16]
_TINY = 1e-300


class Estimation(NamedTuple):
    """The details of learning Q that the paper leaves open. The defaults are our choices."""

    skip_unseen: bool = True
    """Whether the expected value skips the joint actions not yet seen, as the sentence under Eq. 3
    says. If false, they count with the value `first_q`, as in the formula itself.
    """
    step_size: float = 0.0
    """Alpha in Eq. 1; 0 stands for the sample average, 1 / visits."""
    first_q: float = 0.0
    frequency_prior: float = 0.0
    """The count that each action of each partner starts with, before any real play."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Estimation":
        """Build the settings from the options of a `LocalJointActionLearner`."""
        first_q, prior = options["first_q"], options["frequency_prior"]
        return cls(options["unseen"] == "skip", options["step_size"] or 0.0, first_q, prior)


def updated_q(q: float, reward: float, step_size: float) -> float:
    """Eq. 1: Q ← Q + alpha (r - Q)."""
    return q + step_size * (reward - q)


def frequencies(counts: Reals) -> Reals:
    """Eq. 2: F(a) = C(a) / Σ C(b), from a partner's counts. Uniform before its first play."""
    total = counts.sum()
    return counts / total if total else np.full(len(counts), 1 / len(counts))


def log_product(counts: Reals, cells: Cells) -> Reals:
    """Eq. 3's product Π F_j(a_j) over the partners j, for each cell.

    It is given as a logarithm, because a product of hundreds of frequencies would round to 0.
    """
    total = np.zeros(len(cells))
    for partner in range(len(counts)):
        shares = frequencies(counts[partner])
        logs = np.log(np.maximum(shares, _TINY))  # No cell has an action with a share of 0.
        for cell in range(len(cells)):
            total[cell] += logs[cells[cell, 1 + partner]]
    return total


def expected_over_seen(actions: Cells, q: Reals, log_weights: Reals, values: Reals) -> None:
    """Eq. 3 as the paper's text describes it: EV = Σ Q Π F / Σ Π F, over seen joint actions.

    `actions` has each cell's own action. An action without any cell keeps its entry in `values`.
    """
    largest = np.full(len(values), -math.inf)
    for cell, action in enumerate(actions):
        largest[action] = max(largest[action], log_weights[cell])
    sums, weights = np.zeros(len(values)), np.zeros(len(values))
    for cell, action in enumerate(actions):
        weight = math.exp(log_weights[cell] - largest[action])
        sums[action] += q[cell] * weight
        weights[action] += weight
    for action in range(len(values)):
        if weights[action]:
            values[action] = sums[action] / weights[action]


def expected_over_all(actions: Cells, q: Reals, log_weights: Reals, values: Reals) -> None:
    """Eq. 3 as printed: EV = Σ Q Π F over all joint actions.

    `values` starts at the Q of an unseen joint action. Each cell adds its difference from that.
    """
    unseen = values[0]
    for cell, action in enumerate(actions):
        values[action] += (q[cell] - unseen) * math.exp(log_weights[cell])


@compiled
def expected(
    cells: Cells, q: Reals, counts: Reals, n_actions: int, skip_unseen: bool, otherwise: float
) -> Reals:
    """Eq. 3, in either reading. `otherwise` is the value of what has not been seen."""
    values, log_weights = np.full(n_actions, otherwise), log_product(counts, cells)
    if skip_unseen:
        expected_over_seen(cells[:, 0], q, log_weights, values)
    else:
        expected_over_all(cells[:, 0], q, log_weights, values)
    return values


class JointActionValues:
    """One agent's knowledge: Q for the cells it has seen, and its partners' action counts.

    A cell is the agent's own action followed by each partner's. Only seen cells are stored.
    """

    def __init__(self, n_actions: int, partner_sizes: Sequence[int], rule: Estimation) -> None:
        self.n_actions = n_actions
        self.rule = rule
        self.counts = np.zeros((len(partner_sizes), max(partner_sizes, default=0)))
        """A row for each partner, and a column for each of its actions."""
        for row, size in zip(self.counts, partner_sizes, strict=True):
            row[:size] = rule.frequency_prior
        self.plays = 0
        self.mean_reward = 0.0
        self._rows: dict[tuple[int, ...], int] = {}
        self.cells = np.empty((0, 1 + len(partner_sizes)), np.int16)
        self.q = np.empty(0)
        self.visits: list[int] = []

    def learn(self, cell: tuple[int, ...], reward: float) -> None:
        """Update Q for the joint action `cell` (Eq. 1), and count each partner's action."""
        row = self._rows.setdefault(cell, len(self._rows))
        if row == len(self.q):
            self.cells = np.concatenate([self.cells, np.array([cell], np.int16)])
            self.q = np.concatenate([self.q, [self.rule.first_q]])
            self.visits.append(0)
        self.visits[row] += 1
        step_size = self.rule.step_size or 1 / self.visits[row]
        self.q[row] = updated_q(self.q.item(row), reward, step_size)
        for partner_and_action in enumerate(cell[1:]):
            self.counts[partner_and_action] += 1
        self.plays += 1
        self.mean_reward = updated_q(self.mean_reward, reward, 1 / self.plays)

    def expected_values(self) -> Reals:
        """The expected value (Eq. 3) of each of the agent's own actions.

        Ours: if unseen joint actions are skipped, an action that the agent has never tried has no
        terms to sum. We give it the mean of all rewards so far.
        """
        skip = self.rule.skip_unseen
        otherwise = self.mean_reward if skip else float(self.rule.first_q)
        return expected(self.cells, self.q, self.counts, self.n_actions, skip, otherwise)


@register_learner("ljal")
class LocalJointActionLearner(Learner):
    """Learns Q for the joint actions of itself and its partners.

    With no partners this is an independent learner. With every other agent as a partner it is a
    joint action learner (JAL).
    """

    title = "Local joint action (LJAL)"
    source = "Brys et al. 2012"
    engine = "lanes"

    unseen = Option(
        "skip",
        "Whether the expected value skips joint actions not yet seen, or counts them as first_q.",
        choices=("skip", "zero"),
        main=True,
    )
    step_size = Option(
        None,
        "A constant step size (alpha); none for the sample average.",
        1e-6,
        1,
        tune=TuningRange(0.01, 1, log=True),
    )
    first_q = Option(
        0.0,
        "The Q-value of a joint action that has not been seen yet.",
        -1e9,
        1e9,
        tune=False,
        applies=lambda options: options.get("unseen") != "skip" or options.get("step_size"),
    )
    frequency_prior = Option(
        0.0,
        "The count that each action of each partner starts with, before any real play.",
        0,
        1e6,
        tune=False,
    )

    def forget(self) -> None:
        sizes = [self.briefing.sizes[j] for j in self.partners]
        options = {name: getattr(self, name) for name in LocalJointActionLearner.declared()}
        self.table = JointActionValues(self.n_actions, sizes, Estimation.of(options))

    def values(self) -> Reals:
        return self.table.expected_values()

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        self.table.learn((action, *partner_actions), reward)

    def inspect(self, names: Names) -> list[Panel]:
        table, sizes = self.table, [self.briefing.sizes[j] for j in self.partners]
        seen = [frequencies(row[:size]) for row, size in zip(table.counts, sizes, strict=True)]
        return inspectors.q_table(self, names, table.cells, table.q, table.visits, seen)
