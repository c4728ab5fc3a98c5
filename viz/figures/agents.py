"""Agents, their resources, tokens and a token's path, as the page draws them."""

import itertools
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Patch, Rectangle, Wedge
from matplotlib.patheffects import withStroke

from coordlab.model import LabModel
from coordlab.model.core.snapshot import Edge, Node, Snapshot, TokenView
from coordlab.viz.camera import View
from coordlab.viz.figures.style import INK, short
from coordlab.viz.palette import ACTIONS, DIMMED, LIGHT, RING, initials

_LEAST_FONT = 3
_MOST_LINES = 32
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 14, "shrinkA": 0, "shrinkB": 0}


class Places(NamedTuple):
    """Where things are on the axes, and how many `points` make one unit there."""

    centres: Mapping[int, Any]
    radii: Mapping[int, float]
    along: Callable[[int, int, float], Any]
    """The point at a share of the way from one agent to another."""
    points: float


def _colours(number: int) -> tuple[str, str]:
    return ACTIONS[number % len(ACTIONS)]


def selection(model: LabModel[Any], view: View) -> tuple[int | None, list[int]]:
    """The resource whose holders are lit, if any, and the selected token's path."""
    if view.token and (token := model.inspect("token", [view.token])):
        return token["resource"], token["path"]
    names = model.resource_names()
    return names.index(view.resource) if view.resource in names else None, []


def opinions(model: LabModel[Any], view: View) -> dict[int, float]:
    """How far the selected agent trusts (above 0) or distrusts each agent that it has judged."""
    found = model.inspect("agent", [view.agent]) if view.agent else None
    return dict(found.get("opinions", ())) if found else {}


class Painter:
    """Draws all but the edges of one picture."""

    def __init__(
        self, axes: Axes, model: LabModel[Any], view: View, places: Places, edges: list[Edge]
    ) -> None:
        self.axes, self.view, self.places, self.labels = axes, view, places, model.labels()
        self.lit, self.path = selection(model, view)
        self.opinions = opinions(model, view)
        self.near: set[int] = set()
        """The selected agent and those that stay bright around it. Empty if none is selected."""
        if view.agent in self.labels:
            ends = (end for edge in edges if view.agent in edge[:2] for end in edge[:2])
            self.near = {view.agent, *ends, *self.opinions}
        self.initials = initials(model.resource_names())
        self.named = any(len(label) > 4 for label in self.labels.values())
        self._names: list[tuple[float, float, float]] = []
        """The centre and half the width of each name so far."""
        self.shapes: list[Patch] = []

    def paint(self, snapshot: Snapshot, radius: float) -> None:
        """`radius` is that of a usual agent."""
        self._path(next((x for x in snapshot["tokens"] if x.number == self.view.token), None))
        for node in snapshot["nodes"]:
            self._agent(node)
        self._flush(3)
        for token in snapshot["tokens"]:
            if token.at in self.labels and token.state != "completed":
                self._token(token, min(0.42 * radius, 7 / self.places.points))
        self._flush(5)

    def _flush(self, zorder: int) -> None:
        self.axes.add_collection(PatchCollection(self.shapes, match_original=True, zorder=zorder))
        self.shapes = []

    def _write(self, text: str, spot: Any, height: float, colour: Any, zorder: int = 4) -> None:
        if (size := min(height * self.places.points, 18)) >= _LEAST_FONT:
            look = {"size": size, "color": colour, "zorder": zorder}
            self.axes.annotate(text, spot, ha="center", va="center_baseline", **look)

    def _agent(self, node: Node) -> None:
        spot, radius = self.places.centres[node.number], self.places.radii[node.number]
        revealed, plain = node.marked and "marked" in self.view.shown, node.action is None
        fill, ink = ("white", INK) if node.action is None else _colours(node.action)
        fill, ink = (INK, "white") if revealed else (fill, ink)
        lit = self.lit in (None, *node.resources) or node.number in self.path
        matters = (node.number in self.near if self.near else lit) or revealed
        alpha, held = 1 if matters else DIMMED, node.resources if plain and not revealed else ()
        core = radius * (1 - RING * bool(held))
        if self.lit is not None and self.lit in node.resources:
            self.shapes.append(Circle(spot, radius * 1.3, fc=_colours(self.lit)[0], ec="none"))
        if node.number == self.view.agent:
            self.shapes.append(Circle(spot, radius * 1.35, fc=LIGHT["focus"], ec="none"))
        if opinion := self.opinions.get(node.number):
            colour, line = (LIGHT["good"], "-") if opinion > 0 else (LIGHT["bad"], "--")
            ring: dict[str, Any] = {
                "fc": "none",
                "ec": colour,
                "ls": line,
                "lw": 0.7 + 2 * abs(opinion),
            }
            self.shapes.append(Circle(spot, radius * 1.3, **ring))
        paled = 1 + alpha * (np.array(to_rgba(fill)) - 1)  # Opaque, to hide the ends of edges.
        self.shapes.append(Circle(spot, radius, fc=paled, ec="none"))
        if node.load and plain and not revealed:
            load = to_rgba(LIGHT["load"], alpha)
            self.shapes.append(Circle(spot, core * node.load**0.5, fc=load, ec="none"))
        for k, resource in enumerate(held):
            (paint, lettering), part = _colours(resource), 360 / len(held)
            angle, faded = part * k - 90, self.lit not in (None, resource)
            arc, tint = (angle - part / 2, angle + part / 2), min(alpha, 1 - 0.7 * faded)
            self.shapes.append(
                Wedge(spot, radius, *arc, width=radius - core, fc=to_rgba(paint, tint))
            )
            middle = spot + (radius + core) / 2 * _heading(np.radians(angle))
            room = min(1.1 * (radius - core), 4 * radius / len(held))
            self._write(self.initials[resource], middle, room * (not faded), lettering)
        self.shapes.append(Circle(spot, radius, fc="none", ec=to_rgba(INK, alpha), lw=0.8))
        name = short(self.labels[node.number], 18)
        inside = name * (not self.named) if plain else short(node.text, 5)
        self._write(inside, spot, min(0.9 * radius, 1.15 * core), to_rgba(ink, alpha))
        if (self.named or not plain) and len(self.labels) <= (100 if self.named else 60):
            self._name(name, spot, radius, max(alpha, 0.3))

    def _name(self, name: str, spot: Any, radius: float, alpha: float) -> None:
        """Write a name above or below its agent, where it covers no other name."""
        size, points = 9 if len(self.labels) <= 30 else 6, self.places.points
        half, line = (0.3 * size * len(name) + 2) / points, 1.15 * size / points
        left, right = self.axes.get_xlim()
        x = np.clip(spot[0], left + half, right - half) if left < spot[0] < right else spot[0]
        gaps = np.array([-1, 1, -1, 1]) * (radius + np.array([0.7, 0.7, 1.7, 1.7]) * line)
        for y in spot[1] + gaps:
            if all(abs(a - x) > half + c or abs(b - y) > 0.95 * line for a, b, c in self._names):
                self._names.append((x, y, half))
                halo = [withStroke(linewidth=2.5, foreground="white")]
                look: dict[str, Any] = {
                    "size": size,
                    "alpha": alpha,
                    "zorder": 6,
                    "path_effects": halo,
                }
                self.axes.annotate(name, (x, y), ha="center", va="center", **look)
                return

    def _token(self, token: TokenView, size: float) -> None:
        places, (paint, lettering) = self.places, _colours(token.resource)
        reach = places.radii[token.at] + 0.7 * size
        spot = places.centres[token.at] + reach * _heading(token.number * 2.4)
        matters = token.at in self.near if self.near else self.lit in (None, token.resource)
        alpha = 1 if matters else DIMMED
        look: dict[str, Any] = {"fc": to_rgba(paint, alpha), "ec": to_rgba(INK, alpha), "lw": 0.6}
        if token.number == self.view.token:
            self.shapes.append(Circle(spot, 1.6 * size, fc="none", ec=INK, lw=1.5))
        if token.state == "expired":
            self.axes.scatter(*spot, marker="X", color=LIGHT["bad"], alpha=alpha, zorder=5)
            return
        side = 1.5 * size
        square = Rectangle(spot - side / 2, side, side, **look)
        self.shapes.append(square if token.state == "accepted" else Circle(spot, size, **look))
        self._write(self.initials[token.resource], spot, 1.4 * size * (alpha == 1), lettering, 6)

    def _path(self, token: TokenView | None) -> None:
        """Arrows along the path, and a word at each of its ends. Agents that left are skipped."""
        centres, radii, along, _ = self.places
        for a, b in itertools.pairwise(self.path):
            if a != b and a in centres and b in centres:
                course = np.array([along(a, b, share) for share in np.linspace(0, 1, 41)])
                self.axes.plot(*course.T, color=LIGHT["focus"], lw=4, zorder=2.5)
                away = np.linalg.norm(course - centres[b], axis=1)
                tip = max(1, int(np.argmax(away < 1.3 * radii[b])) - 1)
                self.axes.add_patch(
                    FancyArrowPatch(*course[tip - 1 : tip + 1], color=INK, zorder=4, **_ARROW)
                )
        last = "now" if token and token.state == "travelling" else "end"
        ends = list(zip([*self.path[:1], *self.path[-1:]], ["start", last], strict=False))
        for number in centres.keys() & dict(ends):
            self.axes.annotate(
                ", ".join(word for end, word in ends if end == number),
                centres[number] + [0, radii[number]],
                (0, -12),
                textcoords="offset points",
                ha="center",
                size=8,
                color="white",
                zorder=7,
                bbox={"boxstyle": "round,pad=0.2", "color": INK},
            )


def _heading(angle: float) -> Any:
    return np.array([np.cos(angle), np.sin(angle)])


def resource_key(figure: Figure, names: list[str], bottom: float, width: float) -> None:
    """The legend of the first resources, in one or two rows at this height of the figure."""
    texts = [
        x if x == y else f"{x} {short(y, 12)}" for x, y in zip(initials(names), names, strict=True)
    ]
    across = max(
        1, int(width * figure.get_figwidth() / (0.25 + 0.075 * np.mean([1, *map(len, texts)])))
    )
    shown = texts[: 2 * across]
    shown[-1:] = shown[-1:] if shown == texts else [f"{shown[-1]} …"]
    handles = [Patch(color=_colours(k)[0], label=text) for k, text in enumerate(shown)]
    tight = {"handlelength": 0.8, "handletextpad": 0.3, "columnspacing": 0.7, "labelspacing": 0.2}
    if handles:
        figure.legend(handles=handles, loc=(0.008, bottom), ncols=across, fontsize=9, **tight)


def reasons(model: LabModel[Any], token: int) -> str:
    """Why a token went where it did, as a column of text. A long journey loses its middle."""
    if not (journey := model.journeys([token]).get(token)):
        return f"Token #{token} is not there at this step."
    rows = [f"Step {step}: {why}" for step, _, why in journey.reasons]
    lines = [line for row in rows for line in textwrap.wrap(row, 58, subsequent_indent="    ")]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["…"]
    return "\n".join([f"Token #{token} needs {model.resource_names()[journey.resource]}", *lines])
