"""Ours, not the paper's: a team that fits the reward pair by pair, and samples its next play."""

from collections.abc import Iterable, Sequence
from typing import Self

import mesa
import numpy as np

from coordlab.agents.coordination.elimination import elimination_order, maximise
from coordlab.agents.coordination.learner import Briefing, Learner, Play
from coordlab.agents.coordination.ljal import Reals
from coordlab.agents.coordination.local_search import climb
from coordlab.agents.coordination.pairwise import PairwiseEstimate, one_thread
from coordlab.agents.registry import register_learner

RANDOM_PLAYS = 20
REFIT_EVERY = 5
_EXACT_CELLS = 2**16


def boldness(play: int, plays: int) -> float:
    """How far samples stray from the mean: fully for 70% of a run, then less, and at last not."""
    return min(1.0, (plays - 1 - play) / (0.3 * plays))


class Planner:
    """The team's one shared estimate, and the joint action that it proposes."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.estimate = PairwiseEstimate(briefing.sizes)
        self._order = elimination_order(briefing.sizes, self.estimate.scopes, _EXACT_CELLS)
        self._best: Play = ([0] * len(briefing.sizes), -np.inf)
        self.proposal = self._propose()

    def observe(self, actions: Sequence[int], reward: float) -> None:
        """Learn from a play, and plan the next."""
        self.estimate.observe(actions, reward)
        self._best = max(self._best, (actions, reward), key=lambda play: play[1])
        with one_thread():
            self.proposal = self._propose()

    def _propose(self) -> list[int]:
        sizes, rng, play = self.briefing.sizes, self.briefing.rng, self.estimate.plays
        if play < min(RANDOM_PLAYS, (self.briefing.plays + 1) // 2):
            return [int(action) for action in rng.integers(0, sizes)]
        if play % REFIT_EVERY == 0:
            self.estimate.refit(rounds=2)
        tables = self.estimate.tables(rng, max(0.0, boldness(play, self.briefing.plays)))
        if self._order is None:
            return climb(sizes, self.estimate.scopes, tables, self._best[0], rng)
        return maximise(sizes, self.estimate.scopes, tables, self._order)


@register_learner("factored")
class FactoredLearner(Learner):
    """Plays its part of the shared proposal. It sees every action, as a JAL does."""

    reads = ()
    planner: Planner

    @classmethod
    def team(cls, model: mesa.Model, briefing: Briefing) -> Sequence[Self]:
        planner, agents = Planner(briefing), super().team(model, briefing)
        for agent in agents:
            agent.planner = planner
        return agents

    def watch(self, partners: Iterable[int], log: Iterable[Play] = ()) -> None:
        self.partners = tuple(partners)

    def values(self) -> Reals:
        """What each own action is estimated to add, given the rest of the proposal."""
        estimate, proposal = self.planner.estimate, self.planner.proposal
        values = np.zeros(self.n_actions)
        if estimate.plays:
            for scope, table in zip(estimate.scopes, estimate.tables(), strict=True):
                if self.index in scope:
                    values += table[
                        tuple(slice(None) if i == self.index else proposal[i] for i in scope)
                    ]
        return values

    def probabilities(self, temperature: float) -> Reals:
        return np.asarray(np.eye(self.n_actions)[self.planner.proposal[self.index]])

    def observe(self, actions: Sequence[int], reward: float) -> None:
        if self.index == 0:  # The estimate is shared, so one agent reports for all.
            self.planner.observe(actions, reward)
