"""A model's picture and rows as JSON, for the components that draw in the browser."""

import hashlib
import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from numbers import Real
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from coordlab.model import LabModel
from coordlab.model.core.snapshot import Edge
from coordlab.viz.layout import Layout, levels, modes
from coordlab.viz.palette import EDGES, SWITCHES, initials

_MOST_TOKENS = 2000  # More could not be told apart on a screen.
_TRAFFIC = {
    "traffic": "bigger or wider is busier",
    "flow": "where the work flows",
    "hops": "hops to the agent that did the work",
    "in-vain": "other hops",
}


def encoded(value: object) -> str:
    """As compact JSON."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


class View(NamedTuple):
    """What a viewer chose to show. An empty field means the default."""

    layout: str = ""
    hidden: Sequence[str] = ()
    """The kinds of edge to leave out."""
    shown: Sequence[str] = ()
    """The legend's switches that are on."""
    charts: Sequence[str] = ()
    resource: str = ""
    """The name of the resource whose holders are lit."""
    token: int = 0
    """The number of the token whose path is shown."""
    side: int = 0
    """The side that has this token or agent."""
    agent: int = 0
    """The number of the selected agent."""

    def shows(self, kind: str) -> bool:
        """Whether this kind of edge, or other entry of a legend, is on."""
        switch = EDGES[kind].switch if kind in EDGES else kind * (kind in SWITCHES)
        if self.layout == "matrix" and kind not in EDGES:
            return False
        return switch in self.shown if switch else kind not in self.hidden


class Framing(NamedTuple):
    """What a viewer did to one picture by hand. Places are in the layout's square."""

    held: Sequence[tuple[int, float, float]] = ()
    """Each dragged agent, and its place."""
    zoom: Annotated[float, Field(ge=1, le=100)] = 1
    centre: tuple[float, float] = 0, 0


class Backdrop(NamedTuple):
    """What stays the same throughout a run."""

    legend: dict[str, str]
    modes: dict[str, str]
    clock: tuple[float, float] | None
    """The time of step 0 and the length of a step, in seconds. None if steps have no dates."""
    resources: list[tuple[str, str]]
    """Each resource's name and initials."""


class Picture(NamedTuple):
    """The picture of one step, as JSON in two parts.

    The structure (edges and positions) changes seldom, so a browser that has it is not sent it
    again.
    """

    moving: str
    """The agents' states and the tokens."""
    structure: str
    digest: str
    """A short hash that identifies the structure."""


class Camera:
    """Takes pictures of one model. Call `follow` after each of the model's steps."""

    def __init__(self, model: LabModel[Any], layout: Layout | None = None) -> None:
        self.model, self.layout = model, layout or Layout(model)
        model.watch()
        self._modes = [mode for mode in modes(model) if mode != "matrix"]
        self._seen: object = None
        self._structure = self._digest = ""

    def follow(self) -> None:
        """Let the layout move with the model."""
        if self.layout.follow(self.model):
            self._seen = None

    def picture(self, gap: int = 1) -> Picture:
        """The present step, with the tokens that ended in the last `gap` steps."""
        snapshot = self.model.snapshot(self.model.steps - gap)
        numbers, edges = [node.number for node in snapshot["nodes"]], snapshot["edges"]
        tokens = snapshot["tokens"]
        # Choose tokens by number, so that the same tokens stay in view from step to step.
        every = 1 << (len(tokens) // _MOST_TOKENS).bit_length() if len(tokens) > _MOST_TOKENS else 1
        if every > 1:
            tokens = [token for token in tokens if token.number % every == 0]
        if (seen := (numbers, edges, self.layout.beneath(self.model), every)) != self._seen:
            self._seen, self._structure = seen, encoded(self._describe(*seen))
            self._digest = hashlib.sha256(self._structure.encode()).hexdigest()[:16]
        moving = encoded({"nodes": snapshot["nodes"], "tokens": tokens})
        return Picture(moving, self._structure, self._digest)

    def _describe(
        self, numbers: list[int], edges: list[Edge], beneath: list[Edge], every: int
    ) -> dict[str, Any]:
        layout, labels = self.layout, self.model.labels()
        depth = len(levels(numbers, edges)) if "ranks" in self._modes else 0
        notes = [f"{depth} levels of superiors"] * (depth > 1)
        notes += [f"1 token in {every} is shown"] * (every > 1)
        drawings = {x: layout.drawing(x, numbers, [*beneath, *edges]) for x in self._modes}
        return {
            "agents": [[k, labels[k], layout.sizes.get(k, 1)] for k in numbers],
            "edges": [[*edge, layout.width(edge)] for edge in edges],
            "beneath": beneath,
            "lists": {
                kind: [" ".join(link_in_words(self.model, edge)) for edge in changed]
                for kind, changed in self.model.suggested().items()
            },
            "drawings": {
                k: [[*x.spots.values()], x.radius, x.overhang, x.bends] for k, x in drawings.items()
            },
            "note": "; ".join(notes),
        }


def link_in_words(model: LabModel[Any], edge: Edge) -> tuple[str, str, str]:
    """The names of a link's agents, with its relation between them."""
    one, other = (model.agent_ids.label(model.agent_ids[number]) for number in edge[:2])
    return one, "above" if edge.kind == "hierarchy" else "peer of", other


def time_of(model: LabModel[Any], step: int) -> datetime | None:
    """The date and time of a step, if the model's steps have them."""
    clock = getattr(model.setup, "clock", None)
    return clock.at(step) if clock else None


def backdrop(model: LabModel[Any]) -> Backdrop:
    """A model's legend, layouts and clock."""
    traffic = {} if model.traffic() is None else _TRAFFIC
    names, clock = model.resource_names(), None
    resources = list(zip(names, initials(names), strict=True))
    if (start := time_of(model, 0)) and (second := time_of(model, 1)):
        clock = start.replace(tzinfo=UTC).timestamp(), (second - start).total_seconds()
    return Backdrop(model.legend() | traffic, modes(model), clock, resources)


def columns(model: LabModel[Any]) -> list[str]:
    """The recorded columns that a chart can show."""
    return [name for name in model.row if name not in ("run_seed", "finished")]


def row(model: LabModel[Any], step: int, names: Sequence[str] = ()) -> str:
    """As JSON, the named columns (by default all) at a step, to six significant digits."""
    cells = (model.datacollector.model_vars[name][step] for name in names or columns(model))
    return encoded(list(map(rounded, cells)))


def rounded(value: object) -> float | None:
    """A number to six significant digits, or None for anything that a chart cannot show."""
    return float(f"{value:.6g}") if isinstance(value, Real) and math.isfinite(value) else None
