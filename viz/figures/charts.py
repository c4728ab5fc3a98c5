"""Figures of an experiment's results."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coordlab.agents.errors import unknown
from coordlab.experiments import Results
from coordlab.experiments.conclusion import who_saw_what
from coordlab.viz.figures.style import COLOURS, INK, pen, short, styled

MOST_CURVES = 12
MOST_ROWS = 40


def draw_bands(
    axes: Axes, results: Results, series: str, settings: Iterable[tuple[str, str]]
) -> None:
    """The mean over runs with its 95% band, for each pair of a setting and its legend text."""
    for k, (label, text) in enumerate(settings):
        curve = results.curves[results.curves["setting"] == label]
        mean, half = curve[series], curve[f"{series}_ci95"]
        axes.plot(
            curve["step"], mean, label=f" {short(text)}", **pen(k)
        )  # The label starts with a space, because matplotlib hides labels that start with _.
        axes.fill_between(
            curve["step"], mean - half, mean + half, color=pen(k)["color"], alpha=0.18, linewidth=0
        )
    axes.set(
        xlabel=results.label("step").capitalize(),
        ylabel=results.label(series),
    )


def add_caption(figure: Figure, sentences: Iterable[str]) -> None:
    """Small print above a figure."""
    if text := " ".join(sentences):
        figure.suptitle(
            textwrap.fill(text, int(12 * figure.get_figwidth())), x=0.01, ha="left", size=10
        )


def curves(results: Results, series: str | None = None) -> Figure:
    """A series over time: by default the headline metric, or else the model's first."""
    names, headline = results.manifest["series_names"], results.manifest["metric"]
    series = series or (headline if headline in names else names[0])
    if series not in names:
        raise unknown("series", series, names)
    labels = [setting["label"] for setting in results.settings]
    with styled():
        figure = Figure((10, 5.6))
        axes = figure.subplots()
        draw_bands(
            axes,
            results,
            series,
            ((x, x) for x in labels[:MOST_CURVES]),
        )
        add_caption(figure, who_saw_what(results))
        limits = (
            each.get("first_runs_only", {}).get(series, math.inf) for each in results.settings
        )
        runs, rest = min(results.manifest["runs"], *limits), len(labels) - MOST_CURVES
        title = f"Mean of {runs:,} runs, with 95% band" if runs > 1 else "One run"
        axes.set_title(title + (f" ({rest} more settings not drawn)" if rest > 0 else ""))
        if len(labels) > 1:
            figure.legend(loc="outside lower center", ncols=2, fontsize=11)
    return figure


def intervals(results: Results, metric: str | None = None) -> Figure:
    """Each setting's mean, by default of the headline metric, and its paired difference."""
    summary, metric = results.summary[:MOST_ROWS], metric or results.manifest["metric"]
    if metric not in results.metrics:
        raise unknown("metric", metric, results.metrics)
    with styled():
        figure = Figure((10, 2 + 0.36 * len(summary)))
        left, right = figure.subplots(1, 2, sharey=True)
        rows = np.arange(len(summary))
        for axes, column, colour in (
            (left, metric, COLOURS[0]),
            (right, f"{metric}_diff", COLOURS[1]),
        ):
            axes.errorbar(
                summary[column],
                rows,
                xerr=summary[f"{column}_ci95"],
                fmt="o",
                color=colour,
                capsize=4,
            )
        left.set_yticks(rows, [short(label) for label in summary["setting"]], size=11)
        left.set(xlabel=results.label(metric), ylim=(len(summary) - 0.5, -0.5))
        right.axvline(0, color=INK, linewidth=1)
        right.set_xlabel("Paired difference")
        add_caption(figure, who_saw_what(results))
    return figure


def heat_map(results: Results) -> Figure | None:
    """The headline metric over two varied parameters; None unless two vary, in a full grid."""
    varied, metric = results.manifest["varied"], results.manifest["metric"]
    if len(varied) != 2:
        return None
    cells = [
        [str(setting["parameters"].get(name)) for name in varied] for setting in results.settings
    ]
    down, across = (list(dict.fromkeys(values)) for values in zip(*cells, strict=True))
    table = np.full((len(down), len(across)), np.nan)
    for (row, column), value in zip(cells, results.summary[metric], strict=True):
        table[down.index(row), across.index(column)] = value
    if len(cells) != table.size or np.isnan(table).all():
        return None
    with styled():
        figure = Figure((10, min(12, 2.6 + 0.5 * len(down))))
        axes = figure.subplots()
        painted = axes.imshow(table, cmap="cividis", aspect="auto")
        figure.colorbar(painted).set_label(results.label(metric), size=11)
        axes.set_xticks(
            range(len(across)), [short(x, 16) for x in across], rotation=45 * (len(across) > 8)
        )
        axes.set_yticks(range(len(down)), [short(x, 24) for x in down])
        axes.set(xlabel=varied[1], ylabel=varied[0])
        axes.grid(False)
        add_caption(figure, who_saw_what(results))
        for (y, x), value in np.ndenumerate(table) if table.size <= 144 else []:
            if not np.isnan(value):
                axes.text(
                    x,
                    y,
                    f"{value:.4g}",
                    ha="center",
                    va="center",
                    color="white" if value <= np.mean(painted.get_clim()) else INK,
                )
    return figure
