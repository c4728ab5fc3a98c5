"""Figures of a sampled design."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from coordlab.agents.errors import some_of
from coordlab.experiments import Results, ranking
from coordlab.experiments.pivot import runs_behind
from coordlab.experiments.sensitivity import MEASURES
from coordlab.viz.figures.charts import add_caption
from coordlab.viz.figures.style import COLOURS, INK, short, styled

_MOST_GROUPS = len(COLOURS)


def ranked(results: Results, metric: str | None = None) -> Figure | None:
    """A bar for each parameter, with its interval. None if there is no ranking."""
    every = ranking.groups(results, metric)
    if not (groups := [x for x in every.items() if not x[1]["note"].iloc[0]][:_MOST_GROUPS]):
        return None
    measure = MEASURES[results.manifest["design"]["kind"]][0]
    names, height = list(groups[0][1]["parameter"]), 0.8 / len(groups)
    with styled():
        figure = Figure((10, 2 + len(names) * (0.25 + 0.2 * len(groups))))
        axes = figure.subplots()
        for k, (group, rows) in enumerate(groups):
            ends = [measure, f"{measure}_low", f"{measure}_high"]
            value, low, high = rows.set_index("parameter").loc[names, ends].to_numpy().T
            places = np.arange(len(names)) - 0.4 + (k + 0.5) * height
            axes.barh(places, value, 0.9 * height, color=COLOURS[k], label=f" {short(group)}")
            axes.errorbar(value, places, xerr=[value - low, high - value], fmt="none", color=INK)
        axes.set_yticks(range(len(names)), list(map(short, names)))
        axes.set(xlim=0, xlabel=f"{ranking.HEADINGS[measure].capitalize()}, with 95% interval")
        name = results.name(metric or results.manifest["metric"])
        axes.set_title(f"How much each parameter matters for {name}", size=13)
        add_caption(figure, _caption(results, every, [group for group, _ in groups]))
        axes.invert_yaxis()
        axes.grid(False, axis="y")
        if measure in ranking.SHARES:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        if groups[0][0]:
            figure.legend(loc="outside lower center", ncols=2, fontsize=11)
    return figure


def _caption(results: Results, every: dict[str, pd.DataFrame], drawn: list[str]) -> list[str]:
    design, first = results.manifest["design"], every[drawn[0]].iloc[0]
    size = f"{design['samples']:,} samples and {runs_behind([results.manifest['runs']])}"
    said = [f"{design['kind'].capitalize()} design of {size} a setting."]
    if len(every) == 1 and not np.isnan(first["seed_share"]):
        share = ranking.estimate_text(first, "seed_share")
        said.append(f"The seed accounts for {share} of the variance of single runs.")
    if others := [f"[{short(group)}]" for group in every if group not in drawn]:
        said.append(f"Not shown, for lack of a ranking or of room: {some_of(others)}.")
    return said
