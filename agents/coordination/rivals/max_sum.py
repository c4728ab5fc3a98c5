"""Max-Sum (Farinelli et al. 2008), with damping (Cohen and Zivan 2017).

Each play follows one round of messages. An agent knows its own tables, so it works out their
messages to it from what its neighbours sent, and no agent has to host a table.
"""

from collections.abc import Mapping

import numpy as np

from coordlab.agents.coordination.choice import Reals, greedy
from coordlab.agents.coordination.learner import Group, Learner, Names, register_learner
from coordlab.agents.method import Option, Sight
from coordlab.agents.panels import Panel, heatmap

Messages = Mapping[int, Reals]
"""What one agent tells each of its groups, by the group's number."""


def table_message(table: Reals, axis: int, incoming: Mapping[int, Reals]) -> Reals:
    """r(a) = the most of table + Σ q, over the actions of the others. `incoming` is q by axis."""
    for other, q in incoming.items():
        table = table + q.reshape([-1 if k == other else 1 for k in range(table.ndim)])
    return np.asarray(table.max(tuple(k for k in range(table.ndim) if k != axis)))


@register_learner("max-sum")
class MaxSumSolver(Learner):
    """On a problem with no cycle, the messages lead to the optimum."""

    title = "Max-Sum"
    source = "Farinelli et al. 2008"
    sees = Sight.TABLES | Sight.NEIGHBOURS
    scaled = cools = False
    rounds = 1

    damping = Option(
        0.9, "The share of its last message that a new one keeps.", 0, 0.999, main=True
    )

    def forget(self) -> None:
        self.q = {group.number: np.zeros(self.n_actions) for group in self.groups}
        self.r = dict(self.q)
        # A slight taste of its own breaks the ties of a symmetric problem, as in the paper.
        steps = (np.diff(np.unique(np.asarray(group.table))) for group in self.groups)
        finest = min((each.min() for each in steps if len(each)), default=1.0)
        self.taste = self.briefing.rng.random(self.n_actions) * finest / 100

    def values(self) -> Reals:
        """Z(a) = Σ r(a)."""
        return sum(self.r.values(), self.taste)

    def send(self) -> Mapping[int, Messages]:
        """q(a) = Σ r(a) over its other tables, shifted to mean 0, and damped."""
        total = self.values()
        fresh = {number: total - r for number, r in self.r.items()}
        self.q = {
            number: self.damping * self.q[number] + (1 - self.damping) * (q - q.mean())
            for number, q in fresh.items()
        }
        return dict.fromkeys(self.partners, self.q)

    def receive(self, messages: Mapping[int, Messages]) -> None:
        self.r = {group.number: self._from(group, messages) for group in self.groups}

    def _from(self, group: Group, messages: Mapping[int, Messages]) -> Reals:
        others = {
            k: messages[j][group.number] for k, j in enumerate(group.agents) if j != self.index
        }
        return table_message(np.asarray(group.table), group.agents.index(self.index), others)

    def probabilities(self, temperature: float) -> Reals:
        return greedy(self.values())

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        """Plays teach it nothing."""

    def inspect(self, names: Names) -> list[Panel]:
        shown = self.groups[:16]
        rows = ["-".join(names.agents[j] for j in group.agents) for group in shown]
        messages = [self.r[group.number] for group in shown]
        return [heatmap("Message from each table", rows, names.actions[self.index], messages)]
