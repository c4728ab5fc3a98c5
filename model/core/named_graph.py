"""A graph that a user brought, with its own ids and attributes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coordlab.agents.errors import unknown
from coordlab.model.core.pairs import Pair


@dataclass(frozen=True)
class NamedGraph:
    """Edges between labels, before the labels are matched to agents."""

    labels: list[str]
    edges: list[tuple[str, str, bool]]
    """Source, target, and whether the edge is directed."""
    nodes: Mapping[Any, Mapping[str, Any]]
    """Each node's own id, in the order of `labels`, with its attributes."""
    attributes: Mapping[tuple[Any, Any], Mapping[str, Any]]
    """Of the edges, by the ids of their ends."""

    @property
    def numbered(self) -> bool:
        """Whether every label is a whole number."""
        return all(re.fullmatch("[0-9]{1,9}", label) for label in self.labels)

    @property
    def consecutive(self) -> bool:
        """Whether the labels count up from 0 or from 1, without a gap."""
        numbers = sorted(map(int, self.labels)) if self.numbered else []
        return bool(numbers) and numbers[0] <= 1 and numbers[-1] - numbers[0] + 1 == len(numbers)

    def numbers(self, names: Sequence[str]) -> dict[str, int]:
        """Each label's agent: by name, else by number, counted from 0 if a label is 0."""
        by_name = {name: number for number, name in enumerate(names, start=1)}
        if all(label in by_name for label in self.labels):
            return {label: by_name[label] for label in self.labels}
        if not self.numbered:
            raise unknown("agent", next(x for x in self.labels if x not in by_name), names)
        offset = any(int(label) == 0 for label in self.labels)
        return {label: int(label) + offset for label in self.labels}

    def links(self, names: Sequence[str]) -> list[Pair]:
        """The edges between agents' numbers."""
        numbers = self.numbers(names)
        return [Pair(numbers[a], numbers[b], directed) for a, b, directed in self.edges]
