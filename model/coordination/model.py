"""The coordination model: one step is one play of a team on a fixed graph."""

import math
import operator
import re
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from coordlab.agents.coordination import inspectors
from coordlab.agents.coordination.learner import Briefing, Learner
from coordlab.agents.errors import InputError, unknown
from coordlab.agents.method import Sight
from coordlab.agents.panels import Panel
from coordlab.model.coordination import ensemble, groups, true_graph
from coordlab.model.coordination.channel import Channel, Play
from coordlab.model.coordination.parameters import CoordinationParameters
from coordlab.model.coordination.regret import shortfall
from coordlab.model.coordination.scenarios import CoordinationScenario, cliques
from coordlab.model.coordination.team import Team
from coordlab.model.coordination.team_model import TeamModel
from coordlab.model.coordination.traffic import leader_traffic, net_reward
from coordlab.model.core.agent_ids import id_text
from coordlab.model.core.events import intervention
from coordlab.model.core.model import Batch, Row, register_model
from coordlab.model.core.pairs import Pair
from coordlab.model.core.randomness import key
from coordlab.model.core.set_once import set_once
from coordlab.model.core.snapshot import Curve, Edge, Node
from coordlab.model.problems.game import Game, Outcome


def _partner_count(agent: Learner) -> int:
    return len(agent.partners)


@register_model("coordination")
class CoordinationModel(TeamModel[CoordinationScenario]):
    """Local Joint Action Learners (Brys et al. 2012), from independent learners to full JAL.

    Keywords set the parameters. One step is one play: all agents choose, and then all learn.

    >>> model = CoordinationModel(problem="climbing", graph="complete", run_seed=1)
    >>> model.run_model()
    >>> model.steps, model.optimum
    (200, 11.0)
    """

    title = "Coordination"
    parameters_type = CoordinationParameters
    scenario_type = CoordinationScenario
    metric_names = (
        *("reward", "optimum", "partners", "violations", "regret", "optimal"),
        *("edges_found", "false_edges", "messages", "net_reward"),
    )
    cost_names = ("violations", "regret", "false_edges", "messages")
    series_names = ("reward", "regret", "optimal")
    curves = (
        Curve(
            "Reward", {"reward": "the team", "optimum": "best possible"}, ("optimum",), ("shift",)
        ),
        Curve(
            "True and false edges",
            {"true_edges": "found", "missed_edges": "missed", "false_edges": "false"},
            colours=(2, 0, 1),
            is_usual=lambda model: model.team.chooses and model.row["false_edges"] is not None,
        ),
        Curve("Regret", {"regret": "summed over the plays"}),
        Curve(
            "Agents that switched",
            {"switches": "switched action"},
            is_usual=lambda model: not model.team.chooses,
        ),
    )
    words = {
        **TeamModel.words,
        "step": "play",
        "regret": "Regret",
        "messages": "Numbers passed between agents",
        "net_reward": "Reward less the cost of messages",
        "optimal": "Optimal play (1) or not (0)",
    }
    agent_columns = {"action": "action", "partner_count": _partner_count}
    learners: Sequence[Learner] = set_once("Make a new model with the parameter learner.")
    batch = Batch(ensemble.measure_runs, ensemble.job_size, ensemble.first_runs_only)

    def build(self) -> None:
        super().build()
        scenario, seed, kind = self.setup, self.run_seed, self.setup.learner
        by_group = Sight.GROUP_REWARDS in kind.sees
        self.game = Game(self.problem, self.params.noise, seed, by_group=by_group)
        self.regret, self._missed = 0.0, math.nan
        self.temperatures = scenario.temperatures().tolist()
        self._scale, self._tie = scenario.scale, scenario.tie
        self._shifts = 0
        self._told: dict[int, int] = {}
        """By agent index, the action that a `choose` intervention set for the next play."""
        rng, sizes = np.random.default_rng(key(seed, "learner")), scenario.structure.sizes
        briefing = Briefing(sizes, scenario.options("learner"), self.params.steps, rng)
        channel = Channel(kind.sees, self.params.loss, self.params.delay, seed)
        self._leader_traffic = leader_traffic(kind, len(sizes), scenario.groups)
        self.team = Team(self, kind, briefing, channel)
        self.learners = self.team.learners
        if kind.sees & groups.SIGHTS:
            self._show_groups()
        for learner, partners in zip(self.learners, scenario.draw_graph(seed), strict=True):
            self._rewire(learner, partners)

    def advance(self) -> None:
        play = self.steps - 1
        self.team.talk()
        actions = self.team.act(self.temperatures[play], self.draws[play])
        while self._told:
            index, action = self._told.popitem()
            actions[index] = self.learners[index].action = action
        outcome = self.game.play(joint := tuple(actions))
        self.team.learn(self._rescaled(joint, outcome))
        self.team.channel.messages += self._leader_traffic
        self._score(self.problem.sign * outcome.mean + 0.0)
        while self.team.rewired:
            index = self.team.rewired.pop()
            self.show_partners(index, self.team.graph[index])

    def _rescaled(self, actions: Sequence[int], outcome: Outcome) -> Play:
        """A play as learners see it. The groups' rewards still add up to the team's."""
        centre, gain = self._scale
        parts = []
        if self.game.by_group:
            parts = ((outcome.group_rewards - self._group_centres) * gain).tolist()
        return Play(actions, (outcome.reward - centre) * gain, parts)

    def _score(self, reward: float) -> None:
        self.reward = reward
        if self.optimum is not None:
            self._missed = float(shortfall(self.optimum, reward, self.problem.sign, self._tie))
            self.regret += self._missed

    @property
    def log(self) -> list[tuple[Sequence[int], float]]:
        """Each play's joint action, and the team's reward on the learners' scale."""
        return [(play.actions, play.reward) for play in self.team.plays]

    def _show_groups(self) -> None:
        """Tell each learner its groups."""
        problem, sees = self.problem, self.setup.learner.sees
        self._group_centres = groups.centres(problem, self._scale[0])
        for group in groups.shown_groups(problem, sees, self._scale, self.params.noise):
            for index in group.agents:
                self.learners[index].groups += (group,)

    def measure(self) -> Row:
        plays, price = self.team.plays, self.params.message_cost
        messages = self.team.channel.messages
        return {
            "reward": self.reward,
            "optimum": self.optimum,
            "partners": sum([len(each.partners) for each in self.learners]) / len(self.learners),
            "violations": len(self.problem.violations(plays[-1].actions)) if plays else None,
            "regret": None if self.optimum is None or math.isnan(self.regret) else self.regret,
            "optimal": None if math.isnan(self._missed) else int(not self._missed),
            **self.edge_metrics(self.team.graph),
            "messages": messages,
            "net_reward": None
            if self.reward is None
            else net_reward(self.reward, messages, len(plays), price, self.problem.sign),
            "switches": sum(map(operator.ne, plays[-2].actions, plays[-1].actions))
            if len(plays) > 1
            else None,
            "current_temperature": self.temperatures[max(self.steps - 1, 0)],
        }

    def example_interventions(self) -> dict[str, str]:
        one, other = id_text(self.agent_ids[1]), id_text(self.agent_ids.ids[:2][-1])
        who = "#1" if " " in one else one
        own = {"link": f"link {one}>{other}", "choose": f"choose {who} {self.names.actions[0][0]}"}
        return super().example_interventions() | own

    @intervention("link 1>2")
    def link(self, pair: Pair) -> None:
        """Let one agent watch another, or with `1-2` let both watch each other."""
        self._change(pair, linking=True)

    @intervention("cut 1>2")
    def cut(self, pair: Pair) -> None:
        """Remove one edge, or with `1-2` both."""
        self._change(pair, linking=False)

    @intervention("choose 1 a")
    def dictate(self, order: str) -> None:
        """Make an agent take an action at the next play. It learns from that play as from any."""
        if not (match := re.fullmatch(r'("(?:[^"]|"")*"|\S+) +(.+)', order)):
            raise InputError("Name an agent and one of its actions, as in 'choose 1 a'.")
        index = self.member(self.agent_ids.find(match[1])).index
        if match[2] not in (actions := self.names.actions[index]):
            raise unknown("action", match[2], actions)
        self._told[index] = actions.index(match[2])

    @intervention("shift 0.3")
    def shift(self, share: Annotated[float, Field(gt=0, le=1)]) -> None:
        """Move or redraw this share of the problem's constraints."""
        problem = self.setup.shifted(self.problem, share, self.run_seed, self._shifts)
        if self.optimum is None and self.steps:
            self.regret = math.nan  # The plays so far had no optimum to be measured against.
        self.change_problem(problem)
        self._shifts, self._missed = self._shifts + 1, math.nan
        if self.setup.learner.sees & groups.SIGHTS:
            self._regroup()

    def _regroup(self) -> None:
        """Start the learners afresh in their new groups. Those with tables keep the last play."""
        kind, agents = self.setup.learner, len(self.learners)
        for learner in self.learners:
            learner.groups = ()
        self._show_groups()
        self._leader_traffic = leader_traffic(kind, agents, self.problem.groups)
        self.team.channel.clear()
        follows = kind.forced_graph() == "neighbours"
        graph = cliques(agents, self.problem.groups) if follows else self.team.graph
        since = len(self.team.plays) - (not self.game.by_group)
        for learner, partners in zip(self.learners, graph, strict=True):
            self._rewire(learner, set(partners), since)

    def _change(self, pair: Pair, linking: bool) -> None:
        self.setup.check_free_graph()
        source, target = self.member(pair.source).index, self.member(pair.target).index
        if source == target:
            raise InputError("An agent cannot watch itself.")
        edges = [(source, target), (target, source)][: 1 if pair.directed else 2]
        changes = [(i, j) for i, j in edges if (j in self.learners[i].partners) != linking]
        if not changes:
            state = "already exists" if linking else "does not exist"
            raise InputError(f"The edge {self.agent_ids.link_text(pair)} {state}.")
        for i, j in changes:
            self._rewire(self.learners[i], set(self.learners[i].partners) ^ {j})

    def _rewire(self, learner: Learner, partners: set[int], since: int = 0) -> None:
        self.team.give(learner, sorted(partners), since)
        self.show_partners(learner.index, partners)

    def legend(self) -> dict[str, str]:
        edges = super().legend()
        if self.team.chooses:
            edges = {"partner": "partner (wider is surer)", **true_graph.legend(self.true_edges())}
        return {"action": "agent and its action", **edges}

    def drawn_edges(self) -> list[Edge]:
        if not self.team.chooses:
            return super().drawn_edges()
        # Rounded, so that a picture's edges seldom change, and need not be sent again.
        return [
            Edge(i + 1, j + 1, "partner", round(min(1.0, max(0.0, learner.strength(j))), 1))
            for i, learner in enumerate(self.learners)
            for j in self.team.graph[i]
        ]

    def beneath(self) -> list[Edge]:
        if not self.team.chooses:
            return super().beneath()
        return self._kept(
            "judged",
            lambda: true_graph.judged_edges(self.constraints(), self.true_edges(), self.team.graph),
        )

    def node(self, agent: Learner) -> Node:
        if agent.action is None:
            return Node(agent.number)
        return Node(agent.number, agent.action, self.names.actions[agent.index][agent.action])

    def inspect_agent(self, agent: Learner) -> list[Panel]:
        temperature = self.temperatures[min(self.steps, self.params.steps - 1)]
        scale = ["minus the cost"] * self.setup.minimise + ["rescaled"] * (self._scale != (0, 1))
        told = self._told.get(agent.index)
        return inspectors.learner(agent, self.names, temperature, told, ", ".join(scale))

    def inspect_pair(self, one: Learner, other: Learner) -> list[Panel]:
        names, (about, *tables) = self.names, super().inspect_pair(one, other)
        own = list(one.inspect_link(other, names))
        if self.team.chooses:
            about = self._pair_facts(one, other, "chose")
            own += true_graph.joint_effect(self.problem, names, one.index, other.index)
        return [about, *own, *tables]
