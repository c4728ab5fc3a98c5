"""The parameters of the coordination and graph-learning models."""

from collections.abc import Mapping
from typing import Any, Literal

from coordlab.agents.coordination.learner import LEARNERS
from coordlab.agents.coordination.partners import SEEKERS
from coordlab.model.core.parameters import MAX_STEPS, Parameters, Plain, parameter
from coordlab.model.formats.spreadsheet import TABLE_SUFFIXES
from coordlab.model.problems import builtin
from coordlab.model.problems.benchmarks import BENCHMARKS
from coordlab.model.problems.problem import MAX_VALUES, MAX_VARIABLES, Objective

GRAPHS = ("matched", "independent", "complete", "random", "neighbours")


class TeamParameters(Parameters):
    """A problem, and how a team learns it."""

    slots = {"learner": LEARNERS}

    problem: Any = parameter("clustered", "A built-in problem, or a problem file.", main=True)
    n_agents: int = parameter(
        7,
        "7; 5 for the bandit, 10 in a chain, 5 to 15 in gem mining. Games and files fix their own.",
        1,
        MAX_VARIABLES,
        main=True,
    )
    n_actions: int = parameter(
        4, "Actions of each agent. Games and files fix their own.", 1, MAX_VALUES, main=True
    )
    learner: str = parameter("ljal", "The method by which the team learns.", main=True)
    noise: float = parameter(
        0.0, "Standard deviation of noise on the observed reward.", 0, 1e12, main=True
    )
    temperature: float = parameter(
        1000.0, "Temperature (tau) at the first play; derived for files.", 0, 1e12
    )
    cooling: float = parameter(
        0.94, "Factor on the temperature after each play; derived for files.", 0, 1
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
        None, "Whether a payoff table holds payoffs (max) or costs (min)."
    )

    @classmethod
    def choices(cls, name: str) -> list[str]:
        named = {"problem": [*builtin.NAMES, *BENCHMARKS], "graph": list(GRAPHS)}
        return named.get(name) or super().choices(name)

    @classmethod
    def tied_values(cls, name: str, value: Any, values: Mapping[str, Any]) -> dict[str, Plain]:
        text = str(value).lower()
        if name == "problem":
            unset = dict.fromkeys(("n_agents", "n_actions", "graph", "degree", "ids", "events"), "")
            return {
                **unset,
                "colours": (values.get("colours") or 4) if text.endswith(".col") else "",
                "objective": values.get("objective", "") if text.endswith(TABLE_SUFFIXES) else "",
            }
        if name == "learner" and value in LEARNERS and LEARNERS[value].forced_graph():
            return {"graph": "", "events": ""}
        return {"ids": ""} if name == "graph" else {}


class CoordinationParameters(TeamParameters):
    """A team on a fixed graph."""

    steps: int = parameter(
        200,
        "Plays: 200; 1,000 for chains and mining; for a file 20 for each agent, from 200 to 2,000.",
        1,
        MAX_STEPS,
    )
    graph: Any = parameter(
        "matched",
        "Who watches whom: a name, edges such as 1-2,3>1 (3 watches 1), or a graph file.",
        main=True,
    )
    degree: int = parameter(
        2, "Partners of each agent in a random graph.", 0, MAX_VARIABLES, main=True
    )


class GraphLearningParameters(TeamParameters):
    """Agents that choose their partners."""

    slots = {"learner": LEARNERS, "method": SEEKERS}

    steps: int = parameter(1500, "Choices of partners: 1,500, or 50 for discover.", 1, MAX_STEPS)
    method: str = parameter(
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

    @classmethod
    def choices(cls, name: str) -> list[str]:
        offered = super().choices(name)
        return [x for x in offered if name != "learner" or not LEARNERS[x].forced_graph()]
