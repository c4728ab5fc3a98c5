"""What a method declares about itself: its source, its options, and what it may see."""

import enum
import functools
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Generic, TypeVar

from coordlab.agents.errors import InputError

T = TypeVar("T")


class Sight(enum.Flag):
    """What a learner is shown, besides its own action."""

    NOTHING = 0
    TEAM_REWARD = enum.auto()
    PARTNERS = enum.auto()
    """The actions of the agents that it watches."""
    EVERYONE = enum.auto()
    """Every agent's action. The graph is then complete."""
    GROUP_REWARDS = enum.auto()
    """What each group that it belongs to earned. A group is the agents of one constraint."""
    TABLES = enum.auto()
    """The reward tables of its groups."""
    NEIGHBOURS = enum.auto()
    """The actions of all who share a group with it. Those are then its partners."""
    REWARD_KINDS = enum.auto()
    """The distribution and the range of each of its groups' rewards, but not their means."""

    def __str__(self) -> str:
        return ", ".join(_WORDS[each] for each in self) or "nothing"


_WORDS = {
    Sight.TEAM_REWARD: "the team's reward",
    Sight.PARTNERS: "partners' actions",
    Sight.EVERYONE: "everyone's actions",
    Sight.GROUP_REWARDS: "each group's reward",
    Sight.TABLES: "its own tables",
    Sight.NEIGHBOURS: "neighbours' actions",
    Sight.REWARD_KINDS: "the kinds and ranges of rewards",
}


@dataclass(eq=False)
class Option(Generic[T]):
    """A constant of a method that users may set, like any parameter of a model.

    Write `optimism = Option(10.0, "Weight of the best reward.", 0, 100)` in the class, and read it
    as `self.optimism`. Its type is that of the default; with a default of None it is a float.
    """

    default: T
    help: str
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    choices: Sequence[str] = ()
    main: bool = False
    """Whether the dashboard shows it among the first settings."""
    name: str = ""
    """What users call it, if not by the name of the attribute."""

    def __post_init__(self) -> None:
        if not all(isinstance(each, str) for each in self.choices):
            raise InputError("An option's choices are words. For numbers, give low and high.")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, method: Any, owner: type | None = None) -> T:
        return self if method is None else method.options.get(self.name, self.default)  # type: ignore[return-value]


class Method:
    """A way of deciding that a model can be told to use, such as a learner or a rule."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    """Plain words for menus. It is not inherited."""
    source: ClassVar[str] = ""
    """The paper that it comes from."""
    sees: ClassVar[Any] = ""
    """What it is shown: for a learner a `Sight`, and otherwise in words."""
    options: Mapping[str, Any] = {}
    """The value of each option in this run."""

    @classmethod
    @functools.cache
    def declared(cls) -> Mapping[str, Option[Any]]:
        """Its options, by name. A subclass drops one by setting that attribute to a constant."""
        members = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        return {each.name: each for each in members.values() if isinstance(each, Option)}

    @classmethod
    def check_team(cls, sizes: Sequence[int]) -> None:
        """Raise InputError if agents with these numbers of actions are too much for it."""
