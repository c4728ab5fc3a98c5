"""What the coordination and graph-learning models share: a problem and a watch graph."""

import heapq
from collections.abc import Iterable
from typing import TypeVar

from coordlab.model.base import LabModel
from coordlab.model.coordination.parameters import TeamParameters
from coordlab.model.problems.exact import best_reward
from coordlab.model.problems.problem import Problem
from coordlab.model.views import Edge

P = TypeVar("P", bound=TeamParameters)
_MOST_DRAWN = 600


class TeamModel(LabModel[P]):
    """Agent number k has index k - 1. An edge i -> j means that i watches j."""

    def draw_problem(self) -> tuple[Problem, float | None]:
        """This run's problem, and its optimum if that is quick to find."""
        problem = self.params.draw_problem(self.run_seed)
        return problem, best_reward(problem)

    def build(self) -> None:
        self.problem, self.optimum = self.draw_problem()
        self.names = [self.roster.label(agent) for agent in self.roster.ids]
        self.play = self.problem.repeatable_reward()
        for agent in self.roster.ids:
            self.add_node(agent)

    def set_partners(self, index: int, partners: Iterable[int]) -> None:
        """Make the graph show whom an agent watches."""
        ids, numbers = self.roster.ids, self.roster.numbers
        node, wanted = ids[index], set(partners)
        present = {numbers[target] - 1 for target in self.graph.successors(node)}
        for j in sorted(present - wanted):
            self.graph.remove_edge(node, ids[j])
            self.record_change(node, ids[j], "watches", None)
        for j in sorted(wanted - present):
            self.add_edge(node, ids[j], "watches")
            self.record_change(node, ids[j], None, "watches")

    def constraints(self) -> list[Edge]:
        heaviest = heapq.nlargest(
            _MOST_DRAWN, self.problem.weights.items(), key=lambda item: item[1]
        )
        top = max((weight for _, weight in heaviest), default=0.0) or 1.0
        return [
            Edge(i + 1, j + 1, "constraint", round(weight / top, 3)) for (i, j), weight in heaviest
        ]
