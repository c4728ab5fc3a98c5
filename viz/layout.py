"""Where agents are drawn, and how large. It depends on the run alone, and never changes it."""

import math
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from coordlab.model import LabModel
from coordlab.viz.stress import settle

Point = tuple[float, float]
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_MOST_ON_A_CIRCLE = 21
_FEWEST_MOVING, _MOST_MOVING = 5, 600


class Layout:
    """Points within the square from -1 to 1, by agent. Call `follow` after each step."""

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
        self._every = max(25, len(numbers) // 100 * 25)
        self.rewind()

    def rewind(self) -> None:
        """Go back to the places of step 0."""
        self._moved: dict[int, Point] = {}
        self.sizes: dict[int, float] = {}
        """Each agent's radius beside the usual one, by the work that it takes in."""
        self.widths: dict[tuple[int, int], float] = {}
        """Each link's traffic beside the mean, the lower number first."""

    def follow(self, model: LabModel[Any]) -> bool:
        """At fixed steps, move with the model's traffic. Returns whether anything changed."""
        if model.steps % self._every or not (traffic := model.traffic()) or not traffic.hops:
            return False
        numbers = list(model.labels())
        pairs = {(min(x[:2]), max(x[:2])): 0 for x in model.drawn_edges() if x.kind != "follows"}
        hops = np.array([traffic.hops.get(pair, 0) for pair in pairs], float)
        work = np.array([traffic.work.get(number, 0) for number in numbers], float)
        sizes = np.clip(0.8 * np.sqrt(work / max(work.mean(), 1e-9)), 0.62, 1.2)
        self.sizes = dict(zip(numbers, sizes.round(2).tolist(), strict=True))
        widths = hops / max(hops.mean(), 1e-9)
        self.widths = dict(zip(pairs, widths.round(1).tolist(), strict=True))
        if _FEWEST_MOVING <= len(numbers) <= _MOST_MOVING:
            before = np.array([self[number] for number in numbers])
            after = settle(before, np.searchsorted(numbers, list(pairs)), hops)
            places = map(tuple, after.round(3).tolist())
            self._moved = dict(zip(numbers, places, strict=True))
        return True

    def __getitem__(self, number: int) -> Point:
        return self._moved.get(number) or self.first(number)

    def first(self, number: int) -> Point:
        """Where an agent stood when it came."""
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
