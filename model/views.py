"""Plain data about a model at one moment. Pictures are made from these, never from the model."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike


class Node(NamedTuple):
    """An agent."""

    number: int
    action: int | None = None
    text: str = ""
    """The action's name."""
    load: float | None = None
    """From 0, idle, to 1, a full backlog."""


class Edge(NamedTuple):
    """`watches` points at the watched agent and `hierarchy` at the subordinate; `peer` has no
    direction; `evidence` is an estimated interaction, with a strength from 0 to 1."""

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


Panel = dict[str, Any]
"""One block of an inspection, made by `facts`, `heatmap`, `bars` or `lines`."""


class Inspection(TypedDict):
    """A look inside an agent, a link or a token."""

    title: str
    panels: list[Panel]
    path: list[int]
    """Agents to light up, in order."""


class Curve(NamedTuple):
    """A chart worth showing: columns of the model's rows that share an axis."""

    label: str
    columns: dict[str, str]
    """Column name to legend text."""


def _rounded(values: ArrayLike) -> Any:
    array = np.asarray(values, dtype=float)
    return np.where(np.isfinite(array), array.round(4), None).tolist()  # type: ignore[call-overload]


def facts(title: str, rows: dict[str, object]) -> Panel:
    """Named values."""
    shown = [[k, f"{v:.4g}" if isinstance(v, float) else str(v)] for k, v in rows.items()]
    return {"kind": "facts", "title": title, "rows": shown}


def heatmap(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: ArrayLike,
    mark: tuple[int, int] | None = None,
) -> Panel:
    """A table of numbers; NaN is an empty cell."""
    return {
        "kind": "heatmap",
        "title": title,
        "rows": list(rows),
        "columns": list(columns),
        "values": _rounded(values),
        "mark": mark,
    }


def bars(title: str, labels: Sequence[str], values: ArrayLike) -> Panel:
    """One bar for each label."""
    return {"kind": "bars", "title": title, "labels": list(labels), "values": _rounded(values)}


def lines(title: str, x_label: str, labels: Sequence[str], series: ArrayLike) -> Panel:
    """One curve for each label."""
    return {
        "kind": "lines",
        "title": title,
        "x": x_label,
        "labels": list(labels),
        "values": _rounded(series),
    }


def listing(items: Iterable[object]) -> str:
    """Items in a row, for a fact."""
    return ", ".join(map(str, items)) or "none"
