"""Which settings are rivals, which of them leads, and which are tied with it."""

import math
from collections import defaultdict
from typing import NamedTuple

from coordlab.experiments.labels import label_parts
from coordlab.experiments.statistics import Gap
from coordlab.experiments.storage.results import Results

_SIZES = "n_agents", "steps"


class Standing(NamedTuple):
    """How some rivals did. Settings are given by their index."""

    world: dict[str, str]
    """The values that these settings share, and that others do not."""
    ranked: list[int]
    """Those that can be compared, in order of their means, the leader first."""
    left_out: dict[int, str]
    """The others, each with the reason."""
    gaps: dict[int, Gap]
    """Each follower's paired difference from the leader."""
    tied: list[int]
    """The followers that are not surely behind the leader."""
    one_world: bool
    """Whether the settings differ only in their method. If not, none of them is called best."""


def standings(results: Results, metric: str) -> list[Standing]:
    """Rank each group of rivals on a metric. Lower is first for a cost, and otherwise higher.

    The runs chose the leader, so any two rivals might have been compared. The tests are therefore
    corrected for all pairs of rivals, by Bonferroni's method.
    """
    world = _world(results)
    held = _held(results, world)
    groups = _grouped(world, held, len(results.settings))
    pairs, means = sum(math.comb(len(each), 2) for each in groups), results.summary[metric].tolist()
    found = []
    for group in groups:
        left_out = {k: why for k in group if (why := _flaw(results, k, metric, group[0]))}
        if len(group) == 1:
            left_out.setdefault(group[0], f"no other setting has the same {', '.join(held)}")
        sign = 1 if results.is_cost(metric, group[0]) else -1
        ranked = [k for _, k in sorted((sign * means[k], k) for k in group if k not in left_out)]
        gaps = {k: results.gap(k, ranked[0], metric) for k in ranked[1:]}
        tied = [k for k, gap in gaps.items() if gap.sign(gap.p * pairs) != sign]
        values = (first := results.settings[group[0]])["parameters"] | label_parts(first)
        shared = {name: str(values.get(name)) for name in held}
        found.append(Standing(shared, ranked, left_out, gaps, tied, len(held) == len(world)))
    return found


def _world(results: Results) -> dict[str, list[object]]:
    """Each setting's value of each parameter that the user varied, and that is not the method's."""
    settings = results.settings
    given = [*results.manifest["varied"], *(x for each in settings for x in each.get("chosen", []))]
    columns: dict[str, list[object]] = {
        name: [each["identity"].get(name, each["parameters"].get(name)) for each in settings]
        for name in dict.fromkeys(given)
        if results.is_of_the_world(name)
    }
    return {name: values for name, values in columns.items() if len(set(values)) > 1}


def _held(results: Results, world: dict[str, list[object]]) -> list[str]:
    """The parameters that rivals must share: the whole world, if that leaves any rivals.

    If not, the question is about the world, and one parameter after another is let go: first those
    in which settings differ from their baselines, then words before numbers, and sizes last.
    """
    # Setting 0 is the baseline by default, so it tells nothing of the user's question.
    baselines = [(k, x) for k, each in enumerate(results.settings) if (x := each["baseline"])]

    def order(name: str) -> tuple[bool, ...]:
        values = world[name]
        kept = bool(baselines) and all(values[k] == values[x] for k, x in baselines)
        return kept, not isinstance(values[0], str | bool), name in _SIZES

    held, count = list(world), len(results.settings)
    for name in sorted(world, key=order):
        if len(_grouped(world, held, count)) == count:
            held.remove(name)
    return held


def _grouped(world: dict[str, list[object]], held: list[str], count: int) -> list[list[int]]:
    groups = defaultdict(list)
    for index in range(count):
        groups[tuple(world[name][index] for name in held)].append(index)
    return list(groups.values())


def _flaw(results: Results, index: int, metric: str, first: int) -> str:
    """Why a setting cannot be ranked with `first`. Runs that survive are seldom a fair sample."""
    if failed := results.summary["failed"].iat[index]:
        return f"{failed:,} of its runs failed"
    if results.is_cost(metric, index) != results.is_cost(metric, first):
        return "costs cannot be compared with rewards"
    runs = results.runs_with(metric, index)
    if lacking := runs - results.summary[f"{metric}_runs"].iat[index]:
        return f"{results.name(metric)} is undefined in {lacking:,} of its {runs:,} runs"
    return ""
