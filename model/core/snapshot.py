"""Plain data about a model at one moment. Pictures are made from these, never from the model."""

from collections.abc import Mapping
from typing import NamedTuple, NotRequired, TypedDict

from coordlab.agents.panels import Panel


class Node(NamedTuple):
    """An agent."""

    number: int
    action: int | None = None
    text: str = ""
    """The action's name."""
    load: float | None = None
    """From 0, idle, to 1, a full backlog."""
    marked: bool = False
    """A secret that the viewer can reveal."""


class Edge(NamedTuple):
    """`watches` points at the watched agent and `hierarchy` at the subordinate; `peer` has no
    direction; `evidence` is how strongly either agent favours the edge, from 0 to 1."""

    source: int
    target: int
    kind: str
    strength: float = 1.0


class TokenView(NamedTuple):
    """A token, at the agent that holds it now."""

    number: int
    at: int
    came_from: int
    state: str


class Snapshot(TypedDict):
    """Everything that the picture of a step shows."""

    step: int
    nodes: list[Node]
    edges: list[Edge]
    tokens: list[TokenView]


class Traffic(NamedTuple):
    """How the network has been used of late."""

    hops: Mapping[tuple[int, int], int]
    """For each pair of agents, the lower number first."""
    work: Mapping[int, int]
    """What each agent took in from others."""


class Inspection(TypedDict):
    """A look inside an agent, a link or a token."""

    title: str
    panels: list[Panel]
    path: list[int]
    """Agents to light up, in order."""
    opinions: NotRequired[list[tuple[int, float]]]
    """What an agent thinks of some others, from -1 to 1."""


class Curve(NamedTuple):
    """A chart worth showing: columns of the model's rows that share an axis."""

    label: str
    columns: dict[str, str]
    """Column name to legend text."""
    levels: tuple[str, ...] = ()
    """Those of the columns that stay the same throughout a run, such as an optimum."""

    def title(self, minimise: bool) -> str:
        """Its label, which for a problem of costs does not speak of reward."""
        first = next(iter(self.columns))
        return in_words(first, {first: self.label}, minimise)


def in_words(name: str, words: Mapping[str, str], minimise: bool = False) -> str:
    """A model's words for a column. A problem that is minimised has costs, not rewards."""
    return "Cost (lower is better)" if minimise and name == "reward" else words.get(name, name)
