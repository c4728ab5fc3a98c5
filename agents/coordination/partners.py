"""Agents that decide whom to watch."""

import mesa
import numpy as np

from coordlab.agents.base import Agent
from coordlab.agents.coordination.ljal import Reals, boltzmann, pick, updated_q


class PartnerChooser(Agent):
    """Brys 2012, section 5.1: an independent learner whose action is a tuple of agents."""

    def __init__(self, model: mesa.Model, index: int, n_agents: int, limit: int) -> None:
        super().__init__(model, index + 1)
        self.index, self.n_agents, self.limit = index, n_agents, limit
        self.q = np.zeros(n_agents**limit)
        self.visits = np.zeros(n_agents**limit, np.int64)
        self.action = 0
        self.partners: tuple[int, ...] = ()

    def partners_of(self, action: int) -> tuple[int, ...]:
        """The agents that an action names. The agent itself and repeats drop out."""
        named = {action // self.n_agents**place % self.n_agents for place in range(self.limit)}
        return tuple(sorted(named - {self.index}))

    def choose(self, temperature: float, draw: float) -> None:
        """Pick partners by Eq. 4."""
        self.action = pick(boltzmann(self.q, temperature), draw)
        self.partners = self.partners_of(self.action)

    def learn(self, reward: float) -> None:
        """Eq. 1, with the team's mean result on the chosen graph. Ours: the sample average."""
        self.visits[self.action] += 1
        self.q[self.action] = updated_q(self.q[self.action], reward, 1 / self.visits[self.action])


class Discoverer(Agent):
    """Ours: acts at random, and watches the agents that it seems to interact with most."""

    def __init__(self, model: mesa.Model, index: int, n_actions: int, limit: int) -> None:
        super().__init__(model, index + 1)
        self.index, self.n_actions, self.limit = index, n_actions, limit
        self.partners: tuple[int, ...] = ()

    def explore(self, draw: float) -> int:
        """Any action, with equal chance."""
        return int(draw * self.n_actions)

    def choose(self, strengths: Reals) -> None:
        """Take the partners with the strongest estimated interactions."""
        strongest = np.argsort(-strengths, kind="stable")[: self.limit]
        self.partners = tuple(sorted(int(j) for j in strongest if strengths[j] > 0))
