"""Agents that decide whom to watch."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import mesa
import numpy as np

from coordlab.agents.base import Agent
from coordlab.agents.coordination import inspectors
from coordlab.agents.coordination.choice import COLDEST, Reals, boltzmann, pick
from coordlab.agents.coordination.learner import Names
from coordlab.agents.coordination.ljal import updated_q
from coordlab.agents.coordination.pairwise import PairwiseEstimate, check_size, one_thread
from coordlab.agents.errors import InputError
from coordlab.agents.method import Method, Option
from coordlab.agents.panels import Panel, bars, facts, listing
from coordlab.agents.registry import Registry

MAX_ACTIONS = 100_000


class Seeker(Agent, Method):
    """In each step it may `explore` the problem, must `choose` partners, and may `learn`."""

    sees_trials: ClassVar[bool] = False
    """Whether it is told how teams did on the chosen graph."""
    probes: Any = 0
    """Plays in each step, of which it sees every action and the reward."""

    def __init__(
        self, model: mesa.Model, sizes: Sequence[int], limit: int, options: Mapping[str, Any]
    ) -> None:
        super().__init__(model)
        self.index, self.sizes, self.limit, self.options = self.number - 1, sizes, limit, options
        self.partners: tuple[int, ...] = ()

    @classmethod
    def defaults(cls, values: Mapping[str, Any], own_problem: bool) -> dict[str, Any]:
        """Defaults that follow from the run's other parameters. It may also refuse those."""
        return {}

    def explore(self, draw: float) -> int:
        """Its action in a probe: any, with equal chance."""
        return int(draw * self.sizes[self.index])

    def observe(self, actions: Sequence[int], reward: float) -> None:
        """Take in a probe."""

    def choose(self, draw: float) -> None:
        """Set `partners`."""
        raise NotImplementedError

    def learn(self, reward: float) -> None:
        """Take in the teams' mean result on the chosen graph."""

    def favour(self) -> Reals:
        """For pictures: how strongly it leans towards watching each agent, from 0 to 1."""
        return np.zeros(len(self.sizes))

    def inspect(self, names: Names) -> list[Panel]:
        """What the inspector shows."""
        return []


SEEKERS: Registry[type[Seeker]] = Registry("method")


@SEEKERS.register("bandit")
class PartnerChooser(Seeker):
    """An independent learner whose action is a tuple of agents."""

    title = "Bandit (the paper's)"
    source = "Brys et al. 2012, section 5.1"
    sees = "how teams did on the chosen graph"
    sees_trials = True

    meta_temperature = Option(1000.0, "The bandit's first temperature.", 0, 1e12)
    meta_cooling = Option(0.994, "Factor on it after each step; derived for files.", 0, 1)

    def __init__(self, *briefing: Any) -> None:
        super().__init__(*briefing)
        self.q = np.zeros(len(self.sizes) ** self.limit)
        self.visits = np.zeros(len(self.q), np.int64)
        self.action = self.plays = 0

    @classmethod
    def defaults(cls, values: Mapping[str, Any], own_problem: bool) -> dict[str, Any]:
        if values["n_agents"] ** values["max_partners"] > MAX_ACTIONS:
            raise InputError(
                f"Each agent would choose among {values['n_agents']}^{values['max_partners']} "
                f"tuples of partners, more than {MAX_ACTIONS:,}. Lower max_partners, or use "
                "method=discover."
            )
        # A user's problem gets the same fall as the paper's, over this run's length.
        return {"meta_cooling": 0.994 ** (1500 / values["steps"])} if own_problem else {}

    @property
    def temperature(self) -> float:
        """For the next choice."""
        return max(self.meta_temperature * self.meta_cooling**self.plays, COLDEST)

    def partners_of(self, action: int) -> tuple[int, ...]:
        """The agents that an action names. The agent itself and repeats drop out."""
        n = len(self.sizes)
        named = {action // n**place % n for place in range(self.limit)}
        return tuple(sorted(named - {self.index}))

    def choose(self, draw: float) -> None:
        """Pick partners by Eq. 4."""
        self.action = pick(boltzmann(self.q, self.temperature), draw)
        self.partners = self.partners_of(self.action)

    def learn(self, reward: float) -> None:
        """Eq. 1. Ours: the sample average."""
        self.plays += 1
        self.visits[self.action] += 1
        self.q[self.action] = updated_q(self.q[self.action], reward, 1 / self.visits[self.action])

    def favour(self) -> Reals:
        """How far its chance of watching each agent has come from blind luck towards certainty."""
        n, chances = len(self.sizes), boltzmann(self.q, self.temperature)
        named = np.sort(np.indices((n,) * self.limit).reshape(self.limit, -1), axis=0)
        new = np.diff(named, axis=0, prepend=-1) > 0
        watched, luck = (
            np.bincount(named.ravel(), (chances * new).ravel()),
            1 - (1 - 1 / n) ** self.limit,
        )
        return np.where(np.arange(n) == self.index, 0, np.maximum(watched - luck, 0) / (1 - luck))

    def inspect(self, names: Names) -> list[Panel]:
        best = np.argsort(-self.q, kind="stable")[:10]
        labels = [listing(names.agents[j] for j in self.partners_of(int(each))) for each in best]
        return [
            facts("", {"Temperature": self.temperature}),
            bars("Mean result when watching", labels, self.q[best]),
            bars("Chance of watching next", labels, boltzmann(self.q, self.temperature)[best]),
        ]


@SEEKERS.register("discover")
class Discoverer(Seeker):
    """Acts at random, and watches the agents that it seems to interact with most.

    All see the same plays, so the first agent keeps one estimate for all.
    """

    title = "Discovery (ours)"
    source = "ours"
    sees = "everyone's random plays, and their reward"

    probes = Option(20, "Random plays in each step of discover.", 1, 1000)

    def __init__(self, *briefing: Any) -> None:
        super().__init__(*briefing)
        self.leader: Discoverer = next(iter(self.model.agents))
        self.evidence = np.zeros(len(self.sizes))
        """How strongly it seems to interact with each agent."""
        if self is self.leader:
            self.estimate = PairwiseEstimate(self.sizes)

    @classmethod
    def check_team(cls, sizes: Sequence[int]) -> None:
        check_size(sizes, f"method={cls.name}")

    @classmethod
    def defaults(cls, values: Mapping[str, Any], own_problem: bool) -> dict[str, Any]:
        return {"steps": max(1, 1000 // values["probes"])}

    def observe(self, actions: Sequence[int], reward: float) -> None:
        if self is self.leader:
            self.estimate.observe(actions, reward)

    def choose(self, draw: float) -> None:
        """Take the partners with the strongest estimated interactions."""
        if self is self.leader:
            with one_thread():
                self.estimate.refit(rounds=2)
                self.interactions: Reals = self.estimate.interactions()
        self.evidence = strengths = self.leader.interactions[self.index]
        strongest = np.argsort(-strengths, kind="stable")[: self.limit]
        self.partners = tuple(sorted(int(j) for j in strongest if strengths[j] > 0))

    def favour(self) -> Reals:
        return (
            self.evidence / self.leader.interactions.max() if self.evidence.any() else self.evidence
        )

    def inspect(self, names: Names) -> list[Panel]:
        return [inspectors.interactions(self.index, names, self.evidence)]
