"""Looks inside the agents and edges of the coordination and graph-learning models."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from coordlab.agents.coordination.factored import FactoredLearner
from coordlab.agents.coordination.learner import Learner, LocalJointActionLearner
from coordlab.agents.coordination.ljal import JointActionValues, Reals, boltzmann, frequencies
from coordlab.agents.coordination.partners import Discoverer, PartnerChooser
from coordlab.model.coordination.team import TeamModel
from coordlab.model.views import Inspection, Panel, bars, facts, heatmap, listing

MOST_ROWS = 16
Partner = tuple[str, Sequence[object]]
"""A partner's name, and the names of its actions."""


def table_panels(
    table: JointActionValues, actions: Sequence[str], partners: Sequence[Partner]
) -> list[Panel]:
    """An LJAL's Q-table, for its partners' most frequent joint actions, and their frequencies."""
    visits: dict[tuple[int, ...], int] = {}
    q: dict[tuple[int, ...], Reals] = {}
    for (own, *others), value, count in zip(
        table.cells.tolist(), table.q, table.visits, strict=True
    ):
        context = tuple(others)
        visits[context] = visits.get(context, 0) + count
        q.setdefault(context, np.full(len(actions), np.nan))[own] = value
    shown = sorted(sorted(visits, key=visits.__getitem__, reverse=True)[:MOST_ROWS])
    rows = [
        " ".join(str(names[a]) for (_, names), a in zip(partners, context, strict=True)) or "Q"
        for context in shown
    ]
    title = "Q-table: own action across" + (", partners' actions down" if partners else "")
    if len(shown) < len(visits):
        title += f" ({len(shown)} most seen of {len(visits)})"
    panels = [heatmap(title, rows, actions, [q[context] for context in shown])]
    for (name, names), counts in list(zip(partners, table.counts, strict=True))[:6]:
        panels.append(
            bars(
                f"How often agent {name} chose each action",
                list(map(str, names)),
                frequencies(counts),
            )
        )
    return panels


def _inspection(
    model: TeamModel[Any],
    index: int,
    partners: Sequence[int],
    more: dict[str, object],
    panels: list[Panel],
) -> Inspection:
    about = facts("", {"Watches": listing(model.names[j] for j in partners), **more})
    return Inspection(title=f"Agent {model.names[index]}", panels=[about, *panels], path=[])


def _strengths(model: TeamModel[Any], index: int, strengths: Reals) -> Panel:
    others = [j for j in np.argsort(-strengths, kind="stable") if j != index][:MOST_ROWS]
    return bars(
        "Estimated interaction with agent",
        [model.names[j] for j in others],
        strengths[others],
    )


def learner(agent: Learner, model: TeamModel[Any], temperature: float) -> Inspection:
    """What a learner expects, and how it will choose."""
    actions = list(map(str, model.problem.domains[agent.index]))
    chances = agent.checked_probabilities(temperature)
    panels = [
        bars("Expected value of each action", actions, agent.values()),
        bars("Chance of each action at the next play", actions, chances),
    ]
    more: dict[str, object] = {"Temperature": temperature}
    if isinstance(agent, LocalJointActionLearner):
        partners = [(model.names[j], model.problem.domains[j]) for j in agent.partners]
        q_table, *seen = table_panels(agent.table, actions, partners)
        panels = [q_table, *panels, *seen]
        cells = len(actions) * math.prod(len(names) for _, names in partners)
        whole = f"{cells:,}" if cells < 10**12 else f"about 10^{round(math.log10(cells))}"
        more["Joint actions seen"] = f"{len(agent.table.q):,} of {whole}"
    elif isinstance(agent, FactoredLearner):
        more = {}
        panels.append(
            _strengths(model, agent.index, agent.planner.estimate.interactions()[agent.index])
        )
    return _inspection(model, agent.index, agent.partners, more, panels)


def chooser(agent: PartnerChooser, model: TeamModel[Any], temperature: float) -> Inspection:
    """The partners that a bandit agent values most."""
    best = np.argsort(-agent.q, kind="stable")[:10]
    labels = [listing(model.names[j] for j in agent.partners_of(int(action))) for action in best]
    panels = [
        bars("Mean result when watching", labels, agent.q[best]),
        bars("Chance of watching next", labels, boltzmann(agent.q, temperature)[best]),
    ]
    return _inspection(model, agent.index, agent.partners, {"Temperature": temperature}, panels)


def discoverer(agent: Discoverer, model: TeamModel[Any], strengths: Reals) -> Inspection:
    """The evidence behind an agent's choice of partners."""
    return _inspection(
        model, agent.index, agent.partners, {}, [_strengths(model, agent.index, strengths)]
    )


def pair(model: TeamModel[Any], one: int, other: int) -> Inspection:
    """Who watches whom, and the true table between two agents."""
    i, j = sorted((one - 1, other - 1))
    a, b, ids = model.names[i], model.names[j], model.roster.ids
    rows: dict[str, object] = {
        f"{a} watches {b}": "yes" if model.graph.has_edge(ids[i], ids[j]) else "no",
        f"{b} watches {a}": "yes" if model.graph.has_edge(ids[j], ids[i]) else "no",
        "Constraint weight": model.problem.weights.get((i, j), "none"),
    }
    panels = [facts("", rows)]
    structure = model.problem.structure
    for start, scope, shape in zip(
        structure.table_starts, structure.scopes, structure.shapes, strict=True
    ):
        if set(scope) == {i, j} and max(shape) <= MOST_ROWS:
            table = model.problem.sign * model.problem.payoffs[
                start : start + shape[0] * shape[1]
            ].reshape(shape)
            down, across = (list(map(str, model.problem.domains[k])) for k in scope)
            title = f"True table, hidden from the agents: {model.names[scope[0]]} down"
            panels.append(heatmap(title, down, across, table))
    return Inspection(title=f"Agents {a} and {b}", panels=panels[:5], path=[one, other])
