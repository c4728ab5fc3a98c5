"""Try a graph: fresh teams learn one problem on it, and their last rewards are averaged."""

from collections.abc import Collection, Sequence

import numpy as np

from coordlab.model.coordination.ensemble import batches, engine_obstacle, teams
from coordlab.model.coordination.graphs import as_array
from coordlab.model.coordination.model import CoordinationModel
from coordlab.model.coordination.parameters import (
    CoordinationParameters,
    GraphLearningParameters,
    TeamParameters,
)
from coordlab.model.edges import Link, format_links
from coordlab.model.engine.teams import play
from coordlab.model.problems.problem import Problem
from coordlab.model.randomness import SEED_LIMIT, Seeds, key, run_seeds

Graph = Sequence[Collection[int]]


class _Trial(CoordinationModel):
    """A team on the Mesa path that faces a given problem, not the one its seed would draw."""

    def __init__(self, problem: Problem, params: CoordinationParameters, run_seed: int) -> None:
        self.problem = problem
        super().__init__(params, run_seed=run_seed)

    def draw_problem(self) -> tuple[Problem, float | None]:
        return self.problem, None


class Trials:
    """Rewards here are in the inner sense: higher is better."""

    def __init__(self, params: GraphLearningParameters, problem: Problem, run_seed: int) -> None:
        self.params, self.problem, self.run_seed = params, problem, run_seed

    def reward(self, graph: Graph, step: int) -> float:
        """The result of the teams of one step."""
        runs = self.params.trial_runs
        return self._mean(graph, self._seeds("trials", step * runs, runs))

    def final_reward(self, graph: Graph) -> float:
        """The result of teams that played no part in learning; the same ones for any graph."""
        return self._mean(graph, self._seeds("final", 0, self.params.final_runs))

    def _seeds(self, stream: str, start: int, count: int) -> Seeds:
        return run_seeds(key(self.run_seed, stream) % SEED_LIMIT, start, start + count)

    def _mean(self, graph: Graph, seeds: Seeds) -> float:
        if engine_obstacle(self.params):
            return float(np.mean([self._on_mesa(graph, int(seed)) for seed in seeds]))
        setup = teams(self.params, self.problem.payoffs[None], as_array([graph]))
        last = [
            play(setup, batch).rewards[:, -1].copy() for batch in batches(seeds, self.params.plays)
        ]
        return float(np.concatenate(last).mean())

    def _on_mesa(self, graph: Graph, seed: int) -> float:
        links = [Link(i + 1, j + 1, True) for i, partners in enumerate(graph) for j in partners]
        shared = {name: getattr(self.params, name) for name in TeamParameters.model_fields}
        values = shared | {
            "steps": self.params.plays,
            "graph": format_links(links) or "independent",
        }
        model = _Trial(self.problem, CoordinationParameters.parse(values), seed)
        model.run_model()
        return self.problem.reward(model.log[-1][0])
