"""The parameters of the coordination and graph-learning models."""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr

from coordlab.agents import LEARNERS
from coordlab.agents.coordination import pairwise
from coordlab.agents.coordination.ljal import LearningRule
from coordlab.agents.errors import InputError, unknown
from coordlab.model.edges import check_links, format_links
from coordlab.model.files import locate
from coordlab.model.graph_files import brought_graph
from coordlab.model.parameters import MAX_STEPS, Parameters, parameter
from coordlab.model.problems import builtin
from coordlab.model.problems.builtin import Family
from coordlab.model.problems.load import PROBLEM_SUFFIXES, load_problem
from coordlab.model.problems.problem import (
    MAX_VALUES,
    MAX_VARIABLES,
    SPREAD,
    Objective,
    Problem,
    Reals,
    check_cells,
)
from coordlab.model.problems.structure import Structure
from coordlab.model.roster import Roster

GRAPHS = ("matched", "independent", "complete", "random")
COLDEST = 1e-6
"""No temperature falls below this, so that rounding errors never decide between equal values."""
MAX_PARTNER_ACTIONS = 100_000
OWN_HOT, OWN_COLD = 2.0, 0.02
"""A user's problem starts and ends at these multiples of its rewards' spread. A colder start
locks a team into its first luck."""


def schedule(first: float, cooling: float, steps: int) -> Reals:
    """The temperature at each step."""
    return np.maximum(first * cooling ** np.arange(steps), COLDEST)


class TeamParameters(Parameters):
    """A problem, and how a team learns it."""

    problem: Any = parameter(
        "clustered", "A built-in problem, or a .yaml, .col or .csv file.", main=True
    )
    n_agents: int = parameter(
        7,
        "Agents: 7, or 5 for the bandit. Games and files fix their own.",
        1,
        MAX_VARIABLES,
        main=True,
    )
    n_actions: int = parameter(
        4, "Actions of each agent. Games and files fix their own.", 1, MAX_VALUES, main=True
    )
    learner: str = parameter(
        "ljal", "The learning rule: the paper's ljal, our factored, or your own.", main=True
    )
    unseen: Literal["skip", "zero"] = parameter(
        "skip",
        "Whether the expected value skips joint actions not yet seen, or counts them as 0.",
        main=True,
    )
    step_size: float | None = parameter(
        None, "A constant step size (alpha); none for the sample average.", 1e-6, 1
    )
    noise: float = parameter(
        0.0, "Standard deviation of noise on the observed reward.", 0, 1e12, main=True
    )
    temperature: float = parameter(
        1000.0, "Temperature (tau) at the first play; derived for files.", 0, 1e12
    )
    cooling: float = parameter(
        0.94, "Factor on the temperature after each play; derived for files.", 0, 1
    )
    first_q: float = parameter(0.0, "Q before a joint action is first seen.", -1e9, 1e9)
    frequency_prior: float = parameter(
        0.0, "Imagined plays of each partner's every action.", 0, 1e6
    )
    sigma: float = parameter(
        70.0, "Standard deviation of the rewards (sigma): 10 for each agent.", 0, 1e6
    )
    sigma_is: Literal["deviation", "variance"] = parameter(
        "deviation", "How to read the sigma w in the paper's N(0, sigma w)."
    )
    strong_weight: float = parameter(
        0.9, "Weight of the clustered problem's important constraints.", 0, 1
    )
    weak_weight: float = parameter(0.1, "Weight of its other constraints.", 0, 1)
    match_threshold: float = parameter(
        0.75, "With random weights, the least weight that the matched graph follows.", 0, 1
    )
    penalty: float = parameter(
        -100.0, "The penalty game's payoff (k) for miscoordination.", -1e6, 1e6
    )
    colours: int | None = parameter(None, "Colours, for a DIMACS .col file.", 1, MAX_VALUES)
    objective: Objective | None = parameter(
        None, "Whether a CSV table holds payoffs (max) or costs (min)."
    )

    _ids_given: bool = PrivateAttr(False)

    @classmethod
    def choices(cls, name: str) -> list[str]:
        named = {"problem": list(builtin.NAMES), "learner": list(LEARNERS), "graph": list(GRAPHS)}
        return named.get(name) or super().choices(name)

    @property
    def team_plays(self) -> int:
        """How many plays a team gets."""
        return self.steps

    @property
    def own_problem(self) -> Problem | None:
        """The user's problem, unless it is a built-in one."""
        return self.problem if isinstance(self.problem, Problem) else None

    @property
    def family(self) -> Family:
        """The built-in problem."""
        constants = [getattr(self, field.name) for field in dataclasses.fields(Family)[1:]]
        return Family(self.problem, *constants)

    @property
    def structure(self) -> Structure:
        """Who has which actions, and who shares a table."""
        return (self.own_problem or self.family).structure

    @property
    def rule(self) -> LearningRule:
        """The constants of LJAL."""
        return LearningRule(
            self.unseen == "skip", self.step_size or 0.0, self.first_q, self.frequency_prior
        )

    @property
    def scale(self) -> tuple[float, float]:
        """The centre and gain that turn a reward into what learners see."""
        return self.own_problem.scale if self.own_problem else (0.0, 1.0)

    @property
    def sign(self) -> int:
        """-1 if results are costs, else 1."""
        return self.own_problem.sign if self.own_problem else 1

    def labels(self) -> list[str]:
        return list(map(str, self.own_problem.variables)) if self.own_problem else []

    def methods(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        return [(f"learner={self.learner}", LEARNERS[self.learner].reads, LEARNERS["ljal"].reads)]

    def temperatures(self) -> Reals:
        """The temperature at each play of a team."""
        return schedule(self.temperature, self.cooling, self.team_plays)

    def draw_problem(self, run_seed: int) -> Problem:
        """The problem that a run faces."""
        return self.own_problem or self.family.draw(run_seed)

    def settle(self, folder: Path | None) -> None:
        self.check_choice("learner")
        if isinstance(self.problem, Path) or str(self.problem).lower().endswith(PROBLEM_SUFFIXES):
            if not self.own_problem:
                path = locate(self.problem, folder)
                self.replace(problem=load_problem(path, self.colours, self.objective))
        elif not self.own_problem and str(self.problem) not in builtin.NAMES:
            raise unknown(
                "problem", self.problem, [*builtin.NAMES, "or a .yaml, .col or .csv file"]
            )
        if self.objective not in (None, self.own_problem.objective if self.own_problem else "max"):
            raise InputError(f"objective applies to CSV tables only; {self.problem} has its own.")

        if self.own_problem:
            _ = self.own_problem.scale  # This tries a reward function, and may refuse it.
            self._fix_size(len(self.structure.sizes), max(self.structure.sizes))
        elif self.problem in builtin.GAMES:
            self._fix_size(2, 3)
        else:
            self.derive(n_agents=5 if self.problem == "bandit" else 7)
            if self.n_agents < 2 or self.n_actions < 2:
                raise InputError(
                    f"The problem {self.problem} needs at least 2 agents and 2 actions."
                )
            check_cells(self.family.cells)
        self.derive(sigma=10.0 * self.n_agents)
        self._ids_given = bool(self.ids)
        if any(name.isdigit() for name in self.labels()):
            self.adopt(self.labels())
        if self.learner == "factored":
            self.check_pair_cells("learner=factored")

    def derive_schedule(self) -> None:
        """Fit the cooling of a user's problem to the run's length. Its rewards are rescaled."""
        if self.own_problem:
            first, last = OWN_HOT * SPREAD, OWN_COLD * self.own_problem.soft_spread
            self.derive(
                temperature=first, cooling=(last / first) ** (1 / max(1, self.team_plays - 1))
            )

    def check_pair_cells(self, who: str) -> None:
        """Refuse a team too large for a table for every pair."""
        sizes = self.structure.sizes if self.own_problem else [self.n_actions] * self.n_agents
        cells = pairwise.pair_cells(sizes)
        if cells > pairwise.MAX_CELLS:
            raise InputError(
                f"{who} fits a table for every pair of agents: {cells:,} numbers here, more than "
                f"its limit of {pairwise.MAX_CELLS:,}. Use fewer agents or actions."
            )

    def _fix_size(self, agents: int, actions: int) -> None:
        self.derive(n_agents=agents, n_actions=actions)
        if (self.n_agents, self.n_actions) != (agents, actions):
            raise InputError(
                f"The problem {self.problem} has {agents} agents with up to {actions} actions. "
                "Leave n_agents and n_actions unset."
            )


class CoordinationParameters(TeamParameters):
    """A team on a fixed graph."""

    event_kinds = ("link", "cut")
    no_event_reason = "its agents are the problem's variables, and it has no tasks."

    steps: int = parameter(
        200, "Plays: 200; for a file 20 for each agent, from 200 to 2,000.", 1, MAX_STEPS
    )
    graph: Any = parameter(
        "matched",
        "Who watches whom: a name, edges such as 1-2,3>1 (3 watches 1), or a .csv or .graphml "
        "file.",
        main=True,
    )
    degree: int = parameter(
        2, "Partners of each agent in a random graph.", 0, MAX_VARIABLES, main=True
    )

    def settle(self, folder: Path | None) -> None:
        super().settle(folder)
        if self.own_problem and self.learner != "factored":
            self.derive(steps=min(2000, max(200, 20 * self.n_agents)))
        self.derive_schedule()
        self.derive(degree=min(2, self.n_agents - 1))
        self.check_degree(self.degree, self.n_agents)
        if self.learner == "factored":
            self.derive(graph="complete")
            if self.graph != "complete" or self.events:
                raise InputError(
                    "learner=factored sees every action, so its graph is always complete."
                )
        self._settle_graph(folder)

    def _settle_graph(self, folder: Path | None) -> None:
        if isinstance(self.graph, str) and self.graph in GRAPHS:
            return
        names = self.labels() or [str(k + 1) for k in range(self.n_agents)]
        if brought := brought_graph(self.graph, folder):
            links = brought.links(names)
            by_name = set(brought.labels) <= set(names)
            first = min(map(int, brought.labels)) if not by_name else 1
            self.adopt(names if by_name else [k + bool(first) for k in range(len(names))], brought)
        elif isinstance(self.graph, str) and set(self.graph) & set("->"):
            # Beside `ids`, an edge list counts agents from 1, as the list made below does.
            roster = Roster(range(1, len(names) + 1), names) if self._ids_given else self.roster()
            links = [roster.link(edge) for edge in self.graph.split(",") if edge.strip()]
        else:
            raise unknown("graph", self.graph, [*GRAPHS, "or edges such as 1-2,3>1"])
        check_links(links, self.n_agents)
        self.replace(graph=format_links(links) or "independent")


class GraphLearningParameters(TeamParameters):
    """Agents that choose their partners."""

    no_event_reason = "its agents choose the whole graph afresh at every step."

    steps: int = parameter(1500, "Choices of partners: 1,500, or 50 for discover.", 1, MAX_STEPS)
    method: Literal["bandit", "discover"] = parameter(
        "bandit",
        "The paper's partner-choosing bandit, or our estimate from random plays.",
        main=True,
    )
    max_partners: int = parameter(1, "How many agents each may watch.", 1, 8, main=True)
    trial_plays: int = parameter(200, "Plays of each team that tries a graph.", 1, 100_000)
    trial_runs: int = parameter(
        100, "Teams that try each graph that the bandit chooses.", 1, 10_000
    )
    final_runs: int = parameter(1000, "Fresh teams that measure the learned graph.", 1, 100_000)
    meta_temperature: float = parameter(1000.0, "The bandit's first temperature.", 0, 1e12)
    meta_cooling: float = parameter(0.994, "Factor on it after each step; derived for files.", 0, 1)
    probes: int = parameter(20, "Random plays in each step of discover.", 1, 1000)

    @property
    def team_plays(self) -> int:
        return self.trial_plays

    def methods(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        reads = {"bandit": ("meta_temperature", "meta_cooling"), "discover": ("probes",)}
        offered = [name for names in reads.values() for name in names]
        return [*super().methods(), (f"method={self.method}", reads[self.method], offered)]

    def settle(self, folder: Path | None) -> None:
        super().settle(folder)
        self.derive_schedule()
        if self.learner == "factored":
            raise InputError("learner=factored sees every action, so it has no graph to learn.")
        if self.method == "discover":
            self.derive(steps=max(1, 1000 // self.probes))
            self.check_pair_cells("method=discover")
        elif self.n_agents**self.max_partners > MAX_PARTNER_ACTIONS:
            raise InputError(
                f"Each agent would choose among {self.n_agents}^{self.max_partners} tuples of "
                f"partners, more than {MAX_PARTNER_ACTIONS:,}. Lower max_partners, or use "
                "method=discover."
            )
        if self.own_problem:  # The same fall as the paper's, over this run's length.
            self.derive(meta_cooling=0.994 ** (1500 / self.steps))
