"""One moment of a run as a figure, and a whole run as a film."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from coordlab.model import LabModel
from coordlab.model.core import progress
from coordlab.viz import chart_lines
from coordlab.viz.camera import Framing, View, backdrop, time_of
from coordlab.viz.chart_lines import Band, Chart
from coordlab.viz.figures.agents import opinions, reasons, resource_key
from coordlab.viz.figures.network import draw_graph, draw_matrix, key
from coordlab.viz.figures.style import dashes, image, short, styled
from coordlab.viz.layout import Layout
from coordlab.viz.palette import DASHES, LIGHT

_COLUMN_CHARTS = 4
_WIDTH, _COLUMN_WIDTH = 11, 4
"""In inches: the figure with one column of charts, and each further column."""
_HEIGHT, _CHART_HEIGHT = 5.6, 2.3
"""In inches: the figure, unless its charts need more, and the least for each chart."""
_TIGHT: dict[str, Any] = {
    "borderaxespad": 0,
    "borderpad": 0.2,
    "labelspacing": 0.2,
    "columnspacing": 1,
}
_USUAL, _UNTOUCHED = View(), Framing()


def scene(
    model: LabModel[Any],
    layout: Layout,
    view: View = _USUAL,
    band: Band | None = None,
    framing: Framing = _UNTOUCHED,
    caption: str = "",
) -> Figure:
    """The graph now, beside the charts of the run so far, with a caption under the title."""
    offered = chart_lines.charts([model])  # The view may name a chart of the other side's.
    names = [name for name in view.charts if name in offered] or chart_lines.usual(model)
    columns = max(1, math.ceil(len(names) / _COLUMN_CHARTS))
    rows, width = math.ceil(len(names) / columns), _WIDTH + _COLUMN_WIDTH * (columns - 1)
    width += _COLUMN_WIDTH * bool(view.token)
    unit = _WIDTH / width  # Places across are shares of a figure that has one column.
    with styled():
        figure = Figure((width, max(_HEIGHT, _CHART_HEIGHT * rows)))
        figure.set_layout_engine("none")
        down = _HEIGHT / figure.get_figheight()  # So that text keeps its room in a taller figure.
        bottom = _add_legend(figure, model, view, 0.66 * unit) + 0.01 * down
        top, strip = 1 - 0.11 * down, 0.08 * down * bool(model.resource_names())
        axes = figure.add_axes((0.0, bottom + strip, 0.64 * unit, top - bottom - strip))
        edges = [*layout.beneath(model), *model.snapshot()["edges"]]
        edges = [edge for edge in edges if view.shows(edge.kind)]
        if view.layout == "matrix":
            axes.set_position((0.04 * unit, bottom + 0.06, 0.56 * unit, top - bottom - 0.07))
            draw_matrix(axes, edges, model.labels(), view)
        else:
            draw_graph(axes, model, layout, edges, view, framing)
            resource_key(figure, model.resource_names(), bottom, 0.64 * unit)
        if view.token:
            left = 1 - (_COLUMN_WIDTH - 0.1) / width
            figure.text(left, 0.97, reasons(model, view.token), size=9, va="top")
        moment = f"seed {model.run_seed}, {chart_lines.unit(model)} {model.steps:,}"
        if time := time_of(model, model.steps):
            moment += f", {time:%a %d %b %Y, %H:%M}"
        figure.text(0.015 * unit, 1 - 0.055 * down, f"{model.title}, {moment}", size=14)
        figure.text(0.015 * unit, 1 - 0.095 * down, short(caption, 95), size=10)
        height = (1 - 0.06 * down) / max(2, rows)
        for k, name in enumerate(names):
            column, row = divmod(k, rows)
            left = 0.69 * unit + column * _COLUMN_WIDTH / width
            bottom = 1 + 0.05 * down - height * (row + 1)
            axes = figure.add_axes((left, bottom, 0.29 * unit, height - 0.14 * down))
            _draw_chart(axes, model, offered[name], band or {})
    return figure


def _add_legend(figure: Figure, model: LabModel[Any], view: View, room: float) -> float:
    """Put the graph's legend in a share `room` of the width. Returns the height of its top."""
    rings = {"trusted": "it trusts", "distrusted": "it distrusts"} if opinions(model, view) else {}
    shown = {kind: x for kind, x in (backdrop(model).legend | rings).items() if view.shows(kind)}
    for columns in range(5, 0, -1):
        figure.legends.clear()
        legend = figure.legend(
            handles=key(shown), loc="lower left", ncols=columns, fontsize=9, columnspacing=1
        )
        box = legend.get_window_extent().transformed(figure.transFigure.inverted())
        if box.x1 <= room:
            break
    return float(box.y1)


def _draw_chart(axes: Axes, model: LabModel[Any], chart: Chart, band: Band) -> None:
    for line in chart["lines"]:
        name, colour = line["column"], LIGHT[f"series{line['colour'] % 4}"]
        style = {"color": colour, "linestyle": dashes(DASHES[line["dash"] % 4]), "linewidth": 1.6}
        values = np.array(model.datacollector.model_vars[name], float)
        axes.plot(values, label=line["label"], alpha=0.35 if name in band else 1, **style)
        if name in band:
            steps, mean, half = (np.array(band[x], float) for x in ("step", name, f"{name}_ci95"))
            axes.plot(steps, mean, label="mean of many runs, 95% band", **style)
            axes.fill_between(steps, mean - half, mean + half, color=colour, alpha=0.25, lw=0)
    events = *model.events, *model.scheduled
    if marks := sorted({*dict(model.setup.own_events()), *(event.step for event in events)}):
        top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "ms": 4}
        axes.plot(marks, [0.97] * len(marks), "v", color=LIGHT["bad"], label="intervention", **top)
    for step in marks if len(marks) <= 4 else ():  # More lines would hide the curves.
        axes.axvline(step, color=LIGHT["bad"], linewidth=0.8)
    axes.set_xlim(0, model.params.steps)
    axes.set_xlabel(chart_lines.unit(model), size=10, labelpad=1)
    axes.tick_params(labelsize=9)
    # The legend gets a strip of its own between the title and the curves.
    legend = axes.legend(fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, **_TIGHT)
    strip, box = legend.get_window_extent().height, axes.get_position()
    axes.set_position((box.x0, box.y0, box.width, box.height - strip / axes.figure.bbox.height))
    axes.set_title(chart["title"], size=11, pad=4 + strip * 72 / axes.figure.dpi)


def run_to(step: int, model: LabModel[Any], layout: Layout) -> None:
    """Step a model, with the layout following it."""
    model.watch()
    while model.running and model.steps < step:
        with progress.part(model.steps, 1, model.params.steps):
            model.step()
            layout.follow(model)
            progress.report(1)


def film(model: LabModel[Any], frames: int = 50, view: View = _USUAL) -> bytes:
    """Run the model to its end, and return an animated GIF of evenly spaced moments."""
    layout, pictures = Layout(model), []
    for step in np.unique(np.linspace(1, model.params.steps, frames).round()):
        run_to(step, model, layout)
        picture = Image.open(io.BytesIO(image(scene(model, layout, view), dpi=80))).convert("RGB")
        pictures.append(picture.quantize(96, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
    buffer = io.BytesIO()
    durations = [200] * (len(pictures) - 1) + [2000]
    pictures[0].save(
        buffer, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
    )
    return buffer.getvalue()
