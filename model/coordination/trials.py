"""Try a graph: fresh teams learn one problem on it, and their last rewards are averaged."""

import numpy as np

from coordlab.model.coordination.ensemble import batches, engine_obstacle, teams
from coordlab.model.coordination.graphs import Graph, as_array, edge_list
from coordlab.model.coordination.model import CoordinationModel
from coordlab.model.coordination.parameters import (
    CoordinationParameters,
    GraphLearningParameters,
    TeamParameters,
)
from coordlab.model.engine.teams import play
from coordlab.model.problems.problem import Problem, Reals
from coordlab.model.randomness import SEED_LIMIT, Seeds, key, run_seeds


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
        """The mean last reward of the teams of one step."""
        runs = self.params.trial_runs
        return float(self._curve(graph, self._seeds("trials", step * runs, runs))[-1])

    def final_curve(self, graph: Graph) -> Reals:
        """The mean reward at each play, of teams that took no part in learning the graph.

        Their seeds are the same for any graph, so comparisons are paired.
        """
        return self._curve(graph, self._seeds("final", 0, self.params.final_runs))

    def _seeds(self, stream: str, start: int, count: int) -> Seeds:
        return run_seeds(key(self.run_seed, stream) % SEED_LIMIT, start, start + count)

    def _curve(self, graph: Graph, seeds: Seeds) -> Reals:
        if engine_obstacle(self.params):
            totals = [self._on_mesa(graph, int(seed)) for seed in seeds]
        else:
            setup = teams(self.params, self.problem.payoffs[None], as_array([graph]))
            totals = [
                play(setup, each).rewards.sum(0) for each in batches(seeds, self.params.trial_plays)
            ]
        return np.asarray(np.sum(totals, axis=0) / len(seeds))

    def _on_mesa(self, graph: Graph, seed: int) -> list[float]:
        shared = {name: getattr(self.params, name) for name in TeamParameters.model_fields}
        values = shared | {"steps": self.params.trial_plays, "graph": edge_list(graph)}
        model = _Trial(self.problem, CoordinationParameters.parse(values), seed)
        model.run_model()
        return [
            self.problem.sign * reward for reward in model.datacollector.model_vars["reward"][1:]
        ]
