"""The agent of the coordination model: choose, receive the reward, learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import mesa
import numpy as np

from coordlab.agents.base import Agent
from coordlab.agents.coordination.ljal import (
    JointActionValues,
    LearningRule,
    Reals,
    boltzmann,
    pick,
)
from coordlab.agents.registry import register_learner

Play = tuple[Sequence[int], float]
"""Every agent's action, and the one reward."""


@dataclass(frozen=True)
class Briefing:
    """All that a team is told before its first play. The problem is not part of it."""

    sizes: tuple[int, ...]
    """How many actions each agent has."""
    rule: LearningRule
    plays: int
    rng: np.random.Generator


class Learner(Agent):
    """An agent in a team with one reward. A new learner defines `forget`, `values` and `learn`."""

    def __init__(self, model: mesa.Model, index: int, briefing: Briefing) -> None:
        super().__init__(model, index + 1)
        self.index = index
        self.briefing = briefing
        self.n_actions = briefing.sizes[index]
        self.partners: tuple[int, ...] = ()
        self.action: int | None = None

    @classmethod
    def team(cls, model: mesa.Model, briefing: Briefing) -> Sequence[Self]:
        """One agent for each variable."""
        return [cls(model, index, briefing) for index in range(len(briefing.sizes))]

    def forget(self) -> None:
        """Start with no knowledge, for the present `partners`."""
        raise NotImplementedError

    def values(self) -> Reals:
        """What the agent expects from each of its actions."""
        raise NotImplementedError

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        """Take in one play."""
        raise NotImplementedError

    def probabilities(self, temperature: float) -> Reals:
        """The chance of each action at the next play."""
        return boltzmann(np.asarray(self.values(), dtype=np.float64), temperature)

    def choose(self, temperature: float, draw: float) -> int:
        """Pick an action, given a uniform random number."""
        self.action = pick(self.probabilities(temperature), draw)
        return self.action

    def observe(self, actions: Sequence[int], reward: float) -> None:
        """See the own action, the partners' actions and the reward, and nothing else."""
        self.learn(actions[self.index], tuple(actions[j] for j in self.partners), reward)

    def watch(self, partners: Iterable[int], log: Iterable[Play] = ()) -> None:
        """Take these partners, and rebuild the estimates from the plays so far."""
        self.partners = tuple(partners)
        self.forget()
        for actions, reward in log:
            self.observe(actions, reward)


@register_learner("ljal")
class LocalJointActionLearner(Learner):
    """Brys et al. 2012: an independent learner with no partners, a JAL with all of them."""

    def forget(self) -> None:
        sizes = [self.briefing.sizes[j] for j in self.partners]
        self.table = JointActionValues(self.n_actions, sizes, self.briefing.rule)

    def values(self) -> Reals:
        return self.table.expected_values()

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        self.table.learn((action, *partner_actions), reward)
