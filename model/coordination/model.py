"""The coordination model: one step is one play of a team on a fixed graph."""

from collections.abc import Sequence

import numpy as np

from coordlab.agents import LEARNERS
from coordlab.agents.coordination.learner import Briefing, Learner, Play
from coordlab.agents.errors import InputError
from coordlab.model.base import Row
from coordlab.model.coordination import panels
from coordlab.model.coordination.graphs import draw_graph
from coordlab.model.coordination.parameters import CoordinationParameters
from coordlab.model.coordination.team import TeamModel
from coordlab.model.edges import Link
from coordlab.model.engine.normals import noise
from coordlab.model.randomness import key, uniform
from coordlab.model.views import Curve, Inspection, Node, Snapshot


def _partner_count(agent: Learner) -> int:
    return len(agent.partners)


class CoordinationModel(TeamModel[CoordinationParameters]):
    """Local Joint Action Learners (Brys et al. 2012), from independent learners to full JAL."""

    name = "coordination"
    title = "Coordination"
    parameters_type = CoordinationParameters
    metric_names = ("reward", "optimum", "partners", "violations")
    curves = (
        Curve("Reward", {"reward": "team reward", "optimum": "best possible"}),
        Curve("Agents that switched", {"switches": "switched action"}),
    )
    series_names = ("reward",)
    agent_columns = {"action": "action", "partner_count": _partner_count}

    def build(self) -> None:
        params, seed = self.params, self.run_seed
        super().build()
        self.temperatures = params.temperatures()
        self._noise = noise([seed], params.steps, params.noise)[0]
        self._decisions = key(seed, "decisions")
        self.log: list[Play] = []
        """Each play's joint action, and the reward as the learners saw it."""
        self.reward: float | None = None
        rng = np.random.default_rng(key(seed, "learner"))
        briefing = Briefing(self.problem.structure.sizes, params.rule, params.steps, rng)
        self.learners = LEARNERS[params.learner].team(self, briefing)
        for learner, partners in zip(self.learners, draw_graph(params, seed), strict=True):
            self._rewire(learner, partners)

    def advance(self) -> None:
        play, count = self.steps - 1, len(self.learners)
        actions = tuple(
            learner.choose(
                self.temperatures[play], uniform(self._decisions, play * count + learner.index)
            )
            for learner in self.learners
        )
        for learner, action in zip(self.learners, actions, strict=True):
            learner.check_action(action)
        reward = self.play(actions)
        centre, gain = self.params.scale
        observed = float((reward + self._noise[play] - centre) * gain)
        for learner in self.learners:
            learner.observe(actions, observed)
        self.log.append((actions, observed))
        self.reward = self.problem.sign * reward + 0.0

    def measure(self) -> Row:
        latest = [actions for actions, _ in self.log[-2:]]
        return {
            "reward": self.reward,
            "optimum": self.optimum,
            "partners": sum(map(_partner_count, self.learners)) / len(self.learners),
            "violations": len(self.problem.violations(latest[-1])) if latest else None,
            "switches": sum(a != b for a, b in zip(*latest, strict=True))
            if len(latest) == 2
            else None,
            "current_temperature": float(self.temperatures[max(self.steps - 1, 0)]),
        }

    def apply(self, kind: str, link: Link) -> None:
        if self.params.learner == "factored":
            raise InputError("learner=factored sees every action, so its graph is always complete.")
        source, target = link.source - 1, link.target - 1
        if source == target:
            raise InputError("An agent cannot watch itself.")
        linking = kind == "link"
        edges = [(source, target), (target, source)][: 1 if link.directed else 2]
        changes = [(i, j) for i, j in edges if (j in self.learners[i].partners) != linking]
        if not changes:
            state = "already exists" if linking else "does not exist"
            raise InputError(f"The edge {self.roster.link_text(link)} {state}.")
        for i, j in changes:
            self._rewire(self.learners[i], set(self.learners[i].partners) ^ {j})

    def _rewire(self, learner: Learner, partners: set[int]) -> None:
        learner.watch(sorted(partners), self.log)
        self.set_partners(learner.index, partners)

    def snapshot(self, since: int | None = None) -> Snapshot:
        nodes = [
            Node(agent.number)
            if agent.action is None
            else Node(agent.number, agent.action, str(values[agent.action]))
            for agent, values in zip(self.learners, self.problem.domains, strict=True)
        ]
        return Snapshot(step=self.steps, nodes=nodes, edges=self.drawn_edges(), tokens=[])

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        if not all(1 <= number <= len(self.graph) for number in numbers):
            return None
        if kind == "agent":
            temperature = float(self.temperatures[min(self.steps, self.params.steps - 1)])
            return panels.learner(self.learners[numbers[0] - 1], self, temperature)
        return panels.pair(self, *numbers) if kind == "edge" else None
