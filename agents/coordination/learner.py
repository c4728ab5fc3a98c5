"""The agent of the coordination model: choose, receive the reward, learn."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import mesa
import numpy as np

from coordlab.agents.base import Agent
from coordlab.agents.coordination.choice import Reals, boltzmann, pick
from coordlab.agents.errors import InputError, quoted
from coordlab.agents.method import Method, Sight
from coordlab.agents.panels import Panel
from coordlab.agents.registry import Registry


@dataclass(frozen=True)
class Briefing:
    """All that a team is told before its first play. The problem is not part of it."""

    sizes: tuple[int, ...]
    """How many actions each agent has."""
    options: Mapping[str, Any]
    plays: int
    rng: np.random.Generator
    holders: Sequence[Agent] = ()
    """In the workshop, the agents that hold the learners. A learner is then no agent itself."""


class Group(NamedTuple):
    """The agents of one constraint, by index."""

    agents: tuple[int, ...]
    table: Reals | None
    """Its reward for their actions, one axis each. Only with `Sight.TABLES`."""
    number: int = 0
    """Its place among the problem's groups."""
    kind: "RewardKind | None" = None
    """Only with `Sight.REWARD_KINDS`."""


class RewardKind(NamedTuple):
    """What sort of number a group pays."""

    distribution: str
    """`fixed`, `bernoulli`, `poisson`, `normal` or `coin`."""
    span: float
    """The range of its rewards; of nearly all of them, if they have no bounds."""
    sign: int = 1
    """-1 if what is drawn is a cost, which learners see with a minus sign."""


class Observation(NamedTuple):
    """What one learner is shown of one play. Higher rewards are always better."""

    action: int
    partner_actions: tuple[int, ...]
    reward: float
    """The team's; NaN without `Sight.TEAM_REWARD`."""
    group_rewards: tuple[float, ...] = ()
    """One for each of the learner's `groups`. Only with `Sight.GROUP_REWARDS`."""


class Names(NamedTuple):
    """For inspectors: what each agent is called, and each of its actions."""

    agents: Sequence[str]
    actions: Sequence[Sequence[str]]


class Learner(Agent, Method):
    """An agent in a team. A new learner defines `forget`, `values` and `learn`."""

    sees: ClassVar[Sight] = Sight.TEAM_REWARD | Sight.PARTNERS
    scaled: ClassVar[bool] = True
    """Whether the rewards of a user's problem are rescaled to suit the paper's temperatures."""
    cools: ClassVar[bool] = True
    """Whether it uses the temperature."""
    engine: ClassVar[str] = ""
    """The compiled engine that plays just this class, if any. It is not inherited."""
    rounds = 0
    """Of messages before each play. See `send` and `receive`."""

    def __init_subclass__(cls) -> None:
        cls.engine = vars(cls).get("engine", "")

    def __init__(self, model: mesa.Model, index: int, briefing: Briefing) -> None:
        if briefing.holders:
            self.model, self.unique_id = model, briefing.holders[index].unique_id
        else:
            super().__init__(model)
        self.index, self.briefing, self.options = index, briefing, briefing.options
        self.n_actions = briefing.sizes[index]
        self.partners: tuple[int, ...] = ()
        self.groups: tuple[Group, ...] = ()
        """Those that it belongs to, if it sees their rewards or their tables."""
        self.action: int | None = None

    @classmethod
    def team(cls, model: mesa.Model, briefing: Briefing) -> Sequence[Self]:
        """One agent for each variable."""
        return [cls(model, index, briefing) for index in range(len(briefing.sizes))]

    @classmethod
    def forced_graph(cls) -> str | None:
        """The only graph that fits what it sees, unless any does."""
        if Sight.EVERYONE in cls.sees:
            return "complete"
        if Sight.NEIGHBOURS in cls.sees:
            return "neighbours"
        return None if Sight.PARTNERS in cls.sees else "independent"

    @classmethod
    def notes(cls, sizes: tuple[int, ...], groups: tuple[tuple[int, ...], ...]) -> list[str]:
        """What users should know of how it treats a problem of this shape. It may also refuse."""
        return []

    def forget(self) -> None:
        """Start with no knowledge, for the present `partners`."""
        raise NotImplementedError

    def values(self) -> Reals:
        """What the agent expects from each of its actions."""
        raise NotImplementedError

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        """Take in one play."""
        raise NotImplementedError

    def observe(self, seen: Observation) -> None:
        """Take in one play. Define this in place of `learn` to use the groups' rewards."""
        self.learn(seen.action, seen.partner_actions, seen.reward)

    def send(self) -> Mapping[int, Any]:
        """One round's messages, by the index of the partner that each is for."""
        return {}

    def receive(self, messages: Mapping[int, Any]) -> None:
        """Take in one round's messages, by the index of the sender."""

    def inspect(self, names: Names) -> list[Panel]:
        """What the inspector shows besides the values and the probabilities."""
        return []

    def probabilities(self, temperature: float) -> Reals:
        """The chance of each action at the next play."""
        values = self._one_for_each_action("values", self.values())
        if not math.isfinite(values.max()):
            raise self.fault(f"values() must be finite numbers, not {quoted(values.tolist())}")
        return boltzmann(values, temperature)

    def choose(self, temperature: float, draw: float) -> int:
        """Pick an action, given a uniform random number."""
        return pick(self.checked_probabilities(temperature), draw)

    def act(self, temperature: float, draw: float) -> int:
        """Choose, and make sure that the choice is an action."""
        action = self.choose(temperature, draw)
        if not (isinstance(action, int | np.integer) and 0 <= action < self.n_actions):
            raise self.fault(
                f"an action is a whole number from 0 to {self.n_actions - 1}, not {quoted(action)}"
            )
        self.action = int(action)
        return self.action

    def watch(self, partners: Iterable[int], past: Iterable[Observation] = ()) -> None:
        """Take these partners, and rebuild the estimates from the plays so far."""
        self.partners = tuple(partners)
        self.forget()
        for seen in past:
            self.observe(seen)

    def checked_probabilities(self, temperature: float) -> Reals:
        """`probabilities`, or an error if they are none."""
        chances = self._one_for_each_action("probabilities", self.probabilities(temperature))
        if not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6):
            raise self.fault(
                "probabilities() must be at least 0 and add up to 1, not "
                f"{quoted(chances.tolist())}"
            )
        return chances

    def _one_for_each_action(self, method: str, given: Any) -> Reals:
        with contextlib.suppress(TypeError, ValueError):
            if (numbers := np.asarray(given, np.float64)).shape == (self.n_actions,):
                return numbers
        raise self.fault(f"{method}() must return {self.n_actions} numbers, not {quoted(given)}")

    def fault(self, reason: str) -> InputError:
        """An error that names this learner."""
        name = vars(type(self)).get("name", type(self).__name__)
        return InputError(f"The learner {name!r}, agent {self.unique_id}: {reason}.")


def shown_to(
    learner: Learner, actions: Any, reward: float, group_rewards: Iterable[float] = ()
) -> Observation:
    """The part of a play that a learner may see. `actions` gives each agent's by index."""
    return Observation(
        actions[learner.index],
        tuple(actions[j] for j in learner.partners),
        reward if Sight.TEAM_REWARD in learner.sees else math.nan,
        tuple(group_rewards),
    )


LEARNERS: Registry[type[Learner]] = Registry("learner")
register_learner = LEARNERS.register
