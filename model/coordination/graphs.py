"""Coordination graphs as arrays: for each agent, whom it watches, padded with -1."""

import itertools
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from coordlab.model.coordination.parameters import CoordinationParameters
from coordlab.model.edges import Link, format_links, parse_links
from coordlab.model.engine.plan import Integers
from coordlab.model.randomness import Seeds, keys, uniforms

Graph = Sequence[Collection[int]]
"""For each agent, the indices of those it watches."""


def edge_list(graph: Graph) -> str:
    """A graph as the `graph` parameter takes it."""
    links = [Link(i + 1, j + 1, True) for i, partners in enumerate(graph) for j in partners]
    return format_links(links) or "independent"


def as_array(graphs: Sequence[Graph]) -> Integers:
    """Pad each graph's lists of partners to one length."""
    most = max(len(partners) for graph in graphs for partners in graph)
    rows = [
        [sorted(partners) + [-1] * (most - len(partners)) for partners in graph] for graph in graphs
    ]
    return np.array(rows, np.int64)


def draw_graph(params: CoordinationParameters, run_seed: int) -> list[set[int]]:
    """The graph of one run."""
    return [set(row) - {-1} for row in draw_graphs(params, [run_seed])[0].tolist()]


def _cliques(agents: int, groups: Iterable[Sequence[int]]) -> list[set[int]]:
    """Everyone in a group watches everyone else in it."""
    watched: list[set[int]] = [set() for _ in range(agents)]
    for group in groups:
        for agent in group:
            watched[agent].update(group)
    return [partners - {agent} for agent, partners in enumerate(watched)]


def draw_graphs(params: CoordinationParameters, seeds: Seeds) -> Integers:
    """The graph of each run, or a single one if all runs share it."""
    n, problem = params.n_agents, params.own_problem
    if params.graph == "random":
        draws = uniforms(keys(seeds, "graph"), n * n).reshape(-1, n, n) + np.eye(n)
        return np.sort(draws.argsort(2)[:, :, : params.degree], 2)
    if params.graph == "complete" or (params.graph == "matched" and problem and problem.function):
        return as_array([_cliques(n, [range(n)])])
    if params.graph == "matched":
        scopes = params.structure.scopes
        if problem:
            return as_array([_cliques(n, scopes)])
        return as_array(
            [
                _cliques(n, itertools.compress(scopes, row))
                for row in params.family.strong(seeds).tolist()
            ]
        )
    watched: list[set[int]] = [set() for _ in range(n)]
    for link in parse_links("" if params.graph == "independent" else params.graph):
        watched[link.source - 1].add(link.target - 1)
        if not link.directed:
            watched[link.target - 1].add(link.source - 1)
    return as_array([watched])
