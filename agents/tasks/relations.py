"""The relations of Ye et al. 2010, and the actions that change them."""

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
