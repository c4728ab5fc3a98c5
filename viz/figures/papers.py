"""The papers' figures, fit for a slide."""

import textwrap
from typing import Literal

from matplotlib.figure import Figure

from coordlab.experiments.papers.findings import Picture
from coordlab.experiments.pivot import runs_behind
from coordlab.model import CoordinationModel
from coordlab.viz.camera import View
from coordlab.viz.figures.charts import draw_bands
from coordlab.viz.figures.network import draw_graph, key
from coordlab.viz.figures.style import COLOURS, INK, MUTED, styled
from coordlab.viz.layout import Layout


def draw(picture: Picture) -> Figure:
    """Panels of curves, a scatter plot, or rows of graphs."""
    with styled():
        figure = Figure((12.8, max(5.6, 1.8 * len(picture.plots))))
        size = 16 if len(picture.title) < 100 else 11
        figure.suptitle(textwrap.fill(picture.title, 150), x=0.01, ha="left", size=size)
        (_curves if picture.plots else _scatter if picture.scatter else _graphs)(figure, picture)
    return figure


def _curves(figure: Figure, picture: Picture) -> None:
    shared: Literal["none", "row"] = "none" if picture.logarithmic else "row"
    panels = figure.subplots(len(picture.plots) // 2, 2, sharey=shared, squeeze=False).ravel()
    for axes, plot in zip(panels, picture.plots, strict=True):
        draw_bands(axes, plot.results, plot.series, plot.settings)
        runs = runs_behind(plot.results.curves[f"{plot.series}_runs"].unique())
        axes.set_title(f"{plot.title}, {runs}", size=13)
        axes.yaxis.label.set_size(11)
        if plot.points:
            axes.plot(
                *zip(*plot.points, strict=True), "x", color=INK, markersize=9, label="authors' code"
            )
        if picture.logarithmic:
            axes.set_yscale("log")
            axes.set_ylim(max(axes.get_ylim()[0], axes.get_ylim()[1] / 2000), None)
            axes.yaxis.set_major_formatter("{x:,g}")
            axes.yaxis.set_minor_formatter("")
        for k, (name, level) in enumerate(plot.levels.items()):
            axes.axhline(
                level, color=MUTED, linestyle=(":", "--", "-")[k], linewidth=1.5, label=name
            )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)


def _scatter(figure: Figure, picture: Picture) -> None:
    """Points with their 95% intervals. The horizontal axis is logarithmic, but for 0."""
    axes = figure.subplots()
    for k, (name, moves) in enumerate(picture.scatter.items()):
        marker, colour = "osD^v"[k % 5], COLOURS[k % len(COLOURS)]
        axes.plot(*([each.mean for each in way] for way in zip(*moves, strict=True)), ":", c=colour)
        for (x, y), fill, label in zip(moves, ("none", colour), (None, name), strict=True):
            axes.errorbar(
                x.mean, y.mean, y.ci95, x.ci95, marker, color=colour, mfc=fill, ms=9, label=label
            )
    spots = [spot for moves in picture.scatter.values() for spot in moves]
    axes.set_xscale("symlog", linthresh=1)
    axes.set_xlim(-0.3, 2 * max(x.mean for x, _ in spots))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set(xlabel=picture.axes[0], ylabel=picture.axes[1])
    axes.set_title(f"{runs_behind(y.runs for _, y in spots)} each", size=13)
    figure.legend(loc="outside right center", fontsize=11)


def _graphs(figure: Figure, picture: Picture) -> None:
    rows = figure.subplots(
        len(picture.graphs), max(map(len, picture.graphs.values())), squeeze=False
    )
    for panels, (title, graphs) in zip(rows, picture.graphs.items(), strict=True):
        panels[0].set_title(title, size=13)
        for axes, graph in zip(panels, graphs, strict=True):
            model = CoordinationModel(graph=graph, run_seed=0)
            strong = [edge for edge in model.constraints() if edge.strength > 0.5]
            draw_graph(axes, model, Layout(model), [*strong, *model.drawn_edges()], View())
    figure.legend(handles=key(model.legend()), loc="outside lower center", ncols=2)
