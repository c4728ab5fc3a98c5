"""One moment of a run as a figure, and a whole run as a film."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from coordlab.model import LabModel
from coordlab.model.core import progress
from coordlab.model.core.snapshot import Edge, Node, Snapshot, in_words
from coordlab.viz.figures.style import COLOURS, FAINT, INK, MUTED, image, pen, short, styled
from coordlab.viz.layout import Layout

_EDGES: dict[
    str, tuple[str, str, Any, bool]
] = {  # Words, colour, dashes, and whether it has an arrow.
    "watches": ("watches", INK, "-", True),
    "hierarchy": ("superior of", MUTED, "-", True),
    "peer": ("peers", COLOURS[0], "--", False),
    "follows": ("watches", COLOURS[3], ":", True),
}
_BANDS = {"constraint": ("true constraint", FAINT), "evidence": ("favoured", "#8fd6bf")}
_TOKENS = {
    "travelling": ("token", "o", COLOURS[4]),
    "accepted": ("at work", "s", MUTED),
    "expired": ("expired", "X", COLOURS[1]),
}
_ACTIONS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777"
"""As on the dashboard."""
_WIDE = 1.3
_MOST_CHARTS = 4


def draw_graph(
    axes: Axes,
    snapshot: Snapshot,
    layout: Layout,
    labels: dict[int, str],
    beneath: list[Edge],
    scale: float = 1.0,
) -> list[Line2D]:
    """Draw agents, edges and tokens, and return handles for a legend."""
    if not (nodes := snapshot["nodes"]):
        axes.set_axis_off()
        return []
    place = {node.number: np.multiply(layout[node.number], (_WIDE, 1)) for node in nodes}
    radius = min(0.13, 0.42 / math.sqrt(len(nodes)))
    handles = _draw_edges(axes, [*beneath, *snapshot["edges"]], place, layout, radius, scale)
    sizes = np.array([layout.sizes.get(node.number, 1) for node in nodes])
    _draw_nodes(axes, nodes, place, labels, sizes * radius * 250 * scale)
    for state, (text, marker, colour) in _TOKENS.items():
        spots = [
            place[token.at]
            + radius * np.array([np.cos(token.number * 2.4), np.sin(token.number * 2.4)])
            if state == "accepted"
            else 0.65 * place[token.at] + 0.35 * place.get(token.came_from, place[token.at])
            for token in snapshot["tokens"]
            if token.state == state and token.at in place
        ]
        if spots:
            axes.scatter(
                [spot[0] for spot in spots],
                [spot[1] for spot in spots],
                s=(radius * (55 if state == "accepted" else 110)) ** 2,
                marker=marker,
                c=colour,
                edgecolors=INK,
                linewidths=0.5,
                zorder=5,
            )
        if snapshot["tokens"]:
            handles.append(Line2D([], [], marker=marker, color=colour, linestyle="", label=text))
    if any(node.load is not None and node.action is None for node in nodes):
        handles.append(Line2D([], [], marker="o", color=COLOURS[5], linestyle="", label="load"))
    axes.set(xlim=(-_WIDE - 0.2, _WIDE + 0.2), ylim=(1.2, -1.2), aspect="equal")
    axes.axis("off")
    return handles


def _draw_edges(
    axes: Axes,
    edges: list[Edge],
    place: dict[int, Any],
    layout: Layout,
    radius: float,
    scale: float,
) -> list[Line2D]:
    handles = []
    for kind in [*_BANDS, *_EDGES]:
        chosen = [edge for edge in edges if edge.kind == kind]
        if not chosen:
            continue
        ends = np.array([[place[edge.source], place[edge.target]] for edge in chosen])
        if kind in _BANDS:
            text, colour = _BANDS[kind]
            widths = [
                edge.strength * radius * scale * (110 if kind == "constraint" else 60)
                for edge in chosen
            ]
            axes.add_collection(
                LineCollection(list(ends), colors=colour, linewidths=widths, zorder=1)
            )
            handles.append(Line2D([], [], color=colour, linewidth=7, label=text))
            continue
        text, colour, dashes, arrow = _EDGES[kind]
        traffic = np.array([layout.widths.get((min(x[:2]), max(x[:2])), 1) for x in chosen])
        pen_widths = radius * 14 * np.minimum(0.3 + 0.7 * traffic, 4)
        axes.add_collection(
            LineCollection(
                list(ends), colors=colour, linewidths=pen_widths, linestyles=dashes, zorder=2
            )
        )
        handles.append(
            Line2D([], [], color=colour, linestyle=dashes, marker=">" if arrow else "", label=text)
        )
        if arrow:
            heading = ends[:, 1] - ends[:, 0]
            heading *= radius / np.linalg.norm(heading, axis=1, keepdims=True)
            tips = ends[:, 1] - 1.05 * heading * [[layout.sizes.get(x.target, 1)] for x in chosen]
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
    return handles


def _draw_nodes(
    axes: Axes, nodes: list[Node], place: dict[int, Any], labels: dict[int, str], sizes: Any
) -> None:
    x, y = np.transpose(list(place.values()))
    fills = [
        "white" if node.action is None else _ACTIONS[node.action % len(_ACTIONS)] for node in nodes
    ]
    axes.scatter(x, y, s=sizes**2, c=fills, edgecolors=INK, linewidths=1, zorder=3)
    loads = [(node.load or 0.0) * (node.action is None) for node in nodes] * (0.9 * sizes) ** 2
    axes.scatter(x, y, s=loads, c=COLOURS[5], linewidths=0, zorder=3)
    for node, size in zip(nodes, sizes, strict=True) if len(nodes) <= 60 else []:
        spot, name = place[node.number], short(labels[node.number], 12)
        inside = name if node.action is None else short(node.text, 5)
        colour = "white" if node.action is not None and node.action % 8 in (0, 2, 5, 7) else INK
        axes.annotate(
            inside, spot, ha="center", va="center", size=size * 0.45, color=colour, zorder=4
        )
        if node.action is not None:
            axes.annotate(
                name,
                spot,
                (size * 0.5, size * 0.45),
                textcoords="offset points",
                size=max(7, size * 0.35),
            )


def network(model: LabModel[Any], layout: Layout, chart_width: float = 0.0) -> Figure:
    """The graph now, with its legend. `chart_width` inches are left free on the right."""
    with styled():
        figure = Figure((6.8 + chart_width, 5.6))
        figure.set_layout_engine("none")
        axes = figure.add_axes((0.0, 0.07, 6.8 / (6.8 + chart_width), 0.86))
        handles = draw_graph(axes, model.snapshot(), layout, model.labels(), model.constraints())
        figure.legend(handles=handles, loc="lower left", ncols=7, fontsize=10, columnspacing=1.2)
    return figure


def scene(model: LabModel[Any], layout: Layout) -> Figure:
    """The graph now, beside the charts of the run so far."""
    with styled():
        figure = network(model, layout, chart_width=4.2)
        unit = in_words("step", model.words)
        figure.text(
            0.015, 0.945, f"{model.title}, seed {model.run_seed}, {unit} {model.steps:,}", size=14
        )
        curves = model.curves[-_MOST_CHARTS:]
        band = 0.94 / max(2, len(curves))
        for row, curve in enumerate(curves, 1):
            axes = figure.add_axes((0.69, 1.05 - band * row, 0.29, band - 0.14))
            for k, (column, text) in enumerate(curve.columns.items()):
                values = np.array(model.datacollector.model_vars[column], float)
                axes.plot(values, label=text, linewidth=1.6, **pen(k))
            axes.set_title(curve.title(model.setup.minimise), size=11)
            axes.set_xlim(0, model.params.steps)
            axes.set_xlabel(unit, size=10, labelpad=1)
            axes.tick_params(labelsize=9)
            axes.legend(fontsize=9, loc="best")
    return figure


def run_to(step: int, model: LabModel[Any], layout: Layout) -> None:
    """Step a model, with the layout following it."""
    while model.running and model.steps < step:
        with progress.part(model.steps, 1, model.params.steps):
            model.step()
            layout.follow(model)
            progress.report(1)


def film(model: LabModel[Any], frames: int = 50) -> bytes:
    """Run the model to its end, and return an animated GIF of evenly spaced moments."""
    layout, pictures = Layout(model), []
    for step in np.unique(np.linspace(1, model.params.steps, frames).round()):
        run_to(step, model, layout)
        picture = Image.open(io.BytesIO(image(scene(model, layout), dpi=80))).convert("RGB")
        pictures.append(picture.quantize(64, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
    buffer = io.BytesIO()
    durations = [200] * (len(pictures) - 1) + [2000]
    pictures[0].save(
        buffer, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
    )
    return buffer.getvalue()
