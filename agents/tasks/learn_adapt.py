"""Learn-Adapt (Ye, Zhang and Sutanto 2010)."""

from collections.abc import Hashable
from dataclasses import dataclass
from random import Random
from typing import ClassVar

import numpy as np

from coordlab.agents.registry import register_rule
from coordlab.agents.tasks.history import History
from coordlab.agents.tasks.negotiation import Reals, learn_q
from coordlab.agents.tasks.organisation import Organisation
from coordlab.agents.tasks.relations import Relation
from coordlab.agents.tasks.rule import PairRule, best_jointly
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.worker import Worker


@dataclass(frozen=True, slots=True)
class Negotiation:
    """What two agents brought to the table. Actions with the same index match."""

    initiator: Hashable
    other: Hashable
    states: list[Relation]
    gains_i: list[float]
    gains_j: list[float]

    def reward_matrices(self) -> tuple[Reals, Reals]:
        """Ours: each agent values its own proposal, whatever the other proposes.

        Zero for a mismatch would weight Q by the partner's policy, and lose good changes.
        """
        m = len(self.states)
        return np.array([[gain] * m for gain in self.gains_i]), np.array([self.gains_j] * m)

    def q_values(self, settings: Settings) -> tuple[Reals, Reals]:
        """Algorithm 1, lines 6-12."""
        curves: tuple[Reals, Reals] = learn_q(
            *self.reward_matrices(), settings.epsilon, settings.alpha, settings.iterations
        )
        return curves

    def agreed(self, settings: Settings) -> int:
        """Algorithm 1, line 13: the matched pair with the largest sum of Q."""
        q_i, q_j = self.q_values(settings)
        return best_jointly(q_i[-1].tolist(), q_j[-1].tolist())


@register_rule("learn-adapt")
class LearnAdapt(PairRule):
    """Both agents judge a change from their own histories, and learn what to agree on."""

    reads: ClassVar[tuple[str, ...]] = (
        "stranger_threshold",
        "neighbour_threshold",
        "epsilon",
        "alpha",
        "iterations",
    )

    def __init__(self, network: Organisation, settings: Settings, random: Random) -> None:
        super().__init__(network, settings, random)
        self.negotiations: dict[frozenset[Hashable], Negotiation] = {}
        """The last one over each link."""

    def candidates(self, agent: Worker, history: History | None = None) -> list[Worker]:
        """Algorithm 2: strangers who send many tokens, and neighbours who send few."""
        owners, members = (history or agent.history).owners, self.network.members
        frequent = [
            members.get(j)
            for j, count in owners.items()
            if count > self.settings.stranger_threshold
        ]
        strangers = [j for j in frequent if j and j is not agent and j not in agent.neighbours]
        quiet = [
            j for j in agent.neighbours if owners[j.unique_id] < self.settings.neighbour_threshold
        ]
        return strangers + quiet

    def open_talks(self, agent: Worker, other: Worker, states: list[Relation]) -> Negotiation:
        """Algorithm 1, lines 3-4: each side values the available actions."""
        mine = self.gains(agent.costs(other, states))
        theirs = self.gains(other.costs(agent, [state.reverse for state in states]))
        return Negotiation(agent.unique_id, other.unique_id, states, mine, theirs)

    def decide(self, agent: Worker, other: Worker, states: list[Relation]) -> Relation:
        negotiation = self.open_talks(agent, other, states)
        state = negotiation.states[negotiation.agreed(self.settings)]
        pair = frozenset((agent.unique_id, other.unique_id))
        if state == Relation.UNRELATED:
            self.negotiations.pop(pair, None)
        else:
            self.negotiations[pair] = negotiation
        return state
