"""Plays a problem: takes a joint action and returns its reward, whichever learners chose it."""

import math
from typing import NamedTuple

import numpy as np

from coordlab.model.core.randomness import key
from coordlab.model.engine.draws import draw_all
from coordlab.model.engine.normals import noise
from coordlab.model.problems.problem import Problem, Reals
from coordlab.model.problems.structure import Actions

_NOISE_BLOCK = 1024


class Outcome(NamedTuple):
    """What one play paid. Higher is always better, so a cost appears with a minus sign."""

    reward: float
    """The team's reward, with noise."""
    mean: float
    """What the joint action earns on average."""
    group_rewards: Reals
    """Each group's part of `reward`, if the game was asked to split it."""


class Game:
    """One run's plays of a problem."""

    def __init__(
        self, problem: Problem, deviation: float, run_seed: int, *, by_group: bool = False
    ) -> None:
        self.problem, self.deviation, self.run_seed = problem, deviation, run_seed
        self.by_group = by_group
        self.groups = problem.groups
        self.plays = 0
        self._reward = problem.repeatable_reward()
        self._group_noise = np.random.default_rng(key(run_seed, "group noise"))
        self._key = np.uint64(key(run_seed, "rewards"))
        self._rng = np.random.default_rng(self._key)

    def play(self, actions: Actions) -> Outcome:
        """Pay for a joint action, given as the number of each agent's action."""
        if self.plays % _NOISE_BLOCK == 0:
            self._noise = noise([self.run_seed], _NOISE_BLOCK, self.deviation, self.plays)[0]
        mean, error = self._reward(actions), float(self._noise[self.plays % _NOISE_BLOCK])
        drawn = self._draw(actions)
        self.plays += 1
        total = mean if drawn is None else float(drawn.cumsum()[-1])  # In the engines' order.
        parts = self._split(actions, mean, drawn, error) if self.by_group else np.empty(0)
        return Outcome(total + error, mean, parts)

    def _draw(self, actions: Actions) -> Reals | None:
        """Draw each group's reward; None if the problem's rewards are not random."""
        problem = self.problem
        if problem.sampler:
            return problem.sign * problem.sampler.draw(problem.assignment(actions), self._rng)
        if not len(problem.laws.kinds):
            return None
        cells = problem.structure.places(actions)
        return draw_all(problem.laws, self._key, self.plays, cells, problem.payoffs)

    def _split(self, actions: Actions, mean: float, drawn: Reals | None, error: float) -> Reals:
        """Each group's reward with its own independent noise. The noises add up to `error`."""
        problem, count = self.problem, len(self.groups)
        if drawn is None:
            drawn = (
                np.array([mean])
                if problem.function
                else problem.payoffs[problem.structure.places(actions)]
            )
        if not self.deviation:
            return drawn
        draws = self._group_noise.normal(0, self.deviation / math.sqrt(count), count)
        return np.asarray(drawn + draws - draws.mean() + error / count)
