"""A problem, played. It takes a joint action and pays for it, and knows nothing of who chose."""

import math
from typing import NamedTuple

import numpy as np

from coordlab.model.core.randomness import key
from coordlab.model.engine.normals import noise
from coordlab.model.problems.problem import Problem, Reals
from coordlab.model.problems.structure import Actions

_NOISE_BLOCK = 1024


class Outcome(NamedTuple):
    """What one play paid. Higher is always better, so a cost appears with a minus sign."""

    reward: float
    """The team's, with noise."""
    mean: float
    """The same without noise."""
    group_rewards: Reals
    """Each group's part of `reward`, if the game was asked to split it."""


class Game:
    """One run's plays of a problem."""

    def __init__(
        self, problem: Problem, deviation: float, run_seed: int, *, by_group: bool = False
    ) -> None:
        self.problem, self.deviation, self.run_seed = problem, deviation, run_seed
        self.by_group = by_group
        self.groups = problem.structure.scopes or (tuple(range(len(problem.variables))),)
        """The agents of each constraint. Under a reward function, the team is one group."""
        self.plays = 0
        self._reward = problem.repeatable_reward()
        self._group_noise = np.random.default_rng(key(run_seed, "group noise"))

    def play(self, actions: Actions) -> Outcome:
        """Pay for a joint action, given as the number of each agent's action."""
        if self.plays % _NOISE_BLOCK == 0:
            self._noise = noise([self.run_seed], _NOISE_BLOCK, self.deviation, self.plays)[0]
        mean, error = self._reward(actions), float(self._noise[self.plays % _NOISE_BLOCK])
        self.plays += 1
        parts = self._split(actions, mean, error) if self.by_group else np.empty(0)
        return Outcome(mean + error, mean, parts)

    def _split(self, actions: Actions, mean: float, error: float) -> Reals:
        """Each group gets its own independent noise, and these add up to the team's."""
        problem, count = self.problem, len(self.groups)
        means = mean if problem.function else problem.payoffs[problem.structure.places(actions)]
        draws = self._group_noise.normal(0, self.deviation / math.sqrt(count), count)
        return np.asarray(means + draws - draws.mean() + error / count)
