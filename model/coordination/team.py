"""What the coordination and graph-learning models share: a problem and a watch graph."""

import heapq
from collections.abc import Iterable
from typing import TypeVar

from coordlab.model.base import LabModel
from coordlab.model.coordination.parameters import TeamParameters
from coordlab.model.problems.exact import eliminate
from coordlab.model.problems.problem import Problem
from coordlab.model.views import Edge

P = TypeVar("P", bound=TeamParameters)
_MOST_DRAWN = 600


class TeamModel(LabModel[P]):
    """Node k is the agent with index k - 1. An edge i -> j means that i watches j."""

    def draw_problem(self) -> tuple[Problem, float | None]:
        """This run's problem, and its optimum if that is quick to find."""
        problem = self.params.draw_problem(self.run_seed)
        return problem, eliminate(problem).optimum

    def build(self) -> None:
        self.problem, self.optimum = self.draw_problem()
        for number, name in enumerate(self.problem.variables, start=1):
            self.graph.add_node(number, label=name)

    def set_partners(self, index: int, partners: Iterable[int]) -> None:
        """Make the graph show whom an agent watches."""
        node, wanted = index + 1, {partner + 1 for partner in partners}
        present = set(self.graph.successors(node))
        for target in sorted(present - wanted):
            self.graph.remove_edge(node, target)
            self.record_change(node, target, "watches", None)
        for target in sorted(wanted - present):
            self.graph.add_edge(node, target, kind="watches")
            self.record_change(node, target, None, "watches")

    def watch_edges(self) -> list[Edge]:
        """The graph, for a snapshot."""
        return [Edge(source, target, "watches") for source, target in self.graph.edges]

    def constraints(self) -> list[Edge]:
        heaviest = heapq.nlargest(
            _MOST_DRAWN, self.problem.weights.items(), key=lambda item: item[1]
        )
        top = max((weight for _, weight in heaviest), default=0.0) or 1.0
        return [
            Edge(i + 1, j + 1, "constraint", round(weight / top, 3)) for (i, j), weight in heaviest
        ]
