"""Where agents are drawn. Places are fixed for a whole run, so the picture never jumps."""

import math
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from coordlab.model import LabModel

Point = tuple[float, float]
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_MOST_ON_A_CIRCLE = 21


class Layout:
    """Points within the square from -1 to 1, by agent."""

    def __init__(self, model: LabModel[Any]) -> None:
        numbers = list(model.labels())
        self._first = len(numbers)
        if len(numbers) <= _MOST_ON_A_CIRCLE and model.in_a_ring:
            start = math.pi if len(numbers) == 2 else -math.pi / 2
            angles = start + 2 * np.pi * np.arange(len(numbers)) / len(numbers)
            points = np.column_stack([np.cos(angles), np.sin(angles)])
        else:
            ties = [edge[:2] for edge in model.constraints() if edge.strength > 0.3]
            points = _spread_out(numbers, ties or [edge[:2] for edge in model.drawn_edges()])
        self._points = {
            k: (round(x, 3), round(y, 3))
            for k, (x, y) in zip(numbers, points.tolist(), strict=True)
        }

    def __getitem__(self, number: int) -> Point:
        if number in self._points:
            return self._points[number]
        # Newcomers stand outside the oval of the others, in the four corners by turns.
        turn, corner = divmod(number - self._first - 1, 4)
        angle = math.pi / 4 + corner * math.pi / 2 + 0.5 * ((turn * 0.618 + 0.5) % 1 - 0.5)
        reach = 1 / max(abs(math.cos(angle)), abs(math.sin(angle)))
        return round(reach * math.cos(angle), 3), round(reach * math.sin(angle), 3)


def _spread_out(numbers: list[int], edges: list[tuple[int, int]]) -> Any:
    """Evenly spaced points, as in a sunflower, given out so that neighbours lie near each other."""
    graph = nx.Graph()
    graph.add_nodes_from(numbers)
    graph.add_edges_from(edges)
    sprung = nx.spring_layout(graph, seed=0, iterations=40 if len(numbers) < 500 else 10)
    k = np.arange(len(numbers))
    radii = np.sqrt((k + 0.5) / len(numbers))
    slots = np.column_stack([radii * np.cos(k * _GOLDEN_ANGLE), radii * np.sin(k * _GOLDEN_ANGLE)])
    slots -= (slots.max(0) + slots.min(0)) / 2
    _, given = linear_sum_assignment(cdist([sprung[n] for n in numbers], slots, "sqeuclidean"))
    return slots[given] / np.abs(slots).max(0)
