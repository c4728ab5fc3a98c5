"""The agent of the coordination model: choose, receive the reward, learn."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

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
from coordlab.agents.errors import InputError, quoted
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

    name: ClassVar[str] = ""
    reads: ClassVar[tuple[str, ...]] = ("temperature", "cooling")
    """Of the parameters that belong to learners, those that this one uses."""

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
        values = self._one_for_each_action("values", self.values())
        if not math.isfinite(values.max()):
            raise self._fault(f"values() must be finite numbers, not {quoted(values.tolist())}")
        return boltzmann(values, temperature)

    def checked_probabilities(self, temperature: float) -> Reals:
        """`probabilities`, or an error if they are none."""
        chances = self._one_for_each_action("probabilities", self.probabilities(temperature))
        if not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6):
            raise self._fault(
                "probabilities() must be at least 0 and add up to 1, not "
                f"{quoted(chances.tolist())}"
            )
        return chances

    def check_action(self, action: object) -> None:
        """Refuse what is not the number of one of this agent's actions."""
        if not (isinstance(action, int | np.integer) and 0 <= action < self.n_actions):
            raise self._fault(
                f"an action is a whole number from 0 to {self.n_actions - 1}, not {quoted(action)}"
            )

    def _one_for_each_action(self, method: str, given: Any) -> Reals:
        with contextlib.suppress(TypeError, ValueError):
            if (numbers := np.asarray(given, np.float64)).shape == (self.n_actions,):
                return numbers
        raise self._fault(f"{method}() must return {self.n_actions} numbers, not {quoted(given)}")

    def _fault(self, reason: str) -> InputError:
        return InputError(f"The learner {self.name!r}, agent {self.unique_id}: {reason}.")

    def choose(self, temperature: float, draw: float) -> int:
        """Pick an action, given a uniform random number."""
        self.action = pick(self.checked_probabilities(temperature), draw)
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

    reads = (*Learner.reads, "unseen", "step_size", "first_q", "frequency_prior")

    def forget(self) -> None:
        sizes = [self.briefing.sizes[j] for j in self.partners]
        self.table = JointActionValues(self.n_actions, sizes, self.briefing.rule)

    def values(self) -> Reals:
        return self.table.expected_values()

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        self.table.learn((action, *partner_actions), reward)
