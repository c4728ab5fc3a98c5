"""Figures with a parameter or a metric on the horizontal axis. Each mark is one setting."""

import math
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator, SymmetricalLogLocator

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments import Results, ranking
from coordlab.experiments.pivot import Pivot, level_text, runs_behind
from coordlab.experiments.ranges import Range
from coordlab.experiments.statistics import Reals, shown
from coordlab.viz.figures.charts import add_caption, wrapped
from coordlab.viz.figures.style import COLOURS, DASHES, INK, MUTED, short, styled

Scale = Literal["linear", "log"] | None
_MARKERS = "osD^vPX"
_NUMBER = "{x:,.12g}"  # A logarithmic axis would use math text, which `styled` turns off.
_CORNERS: list[dict[str, Any]] = [
    {"xytext": (across, up), "ha": side}
    for across, side in ((5, "left"), (-5, "right"))
    for up in (5, -13)
]
"""Where each colour's notes stand beside their points, so that near ones do not overlap."""
_MOST_PANELS, _MOST_NAMES, _MOST_NOTES = 24, 64, 30
_MOST_COLUMNS = 12
"""A heat map with more columns, or twice as many rows, has no room for numbers in its cells."""


def draw(
    results: Results,
    metric: str | None = None,
    settings: Sequence[str] = (),
    *,
    x: str | None = None,
    y: str | None = None,
    by: str | None = None,
    x_scale: Scale = None,
    y_scale: Scale = None,
) -> Figure:
    """The figure that these axes call for. `save_figure` explains them."""
    pivot = Pivot(results, settings)
    if y and pivot.column(y, results.metrics) in results.metrics:
        if metric not in (None, y):
            raise InputError(f"The vertical axis can show {y} or {metric}, but not both.")
        metric, y = y, None
    metric = metric or results.manifest["metric"]
    if metric not in results.metrics:
        raise unknown("metric", metric, results.metrics, always_list=True)
    if not x:
        taken = [name for name in (y, by) if name]
        sampled = [name for name in pivot.sampled if name not in taken]
        if not (free := sampled or pivot.axes(*taken)[len(taken) :]):
            raise InputError("Nothing else is varied. Give a parameter or a metric with --x.")
        x = max(free, key=pivot.is_numeric)
    pivot.column(x, () if y else results.metrics)
    for name in x, metric:
        if name in results.metrics and np.isnan(_values(pivot, name, pivot.rows)).all():
            reason = " ".join(pivot.remarks(pivot.varied))
            raise InputError(f"No run has a value of {name} to draw. {reason}".strip())
    with styled():
        if not y:
            return _points(pivot, metric, x, by, x_scale, y_scale)
        if pivot.sampled:
            return _coloured_points(pivot, metric, x, y, by, x_scale, y_scale)
        if x_scale or y_scale:
            raise InputError("A heat map has a cell for each value, so it takes no scale.")
        return _heat_map(pivot, metric, x, y, by)


def fitting(results: Results) -> dict[str, Figure]:
    """The figures that suit what an experiment without a design varied, by title."""
    pivot, metric = Pivot(results), results.manifest["metric"]
    names, figures = pivot.axes(), {}
    if results.summary[metric].isna().all():
        return {}
    with styled():
        if not names or pivot.cells(names) > 1.5 * len(pivot.rows):  # Listed cases fill no grid.
            return {}
        x = max(names, key=lambda name: (pivot.is_numeric(name), pivot.cells([name])))
        with suppress(InputError):  # There may be too many panels or names.
            if pivot.is_numeric(x) or len(names) > 2:
                figures[f"The effect of {x}"] = _points(pivot, metric, x)
            if len(names) == 2:
                figures["Heat map"] = _heat_map(pivot, metric, names[1], names[0])
    return figures


def scattered(results: Results) -> Figure | None:
    """Each setting's mean against each parameter of a sampled design, in order of rank."""
    pivot, metric = Pivot(results), results.manifest["metric"]
    if results.summary[metric].isna().all():
        return None
    ranked, colour = list(next(iter(ranking.groups(results).values()))["parameter"]), pivot.axes()
    with styled():
        figure, panels = _grid(len(ranked))
        for axes, x in zip(panels, ranked, strict=True):
            _draw_means(axes, pivot, pivot.rows, metric, x, colour, [])
            _set_axis(axes, "x", pivot, x)
            _set_axis(axes, "y", pivot, metric)
        _add_key(figure, pivot, colour)
        _caption(figure, pivot, [metric], [*ranked, *colour], _widest(pivot, metric))
    return figure


def _values(pivot: Pivot, name: str, rows: Sequence[int]) -> Reals:
    """Where settings lie along an axis. Named levels lie at 0, 1, 2 and so on."""
    if name.removesuffix("_ci95") in pivot.results.metrics:
        return np.asarray(pivot.results.summary[name], float)[rows]
    places = {} if pivot.is_numeric(name) else {x: k for k, x in enumerate(pivot.levels(name))}
    column = pivot.columns[name]
    return np.array([places.get(column[row], column[row]) for row in rows], float)


def _colour_and_panels(pivot: Pivot, names: list[str], by: str | None) -> tuple[list[str], ...]:
    """One of `names` is shown by colour, and the rest by panels. Named levels suit colours best."""
    by = by or max(names, key=lambda x: (not pivot.is_numeric(x), pivot.cells([x])), default=None)
    return [by] if by else [], [name for name in names if name != by]


def _check_names(pivot: Pivot, names: Sequence[str]) -> None:
    """Refuse a column with more named levels than an axis or a legend can spell out."""
    for name in names:
        named = name in pivot.columns and not pivot.is_numeric(name)
        if named and (count := pivot.cells([name])) > _MOST_NAMES:
            raise InputError(
                f"{name} has {count:,} values, too many to name in a figure. "
                f"Choose at most {_MOST_NAMES} with --setting."
            )


def _grid(count: int, width: float = 4.6, height: float = 3.6) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of at least this size in inches."""
    across = min(count, 2 if count == 4 else 3, max(1, int(16 / width)))
    down = math.ceil(count / across)
    figure = Figure((max(8, across * width + 1), max(5, down * height + 1.4)))
    return figure, [figure.add_subplot(down, across, k + 1) for k in range(count)]


def _panels(pivot: Pivot, names: list[str], *size: float) -> tuple[Figure, dict[Axes, list[int]]]:
    """A panel for each combination of these columns' levels, with its rows."""
    if len(groups := pivot.groups(names)) > _MOST_PANELS:
        example = pivot.results.settings[pivot.rows[0]]["label"].split(", ")
        part = next((x for x in example if x.startswith(f"{names[0]}=")), example[0])
        raise InputError(
            f"The settings also differ in {', '.join(names)}, which would take {len(groups):,} "
            f"panels. Choose at most {_MOST_PANELS} with --setting, as in --setting '{part}'."
        )
    figure, panels = _grid(len(groups), *size)
    for axes, key in zip(panels, groups, strict=True):
        axes.set_title(wrapped(pivot.heading(names, key), 40), size=12)
    for axes in panels[1:]:
        axes.sharex(panels[0])
        axes.sharey(panels[0])
    return figure, dict(zip(panels, groups.values(), strict=True))


def _is_logarithmic(levels: Sequence[float]) -> bool:
    """Whether sorted numbers are spread more evenly on a logarithmic axis. The first may be 0."""
    positive = [level for level in levels if level > 0]
    if levels[0] < 0 or len(positive) < 3 or positive[-1] < 8 * positive[0]:
        return False
    even = np.linspace(0, 1, len(positive))
    linear, log = (
        abs((x - x[0]) / np.ptp(x) - even).sum() for x in (np.array(positive), np.log(positive))
    )
    return bool(log < linear / 2)


def _set_axis(
    axes: Axes, side: Literal["x", "y"], pivot: Pivot, name: str, scale: Scale = None
) -> None:
    """Give the x or y axis its title, scale and ticks."""
    axis, set_scale = getattr(axes, f"{side}axis"), getattr(axes, f"set_{side}scale")
    axis.set_label_text(wrapped(pivot.title(name), 34))
    if scale not in (None, "linear", "log"):
        raise unknown("scale", scale, ["linear", "log"])
    is_metric = name in pivot.results.metrics
    if not (is_metric or pivot.is_numeric(name)):
        if scale == "log":
            raise InputError(f"{name} is not a number, so its axis cannot be logarithmic.")
        _name_ticks(axes, side, pivot.levels(name))
        return
    values = _values(pivot, name, pivot.rows)
    levels = np.unique(values[~np.isnan(values)])
    if not scale and isinstance(drawn := pivot.sampled.get(name), Range):
        scale = "log" if drawn.log else "linear"
    if scale == "log" or (not (scale or is_metric) and _is_logarithmic(levels.tolist())):
        nearest = min(abs(levels[levels != 0]), default=1)
        subs = (1, 2, 5) if max(abs(levels)) < 200 * nearest else (1,)
        if levels[0] > 0:
            set_scale("log")
            axis.set_major_locator(LogLocator(subs=subs))
        else:  # The axis is linear between 0 and the nearest value.
            set_scale("symlog", linthresh=nearest)
            axis.set_major_locator(SymmetricalLogLocator(axis.get_transform(), subs))
        axis.set_major_formatter(_NUMBER)
        axis.set_minor_formatter(NullFormatter())
        axis.set_label_text(wrapped(f"{pivot.title(name)} (log scale)", 34))
    if is_metric:
        return
    places = axis.get_transform().transform(levels)
    longest = max(len(level_text(level)) for level in levels.tolist())
    room = 54 if len(axes.figure.axes) == 1 else 36  # In characters.
    if np.diff(places).min(initial=np.inf) >= np.ptp(places) * (longest + 1) / room:
        axis.set_ticks(levels, [*map(level_text, levels.tolist())])
        axis.set_minor_locator(NullLocator())
    elif axis.get_scale() == "linear":
        axes.locator_params(side, integer=bool((levels % 1 == 0).all()), nbins=6)


def _name_ticks(axes: Axes, side: str, levels: Sequence[Any]) -> None:
    """Write levels at 0, 1, 2 and so on: slanted if they would touch, and thinned if numbers."""
    numeric = all(isinstance(level, int | float) for level in levels)
    places = range(0, len(levels), math.ceil(len(levels) / 20) if numeric else 1)
    texts = [level_text(levels[k]) for k in places]
    style: dict[str, Any] = {"size": 11}
    if side == "x" and (max(map(len, texts)) + 1) * len(texts) > 44:
        style |= {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    texts = [textwrap.fill(short(text, 90), 30) for text in texts]
    getattr(axes, f"set_{side}ticks")(places, texts, **style)
    getattr(axes, f"set_{side}lim")(-0.5, len(levels) - 0.5)


def _room(pivot: Pivot, name: str) -> tuple[float, float]:
    """The width and height in inches of a panel with this horizontal axis."""
    if name in pivot.results.metrics or pivot.is_numeric(name):
        return 4.6, 3.6
    texts = [level_text(level) for level in pivot.levels(name)]
    longest = max(map(len, texts))
    width = len(texts) * (0.3 if longest <= 30 else 0.8)
    return max(4.6, width), 3.6 + min(longest, 30) / 18


def _caption(figure: Figure, pivot: Pivot, metrics: list[str], names: list[str], how: str) -> None:
    summary = pivot.results.summary.iloc[pivot.rows]
    runs = runs_behind(summary[[f"{name}_runs" for name in metrics]].to_numpy().ravel())
    sentences = ["One run of each setting." if runs == "1 run" else f"Mean of {runs}{how}."]
    if lacking := summary["setting"][summary[metrics].isna().any(axis=1)].tolist():
        more = f" and {len(lacking) - 3:,} more" * (len(lacking) > 3)
        sentences.append(f"No value for {', '.join(f'[{short(x)}]' for x in lacking[:3])}{more}.")
    add_caption(figure, sentences + pivot.remarks(names))


def _points(
    pivot: Pivot,
    metric: str,
    x: str,
    by: str | None = None,
    x_scale: Scale = None,
    y_scale: Scale = None,
) -> Figure:
    """Means with their intervals. Lines join those that differ only in a number."""
    two_metrics = x in pivot.results.metrics
    names = pivot.axes(None if two_metrics else x, by)
    colour, others = _colour_and_panels(pivot, [name for name in names if name != x], by)
    _check_names(pivot, [x, *colour])
    # Between two metrics, a note beside each point shows one more parameter.
    noted = [max(others, key=pivot.is_numeric)] if two_metrics and others else []
    along = noted if two_metrics else [x]
    joined = along if along and not pivot.sampled and pivot.is_numeric(*along) else []
    figure, panels = _panels(
        pivot, [name for name in others if name not in noted], *_room(pivot, x)
    )
    if max(map(len, panels.values())) > _MOST_NOTES:
        names, noted = [name for name in names if name not in noted], []
    series = list(pivot.groups(colour))
    for axes, rows in panels.items():
        _draw_means(axes, pivot, rows, metric, x, colour, joined)
        _set_axis(axes, "x", pivot, x, x_scale)
        _set_axis(axes, "y", pivot, metric, y_scale)
        for name, row in product(noted, rows):
            place = _values(pivot, x, [row])[0], _values(pivot, metric, [row])[0]
            text = short(level_text(pivot.columns[name][row]))
            corner = _CORNERS[series.index(pivot.key(row, colour)) % len(_CORNERS)]
            axes.annotate(text, place, textcoords="offset points", size=10, color=MUTED, **corner)
    _add_key(figure, pivot, colour)
    metrics = [metric, x] if two_metrics and x != metric else [metric]
    how = _widest(pivot, metric) if pivot.sampled else ", with 95% intervals"
    how += "".join(f". Beside each point: {pivot.title(n)}" for n in noted)
    _caption(figure, pivot, metrics, names, how)
    return figure


def _colour_scale(pivot: Pivot, colour: list[str]) -> ScalarMappable | None:
    """A scale of colours, if the column has more numbers than a legend has colours."""
    if not (len(colour) == 1 and pivot.is_numeric(*colour) and pivot.cells(colour) > len(COLOURS)):
        return None
    levels = pivot.levels(*colour)
    kind = LogNorm if levels[0] > 0 and _is_logarithmic(levels) else Normalize
    return ScalarMappable(kind(levels[0], levels[-1]), "viridis")


def _draw_means(
    axes: Axes,
    pivot: Pivot,
    rows: list[int],
    metric: str,
    x: str,
    colour: list[str],
    joined: list[str],
) -> None:
    """Draw a series for each level of `colour`, with a line in the order of `joined`, if any."""
    scale, wanted = _colour_scale(pivot, colour), set(rows)
    two_metrics = x in pivot.results.metrics
    # A sampled setting has few runs. Its wide interval would hide the trend.
    small, bars = len(rows) > 60, not pivot.sampled
    series = pivot.groups([] if scale and not joined else colour)
    for k, (key, members) in enumerate(series.items()):
        own = sorted(wanted.intersection(members), key=lambda row: (pivot.key(row, joined), row))
        across, up = _values(pivot, x, own), _values(pivot, metric, own)
        if not (two_metrics or pivot.is_numeric(x)):  # Side by side, so that none hides another.
            across += (k - (len(series) - 1) / 2) * min(0.15, 0.7 / len(series))
        ink: Any = COLOURS[k % len(COLOURS)]
        if scale:
            ink = scale.to_rgba(key[0]) if key else MUTED  # type: ignore[arg-type]
            if not key:
                shades = scale.to_rgba(_values(pivot, colour[0], own))
                axes.scatter(across, up, 16 if small else 40, shades, zorder=3)
        axes.errorbar(
            across,
            up,
            _values(pivot, f"{metric}_ci95", own) if bars else None,
            _values(pivot, f"{x}_ci95", own) if bars and two_metrics else None,
            color=ink,
            ecolor=(ink, 0.3 if small else 1),
            marker="o" if scale else _MARKERS[k % len(_MARKERS)],
            markersize=3 if small else 6,
            linestyle=("-" if scale else DASHES[k % len(DASHES)]) if joined else "none",
            linewidth=1.8,
            elinewidth=0.6 if small else 1.2,
            capsize=0 if small else 3,
            label=wrapped(", ".join(map(level_text, key)), 30),
        )


def _add_key(figure: Figure, pivot: Pivot, colour: list[str]) -> None:
    """Say what the colours mean, in room that is added to the figure."""
    if scale := _colour_scale(pivot, colour):
        bar = figure.colorbar(scale, ax=figure.axes, label=pivot.title(*colour), format=_NUMBER)
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    elif colour:
        handles, texts = figure.axes[0].get_legend_handles_labels()
        lines = [line for text in texts for line in text.split("\n")]
        width, height = figure.get_size_inches()
        across = max(1, min(len(texts), int(width / (1 + max(map(len, lines)) / 11))))
        title = ", ".join(map(pivot.title, colour))
        figure.legend(
            handles, texts, loc="outside lower center", ncols=across, fontsize=11, title=title
        )
        figure.set_figheight(height + 0.3 + 0.26 * math.ceil(len(lines) / across))


def _metric_scale(pivot: Pivot, metric: str) -> Normalize:
    values = _values(pivot, metric, pivot.rows)
    return Normalize(np.nanmin(values), np.nanmax(values))


def _add_colour_bar(figure: Figure, pivot: Pivot, metric: str, norm: Normalize) -> None:
    bar = figure.colorbar(ScalarMappable(norm, "cividis"), ax=figure.axes)
    bar.set_label(wrapped(pivot.title(metric), 40))


def _widest(pivot: Pivot, metric: str) -> str:
    """What a caption says of intervals that the figure has no room for."""
    widest = pivot.results.summary[f"{metric}_ci95"].iloc[pivot.rows].max()
    return f". The widest 95% interval is ± {float(f'{widest:.2g}'):,g}"


def _coloured_points(
    pivot: Pivot, metric: str, x: str, y: str, by: str | None, x_scale: Scale, y_scale: Scale
) -> Figure:
    """In place of a heat map, for a sampled design, which fills no grid."""
    names, norm = pivot.axes(x, y, by), _metric_scale(pivot, metric)
    figure, panels = _panels(pivot, names[2:], *_room(pivot, x))
    for axes, rows in panels.items():
        across, up, own = (_values(pivot, name, rows) for name in (x, y, metric))
        means = pd.Series(own).groupby([across, up]).mean()
        places, size = np.array(means.index.tolist()).T, 14 if len(means) > 200 else 60
        axes.scatter(places[0], places[1], size, means, cmap="cividis", norm=norm)
        _set_axis(axes, "x", pivot, x, x_scale)
        _set_axis(axes, "y", pivot, y, y_scale)
    _add_colour_bar(figure, pivot, metric, norm)
    shared = len(pivot.groups(names)) < len(pivot.rows)
    how = _widest(pivot, metric) + ". A dot is the mean of all settings at its place" * shared
    _caption(figure, pivot, [metric], names, how)
    return figure


def _heat_map(pivot: Pivot, metric: str, x: str, y: str, by: str | None = None) -> Figure:
    """A cell for each setting, in panels that share their colours."""
    names, norm = pivot.axes(x, y, by), _metric_scale(pivot, metric)
    _check_names(pivot, [x, y])
    across, down = pivot.levels(x), pivot.levels(y)
    if pivot.is_numeric(y):
        down.reverse()
    written = len(across) <= _MOST_COLUMNS and len(down) <= 2 * _MOST_COLUMNS
    width, height = _room(pivot, x)
    width = max(width, 2 + 0.85 * min(len(across), _MOST_COLUMNS))
    height += min(0.5 * len(down), 20) - 2 if written or not pivot.is_numeric(y) else 3
    figure, panels = _panels(pivot, names[2:], width, height)
    means, halves = (pivot.results.summary[name] for name in (metric, f"{metric}_ci95"))
    for axes, rows in panels.items():
        table = np.full((len(down), len(across)), np.nan)
        for row in rows:
            j, i = across.index(pivot.columns[x][row]), down.index(pivot.columns[y][row])
            table[i, j] = means[row]
            if written:
                text = shown(means[row], halves[row]).replace(" ±", "\n±")
                ink = "white" if norm(means[row]) < 0.5 else INK
                axes.text(j, i, text, ha="center", va="center", color=ink, size=11)
        axes.imshow(table, colormaps["cividis"], norm, aspect="auto", interpolation="none")
        _name_ticks(axes, "x", across)
        _name_ticks(axes, "y", down)
        axes.set(xlabel=pivot.title(x), ylabel=pivot.title(y), ylim=(len(down) - 0.5, -0.5))
        axes.grid(False)
    _add_colour_bar(figure, pivot, metric, norm)
    how = " ± half of the 95% interval" if written else _widest(pivot, metric)
    _caption(figure, pivot, [metric], names, how)
    return figure
