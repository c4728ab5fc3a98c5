"""Try a graph: fresh teams learn one problem on it, and their last rewards are averaged."""

import numpy as np

from coordlab.model import progress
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
from coordlab.model.roster import join_names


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
        on_mesa, total = engine_obstacle(self.params), np.zeros(self.params.trial_plays)
        setup = teams(self.params, self.problem.payoffs[None], as_array([graph]))
        for start, batch in batches(seeds, self.params.trial_plays):
            with progress.part(start, len(batch), len(seeds)):
                total += (
                    self._on_mesa(graph, batch) if on_mesa else play(setup, batch).rewards.sum(0)
                )
        return total / len(seeds)

    def _on_mesa(self, graph: Graph, seeds: Seeds) -> Reals:
        shared = {name: getattr(self.params, name) for name in TeamParameters.model_fields}
        values = shared | {
            "ids": join_names(range(1, len(graph) + 1)),
            "steps": self.params.trial_plays,
            "graph": edge_list(graph),
        }
        params, total = CoordinationParameters.parse(values), np.zeros(self.params.trial_plays)
        for done, seed in enumerate(seeds):
            model = _Trial(self.problem, params, int(seed))
            with progress.part(done, 1, len(seeds)):
                model.run_model()
            total += model.datacollector.model_vars["reward"][1:]
        return self.problem.sign * total
