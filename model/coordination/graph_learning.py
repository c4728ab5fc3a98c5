"""The graph-learning model: one step is one choice of partners, tried out."""

import itertools
from collections.abc import Sequence

import numpy as np

from coordlab.agents.coordination.pairwise import PairwiseEstimate, one_thread
from coordlab.agents.coordination.partners import Discoverer, PartnerChooser
from coordlab.model import progress
from coordlab.model.base import Row
from coordlab.model.coordination import panels
from coordlab.model.coordination.graphs import edge_list
from coordlab.model.coordination.parameters import GraphLearningParameters, schedule
from coordlab.model.coordination.team import TeamModel
from coordlab.model.coordination.trials import Trials
from coordlab.model.engine.normals import noise
from coordlab.model.randomness import key, uniform
from coordlab.model.views import Curve, Edge, Inspection, Node, Snapshot


def _partner_names(agent: PartnerChooser | Discoverer) -> str:
    return " ".join(str(agent.model.roster.ids[partner]) for partner in agent.partners)


class GraphLearningModel(TeamModel[GraphLearningParameters]):
    """Agents learn whom to watch: by the bandit of Brys 2012, section 5, or by our discovery."""

    name = "graph-learning"
    title = "Graph learning"
    parameters_type = GraphLearningParameters
    metric_names = ("reward", "optimum", "partners", "plays", "strong_found")
    curves = (
        Curve("Reward", {"reward": "teams on this graph", "optimum": "best possible"}),
        Curve("Share of strong constraints", {"strong_found": "covered by an edge"}),
    )
    series_names = ("reward", "partners", "strong_found")
    outcome_names = ("learned_graph",)
    agent_columns = {"watches": _partner_names}

    def build(self) -> None:
        params, seed, limit = self.params, self.run_seed, self.params.max_partners
        super().build()
        self.trials = Trials(params, self.problem, seed)
        self.reward: float | None = None
        self.plays = 0
        """Spent on learning the graph. Plays that only measure it do not count."""
        self._decisions = key(seed, "decisions")
        self._strong = list(self.problem.weights)
        if not params.own_problem and params.family.pairwise:
            self._strong = list(itertools.compress(self._strong, params.family.strong([seed])[0]))
        sizes = self.problem.structure.sizes
        self.choosers: list[PartnerChooser] = []
        self.discoverers: list[Discoverer] = []
        if params.method == "bandit":
            self.choosers = [PartnerChooser(self, i, len(sizes), limit) for i in range(len(sizes))]
            self.temperatures = schedule(params.meta_temperature, params.meta_cooling, params.steps)
        else:
            self.discoverers = [Discoverer(self, i, size, limit) for i, size in enumerate(sizes)]
            self.estimate = PairwiseEstimate(sizes)
            self.evidence = self.estimate.interactions()

    @property
    def partners(self) -> list[tuple[int, ...]]:
        """Whom each agent watches, by index."""
        return [agent.partners for agent in self.choosers or self.discoverers]

    def advance(self) -> None:
        last = self.steps == self.params.steps
        tried, measured = self.params.trial_runs, self.params.final_runs * last
        with progress.part(0, tried, tried + measured):
            reward = self._try_chosen_graph() if self.choosers else self._discover()
        for index, partners in enumerate(self.partners):
            self.set_partners(index, partners)
        if last:
            with progress.part(tried, measured, tried + measured):
                reward = float(self.trials.final_curve(self.partners)[-1])
        self.reward = self.problem.sign * reward

    def _try_chosen_graph(self) -> float:
        step, (centre, gain) = self.steps - 1, self.params.scale
        for agent in self.choosers:
            draw = uniform(self._decisions, step * len(self.choosers) + agent.index)
            agent.choose(self.temperatures[step], draw)
        reward = self.trials.reward(self.partners, step)
        for agent in self.choosers:
            agent.learn((reward - centre) * gain)
        self.plays += self.params.trial_runs * self.params.trial_plays
        return reward

    def _discover(self) -> float:
        for error in noise([self.run_seed], self.params.probes, self.params.noise, self.plays)[0]:
            first = self.plays * len(self.discoverers)
            actions = [
                each.explore(uniform(self._decisions, first + each.index))
                for each in self.discoverers
            ]
            self.estimate.observe(actions, self.play(actions) + error)
            self.plays += 1
        with one_thread():
            self.estimate.refit(rounds=2)
            self.evidence = self.estimate.interactions()
        for agent in self.discoverers:
            agent.choose(self.evidence[agent.index])
        return self.trials.reward(self.partners, self.steps - 1)  # For the chart: no agent sees it.

    def measure(self) -> Row:
        partners = self.partners
        found = sum(j in partners[i] or i in partners[j] for i, j in self._strong)
        return {
            "reward": self.reward,
            "optimum": self.optimum,
            "partners": sum(map(len, partners)) / len(partners),
            "plays": self.plays,
            "strong_found": found / len(self._strong) if self._strong else None,
        }

    @property
    def learned_graph(self) -> str:
        """The last graph chosen, as the coordination model's `graph` takes it."""
        return edge_list(self.partners)

    def snapshot(self, since: int | None = None) -> Snapshot:
        edges = self.drawn_edges()
        if self.discoverers and self.evidence.any():
            shares = np.triu(self.evidence / self.evidence.max()).round(2)
            edges += [
                Edge(int(i) + 1, int(j) + 1, "evidence", float(shares[i, j]))
                for i, j in np.argwhere(shares >= 0.1)
            ]
        return Snapshot(
            step=self.steps,
            nodes=[Node(number) for number in self.labels()],
            edges=edges,
            tokens=[],
        )

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        if not all(1 <= number <= len(self.graph) for number in numbers):
            return None
        if kind != "agent":
            return panels.pair(self, *numbers) if kind == "edge" else None
        index = numbers[0] - 1
        if self.discoverers:
            return panels.discoverer(self.discoverers[index], self, self.evidence[index])
        temperature = float(self.temperatures[min(self.steps, self.params.steps - 1)])
        return panels.chooser(self.choosers[index], self, temperature)
