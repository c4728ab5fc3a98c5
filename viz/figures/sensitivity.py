"""Figures of a sampled design."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from coordlab.experiments import Results, ranking
from coordlab.experiments.sensitivity import MEASURES
from coordlab.viz.figures.style import COLOURS, INK, short, styled

_MOST_GROUPS = len(COLOURS)


def ranked(results: Results, metric: str | None = None) -> Figure | None:
    """A bar for each parameter, with its interval. None if there is no ranking."""
    every = [x for x in ranking.groups(results, metric).items() if not x[1]["note"].iloc[0]]
    if not (groups := every[:_MOST_GROUPS]):
        return None
    measure = MEASURES[results.manifest["design"]["kind"]][0]
    names, height = list(groups[0][1]["parameter"]), 0.8 / len(groups)
    with styled():
        figure = Figure((10, 1.6 + len(names) * (0.25 + 0.2 * len(groups))))
        axes = figure.subplots()
        for k, (group, rows) in enumerate(groups):
            ends = [measure, f"{measure}_low", f"{measure}_high"]
            value, low, high = rows.set_index("parameter").loc[names, ends].to_numpy().T
            places = np.arange(len(names)) - 0.4 + (k + 0.5) * height
            axes.barh(places, value, 0.9 * height, color=COLOURS[k], label=f" {short(group)}")
            axes.errorbar(value, places, xerr=[value - low, high - value], fmt="none", color=INK)
        axes.set_yticks(range(len(names)), list(map(short, names)))
        axes.set(xlim=0, xlabel=f"{ranking.HEADINGS[measure].capitalize()}, with 95% interval")
        shown = f" (the first {len(groups)} of {len(every)} groups)" * (len(every) > len(groups))
        axes.set_title(results.label(metric or results.manifest["metric"]) + shown, size=13)
        axes.invert_yaxis()
        axes.grid(False, axis="y")
        if measure in ranking.SHARES:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        if groups[0][0]:
            figure.legend(loc="outside lower center", ncols=2, fontsize=11)
    return figure
