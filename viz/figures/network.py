"""A network on matplotlib's axes, as the page draws them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.lines import Line2D

from coordlab.model import LabModel
from coordlab.model.core.snapshot import Edge
from coordlab.viz.camera import Framing, View
from coordlab.viz.clearance import Drawing
from coordlab.viz.figures.agents import Painter, Places
from coordlab.viz.figures.style import INK, dashes, short
from coordlab.viz.layout import Layout
from coordlab.viz.palette import ACTIONS, DIMMED, EDGES, LIGHT, SHEET, EdgeStyle

_MARKS = {
    "token": ("o", ACTIONS[0][0]),
    "working": ("s", ACTIONS[0][0]),
    "expired": ("X", LIGHT["bad"]),
    "holds": ("o", ACTIONS[1][0]),
    "action": ("o", ACTIONS[1][0]),
    "load": ("o", LIGHT["load"]),
    "marked": ("o", INK),
    "traffic": ("", INK),
    "trusted": ("o", LIGHT["good"]),
    "distrusted": ("o", LIGHT["bad"]),
}
_MARGIN = 0.2
_MATRIX_POINTS = 310
_UNTOUCHED = Framing()


def key(legend: Mapping[str, str]) -> list[Line2D]:
    """The handles for a model's legend."""
    handles = []
    for kind, text in legend.items():
        if style := EDGES.get(kind):
            line: dict[str, Any] = {"lw": 7 if style.band > 0.5 else 2, "ls": dashes(style.dash)}
            marker, colour = ">" * style.arrow + "X" * style.cross, LIGHT[style.colour]
        elif kind in _MARKS:
            line, (marker, colour) = {"ls": ""}, _MARKS[kind]
            line |= (
                {"mfc": "white", "mew": 2.5} if kind in ("holds", "trusted", "distrusted") else {}
            )
        else:
            continue
        handles.append(Line2D([], [], color=colour, marker=marker, label=text, **line))
    return handles


def _cell_mark(style: EdgeStyle, strengths: Any) -> tuple[dict[str, Any], Any] | None:
    """The mark for an edge that does not fill its cell, and its share of the cell's width."""
    colour = LIGHT[style.colour]
    if style.cross:
        return {"marker": "x", "c": colour}, 0.75
    if style.band and style.dash:
        return {"marker": "s", "facecolors": "none", "edgecolors": colour}, 0.75
    if style.graded:
        return {"marker": "s", "c": colour, "linewidths": 0}, 0.25 + 0.4 * strengths
    return None


def draw_matrix(axes: Axes, edges: list[Edge], labels: dict[int, str], view: View) -> None:
    """The cell in a row and a column is the edge from one agent to the other."""
    index = {number: k for k, number in enumerate(labels)}
    picture = np.ones((len(index), len(index), 3))
    for kind, style in EDGES.items():
        colour = np.array(to_rgb(LIGHT[style.colour]))
        cells = {(index[x.source], index[x.target]): x.strength for x in edges if x.kind == kind}
        cells |= {} if style.arrow else {(b, a): x for (a, b), x in cells.items()}
        if cells and (mark := _cell_mark(style, np.array(list(cells.values())))):
            (down, across), (look, share) = np.transpose(list(cells)), mark
            axes.scatter(across, down, (share * _MATRIX_POINTS / len(index)) ** 2, **look)
        else:
            opacity = DIMMED if style.link and "flow" in view.shown else 1
            for cell, strength in cells.items():
                picture[cell] += opacity * strength * (colour - picture[cell])
    axes.imshow(picture, interpolation="nearest")
    every = math.ceil(len(index) / 20)
    ticks = range(0, len(index), every), [short(x, 12) for x in labels.values()][::every]
    axes.set_xticks(*ticks, size=8)
    axes.set_yticks(*ticks, size=8)
    axes.grid(False)


def draw_graph(
    axes: Axes,
    model: LabModel[Any],
    layout: Layout,
    edges: list[Edge],
    view: View,
    framing: Framing = _UNTOUCHED,
) -> None:
    """Draw a model's agents and tokens, and these edges."""
    axes.set_axis_off()
    snapshot = model.snapshot()
    if not (nodes := snapshot["nodes"]):
        return
    numbers = [node.number for node in nodes]
    drawing = layout.drawing(view.layout or "traffic", numbers, [*snapshot["edges"], *edges])
    drawing = drawing.dragged({k: (x, y) for k, x, y in framing.held})
    # The square is stretched to fill the axes, as on the page. One unit is `scale` * 125 points.
    box = axes.get_window_extent()
    reach = np.array([box.width / box.height, 1]) * (1 + _MARGIN)
    stretch = np.minimum(reach - _MARGIN, reach / (1.02 + np.divide(drawing.overhang, SHEET)))
    scale = box.height / axes.figure.dpi * 72 / 250 / reach[1]
    radius = min(0.13, drawing.radius * (stretch / SHEET).min()) * math.sqrt(framing.zoom)
    stretch *= framing.zoom
    place = {number: spot * stretch for number, spot in drawing.spots.items()}
    radii = {number: radius * layout.sizes.get(number, 1) for number in place}
    places = Places(
        place, radii, lambda a, b, share: _along(drawing.course(a, b), share) * stretch, 125 * scale
    )
    painter = Painter(axes, model, view, places, edges)
    bright = {x for x in edges if painter.lit is None and (not painter.near or view.agent in x[:2])}
    how = drawing, stretch, layout, radius, scale, view
    _draw_edges(axes, [x for x in edges if x not in bright], *how)
    for lines in axes.collections:
        lines.set_alpha(DIMMED)
    _draw_edges(axes, [x for x in edges if x in bright], *how)
    across, down = np.transpose([framing.centre * stretch + side * reach for side in (-1, 1)])
    axes.set(xlim=across, ylim=down[::-1], aspect="equal")
    painter.paint(snapshot, radius)


def _along(points: Any, share: float) -> Any:
    return np.array([np.interp(share, np.linspace(0, 1, len(points)), x) for x in points.T])


def _before_end(points: Any, distance: float) -> Any:
    away = np.linalg.norm(points[::-1] - points[-1], axis=1)
    return np.array([np.interp(distance, away, x) for x in points[::-1].T])


def _draw_edges(
    axes: Axes,
    edges: list[Edge],
    drawing: Drawing,
    stretch: Any,
    layout: Layout,
    radius: float,
    scale: float,
    view: View,
) -> None:
    for kind, style in EDGES.items():
        if not (chosen := [edge for edge in edges if edge.kind == kind]):
            continue
        courses = [drawing.course(*edge[:2], style.bend) * stretch for edge in chosen]
        colour = to_rgba(LIGHT[style.colour], 0.15 if style.link and view.shows("flow") else 1)
        if style.band:
            widths = [edge.strength * radius * scale * 125 * style.band for edge in chosen]
        else:
            gain = 2 if style.graded else 5 * (view.shows("strength") and style.link)
            weights = [gain * x.strength if gain else layout.width(x) for x in chosen]
            widths = [radius * scale * 14 * min(0.3 + 0.7 * weight, 4) for weight in weights]
        is_beneath = bool(style.band) and not style.cross
        lines = {"colors": colour, "linewidths": widths, "linestyles": [dashes(style.dash)]}
        axes.add_collection(LineCollection(courses, zorder=2 - is_beneath, **lines))
        if style.cross:
            x, y = np.transpose([_along(course, 0.5) for course in courses])
            axes.scatter(x, y, s=(radius * scale * 90) ** 2, color=colour, marker="X", zorder=2)
        if style.arrow:
            rims = [1.05 * radius * layout.sizes.get(edge.target, 1) for edge in chosen]
            tips = np.array(list(map(_before_end, courses, rims)))
            heading = tips - list(map(_before_end, courses, np.add(rims, radius * 0.8)))
            axes.quiver(
                *tips.T,
                *heading.T,
                color=colour,
                angles="xy",
                scale_units="xy",
                scale=1,
                pivot="tip",
                units="xy",
                width=radius / 8,
                headwidth=5,
                headlength=7,
                headaxislength=6,
                zorder=2,
            )
