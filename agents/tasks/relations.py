"""The relations of Ye et al. 2010, and the actions that change them."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum


class Relation(IntEnum):
    """What another agent is to this one. The order is that of an agent's list of actions."""

    UNRELATED = 0
    PEER = 1
    SUBORDINATE = 2
    SUPERIOR = 3

    @property
    def reverse(self) -> "Relation":
        """The same relation, from the other end."""
        return (UNRELATED, PEER, SUPERIOR, SUBORDINATE)[self]


UNRELATED, PEER, SUBORDINATE, SUPERIOR = Relation


def action_name(current: Relation, wanted: Relation) -> str:
    """The atomic action, or the combination of two, that leads from one state to another."""
    if current == wanted:
        return "no action"
    steps = ("dissolve", current), ("form", wanted)
    return " + ".join(f"{verb} {state.name.lower()}" for verb, state in steps if state)


@dataclass(eq=False)
class Link:
    """What two agents share for as long as they are related. Both hold the same object."""

    first: Hashable
    """The id of the agent from whose side `relation` is seen."""
    relation: Relation
    strength: float = 1.0
    """For rules that weigh their links. The built-in ones leave it at 1."""
    sent: Counter[Hashable] = field(default_factory=Counter)
    """Tokens sent over it, by sender."""

    def seen_by(self, agent: Hashable) -> Relation:
        """What the other agent is to this one."""
        return self.relation if agent == self.first else self.relation.reverse
