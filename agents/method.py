"""What a method declares about itself: its source, its options, and what it may see."""

import enum
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Generic, TypeVar

from coordlab.agents.errors import InputError
from coordlab.agents.tuning_range import Tune, checked

T = TypeVar("T")


class Sight(enum.Flag):
    """What a learner is shown of each play, besides its own action.

    Combine the flags with `|`, and assign the result to the learner's class attribute `sees`.

    >>> from coordlab.agents import Sight
    >>> print(Sight.TEAM_REWARD | Sight.PARTNERS)
    the team's reward, partners' actions
    """

    NOTHING = 0
    TEAM_REWARD = enum.auto()
    PARTNERS = enum.auto()
    """The actions of the agents that the learner watches."""
    EVERYONE = enum.auto()
    """Every agent's action. The graph is then complete."""
    GROUP_REWARDS = enum.auto()
    """The reward of each group that the learner is in. A group is the agents of one constraint."""
    TABLES = enum.auto()
    """The reward tables of the learner's groups."""
    NEIGHBOURS = enum.auto()
    """The actions of all agents that share a group with the learner. They become its partners."""
    REWARD_KINDS = enum.auto()
    """The type of distribution and the range of each group's reward, but not its mean."""

    CHOSEN = enum.auto()
    """The learner sets its own `partners`, at any time, and may write to any agent."""

    def __str__(self) -> str:
        return ", ".join(_WORDS[each] for each in self) or "nothing"


_WORDS = {
    Sight.TEAM_REWARD: "the team's reward",
    Sight.PARTNERS: "partners' actions",
    Sight.EVERYONE: "everyone's actions",
    Sight.GROUP_REWARDS: "each group's reward",
    Sight.CHOSEN: "messages from the agents that it chooses",
    Sight.TABLES: "its own tables",
    Sight.NEIGHBOURS: "neighbours' actions",
    Sight.REWARD_KINDS: "the kinds and ranges of rewards",
}


@dataclass(eq=False)
class Option(Generic[T]):
    """A setting of a learner or a rule, which users can set like any parameter of a model.

    Assign it to a class attribute, and read that attribute on an instance to get this run's value.
    `default` also fixes the option's type; a default of None makes it an optional float. `help` is
    the sentence that users see. `low` and `high` bound a number, and `choices` lists the words that
    a text option accepts. `tune` is what `coordlab tune` tries: `(low, high)`, a `TuningRange`, or
    False for nothing. Without it, a range follows from the default and the bounds.

    >>> from coordlab.agents import Option, ljal
    >>> from coordlab.model import CoordinationModel
    >>> class Hopeful(ljal.LocalJointActionLearner):
    ...     optimism = Option(10.0, "Weight of the best reward.", 0, 100)
    >>> model = CoordinationModel(learner=Hopeful, optimism=25, run_seed=1)
    >>> model.member(1).optimism
    25.0
    """

    default: T
    help: str
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    choices: Sequence[str] = ()
    main: bool = False
    """Whether the dashboard shows the option among its main settings."""
    name: str = ""
    """The option's name for users. By default, the name of the attribute."""
    tune: Tune = True
    applies: Callable[[Mapping[str, Any]], object] = lambda options: True
    """Whether the option has an effect beside the other options' values. If not, forms hide it."""

    def __post_init__(self) -> None:
        self.tune = checked(self.tune)
        if not all(isinstance(each, str) for each in self.choices):
            raise InputError("An option's choices must be words. For numbers, give low and high.")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name

    def __get__(self, method: Any, owner: type | None = None) -> T:
        return self if method is None else method.options.get(self.name, self.default)  # type: ignore[return-value]


class Method:
    """A way of deciding that a model can be told to use, such as a learner or a rule."""

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    """The method's name in menus. Subclasses do not inherit it."""
    source: ClassVar[str] = ""
    """The paper that the method comes from."""
    sees: ClassVar[Any] = ""
    """What the method is shown: a `Sight` for a learner, and a phrase for any other method."""
    options: Mapping[str, Any] = {}
    """The value of each option in this run."""

    @classmethod
    @functools.cache
    def declared(cls) -> Mapping[str, Option[Any]]:
        """Return the method's options, by name.

        A subclass can remove an inherited option by setting that attribute to a constant.
        """
        members = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        return {each.name: each for each in members.values() if isinstance(each, Option)}

    @classmethod
    def check_team(cls, sizes: Sequence[int]) -> None:
        """Raise InputError if the team is too large. `sizes` is each agent's number of actions."""
