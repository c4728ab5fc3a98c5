"""The shape of an adaptation rule: what each agent does with its turn, once a window."""

import operator
from collections.abc import Hashable, Sequence
from random import Random
from typing import ClassVar

from mesa.agent import AgentSet

from coordlab.agents.errors import InputError, quoted
from coordlab.agents.method import Method
from coordlab.agents.panels import Panel
from coordlab.agents.registry import Registry
from coordlab.agents.tasks.inspectors import Namer
from coordlab.agents.tasks.organisation import Organisation
from coordlab.agents.tasks.relations import Relation, reweighed
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.token import Token
from coordlab.agents.tasks.worker import TOLERANCE, Worker


class Rule(Method):
    """A new rule defines `take_turn`, and changes links with `self.network.change`."""

    sees = "its own tokens, and others' quotes"
    dispatches: ClassVar[bool] = False
    """Whether Central hands out the work, so that no token travels and links cost nothing."""
    negotiates: ClassVar[bool] = False
    """Whether pairs reconsider their link, which is when a weighted one changes its strength."""

    def __init__(self, network: Organisation, settings: Settings, random: Random) -> None:
        self.network, self.settings, self.random = network, settings, random
        self.options = settings.options
        self.pairs_evaluated = 0

    def run_round(self) -> None:
        """Give every agent one turn, in random order."""
        self.agents = list(self.network.members.values())
        order = self.random.sample(self.agents, len(self.agents))
        AgentSet(order, self.random).do(self.take_turn)

    def hear(self, token: Token[Worker]) -> None:
        """A token that an agent had accepted has ended, paid or not."""

    def forget(self, agent: Worker) -> None:
        """An agent has left."""

    def opinions(self, agent: Worker) -> dict[Hashable, float]:
        """What the agent thinks of others, from -1 to 1, for the picture."""
        return {}

    def inspect_agent(self, agent: Worker, name: Namer) -> list[Panel]:
        """What the inspector adds for an agent. `name` gives an agent's label from its id."""
        return []

    def inspect_link(self, one: Worker, other: Worker, name: Namer) -> list[Panel]:
        """What the inspector adds for a link."""
        return []

    def take_turn(self, agent: Worker) -> None:
        """Let one agent change its links."""
        raise NotImplementedError

    def strangers(self, agent: Worker, count: int) -> list[Worker]:
        """Up to `count` random agents that are not the agent's neighbours."""
        enough = min(len(self.agents), count + len(agent.neighbours) + 1)
        drawn = self.random.sample(self.agents, enough)
        return [each for each in drawn if each is not agent and each not in agent.neighbours][
            :count
        ]


RULES: Registry[type[Rule]] = Registry("adaptation")
register_rule = RULES.register


class PairRule(Rule):
    """A rule that reconsiders one pair at a time. It defines `candidates` and `decide`."""

    negotiates = True

    def run_round(self) -> None:
        self._changed: set[tuple[Worker, Worker]] = set()
        super().run_round()

    def take_turn(self, agent: Worker) -> None:
        candidates = self.candidates(agent)
        for other in self.random.sample(candidates, len(candidates)):
            if (agent, other) in self._changed:
                continue
            self.pairs_evaluated += 1
            states = self.network.states(agent, other)
            state = self.decide(agent, other, states)
            if state not in states:
                raise InputError(
                    f"The rule {self.name!r}: decide() must return one of its states, not "
                    f"{quoted(state)}."
                )
            if state != states[0]:
                self.network.enact(agent, other, state)
                self._changed |= {(agent, other), (other, agent)}
            if self.settings.relations == "weighted" and states[0] and state:
                link = agent.links[other]
                link.strength = reweighed(link.strength, agent.served[other.unique_id])

    def candidates(self, agent: Worker) -> list[Worker]:
        """Whom the agent reconsiders."""
        raise NotImplementedError

    def decide(self, agent: Worker, other: Worker, states: list[Relation]) -> Relation:
        """What `other` shall be to `agent`. `states` are the legal ones, the present first."""
        raise NotImplementedError

    def gains(self, costs: Sequence[float]) -> list[float]:
        """u: what each state saves over the present one, less this party's half of the change."""
        now, half = costs[0], self.settings.change_cost / 2
        return [0.0] + [now - cost - half for cost in costs[1:]]


def best_jointly(mine: Sequence[float], theirs: Sequence[float]) -> int:
    """The index with the largest sum. Ties go to the lowest, which is to change nothing."""
    sums = list(map(operator.add, mine, theirs))
    enough = max(sums) - TOLERANCE
    return [total >= enough for total in sums].index(True)
