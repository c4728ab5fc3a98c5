"""What DSA and MGM share: an agent that knows its own tables, and its neighbours' last actions."""

import numpy as np

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Learner
from coordlab.agents.method import Sight


class LocalSolver(Learner):
    """Chooses from its constraints' tables, and ignores rewards. Its first action is random."""

    sees = Sight.TABLES | Sight.NEIGHBOURS
    scaled = cools = False

    def forget(self) -> None:
        self.last: dict[int, int] = {}
        """The last action of this agent and of each neighbour, by index."""

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        self.last = {self.index: action, **dict(zip(self.partners, partner_actions, strict=True))}

    def rows(self) -> list[Reals]:
        """For each of the agent's tables, the reward of each action if no neighbour changes."""
        held: dict[int, int | slice] = {**self.last, self.index: slice(None)}
        return [np.asarray(x.table)[tuple(held[j] for j in x.agents)] for x in self.groups]

    def values(self) -> Reals:
        return sum(self.rows() if self.last else [], np.zeros(self.n_actions))

    def gain(self) -> float:
        """How much the agent would gain by switching to its best response."""
        values = self.values()
        return float(values.max() - values[self.last[self.index]]) if self.last else 0.0

    def staying(self) -> Reals:
        """The action probabilities if the agent repeats its last action. Uniform at first."""
        own = np.arange(self.n_actions) == self.last.get(self.index, np.arange(self.n_actions))
        return np.asarray(own / own.sum())
