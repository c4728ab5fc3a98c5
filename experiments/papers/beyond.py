"""Our own methods, under the papers' rules. They were tuned on seed 9000, which no table uses."""

import math
from typing import Any

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.papers import learned_graphs, networks
from coordlab.experiments.papers.findings import (
    Cell,
    Finding,
    Picture,
    Plot,
    Section,
    Size,
    Stored,
    Study,
    Table,
)
from coordlab.experiments.papers.fixed_graphs import label
from coordlab.experiments.statistics import Estimate

_TASKS: dict[str, dict[str, Any]] = {
    "clustered": {},
    "random-weights": {"problem": "random-weights"},
    "clustered, noise 50": {"noise": 50},
    "bandit": {"problem": "bandit"},
}
_LEARNERS = {"jal": {"graph": "complete"}, "factored": {"learner": "factored"}}
_PROBLEMS = ("clustered", "random-weights")
_LOADS: dict[str, dict[str, Any]] = {
    "patterned": {},
    "200-agents": {"n_agents": 200},
    "double-rate": {"task_rate": 0.2},
    "200-agents-double-rate": {"n_agents": 200, "task_rate": 0.2},
}
_RIVALS = ("static, degree 10", "k-adapt", "learn-adapt")


def _factored_plan(size: Size) -> dict[str, Experiment]:
    small = {
        label(task, name): values | how
        for task, values in _TASKS.items()
        for name, how in _LEARNERS.items()
    }
    large = {
        label("clustered, 30 agents", name): {"n_agents": 30} | how
        for name, how in _LEARNERS.items()
    }
    return {
        "factored": Experiment.of(
            "coordination", small, runs=300 if size.full else 50, seed=size.seed
        ),
        "factored-30": Experiment.of(
            "coordination", large, runs=20 if size.full else 4, seed=size.seed
        ),
    }


def _factored(stored: Stored) -> Section:
    rows: list[dict[str, Cell]] = []
    findings: list[Finding] = []
    for task, results in [
        *((task, stored["factored"]) for task in _TASKS),
        ("clustered, 30 agents", stored["factored-30"]),
    ]:
        jal, ours = (results.column(label(task, name), "reward") for name in _LEARNERS)
        optima = results.column(label(task, "jal"), "optimum")
        share, lead = Estimate.percent(ours, optima), Estimate.of(ours - jal)
        rows.append(
            {
                "problem": task,
                "JAL": Estimate.of(jal),
                "factored": Estimate.of(ours),
                "paired difference": lead,
                "JAL, % of optimum": Estimate.percent(jal, optima),
                "factored, % of optimum": share,
                "runs": len(ours),
            }
        )
        findings.append(Finding("factored beats JAL", task, {"reward": lead}))
        if task == "clustered":
            findings.append(
                Finding("factored reaches 97% of the optimum", task, {"percent": share}, 97)
            )
    table = Table(
        "factored",
        "learner=factored",
        "Reward at the last of 200 plays. The bandit has no pairwise structure.",
        rows,
    )
    plots = [
        Plot(task, stored["factored"], "reward", [(label(task, n), n) for n in _LEARNERS])
        for task in ("clustered", "bandit")
    ]
    return Section(
        "Ours: a factored learner",
        [table],
        findings,
        [Picture("factored", "Reward by play", plots)],
    )


def _discover_plan(size: Size) -> dict[str, Experiment]:
    plan = {}
    for problem in _PROBLEMS:
        cases = {"discover": {"problem": problem, "method": "discover", "max_partners": 2}}
        plan[f"discover-{problem}"] = Experiment.of(
            "graph-learning", cases, runs=size.problems, seed=size.seed
        )
        plan |= learned_graphs.plan(problem, size)
    return plan


def _discover(stored: Stored) -> Section:
    rows: list[dict[str, Cell]] = []
    findings = []
    for problem in _PROBLEMS:
        methods = {
            "bandit": (stored[f"learned-{problem}"], label("learned, limit 2", "skip")),
            "discover": (stored[f"discover-{problem}"], "discover"),
        }
        matched = learned_graphs.fixed_rewards(
            problem, "skip", "matched", learned_graphs.seeds_of(methods["discover"][0])
        )
        for method, (results, name) in methods.items():
            rewards = results.column(name, "reward")
            lead = Estimate.percent(rewards - matched, matched)
            rows.append(
                {
                    "problem": problem,
                    "method": method,
                    "plays": int(results.column(name, "plays")[0]),
                    "reward": Estimate.of(rewards),
                    "% above matched": lead,
                    "strong constraints found, %": Estimate.of(
                        networks.points(results, name, "strong_found")
                    ),
                    "runs": len(rewards),
                }
            )
        findings.append(
            Finding(
                "discover does at least as well as the matched graph", problem, {"percent": lead}
            )
        )
    note = "Two partners. A constraint is found if an edge joins its agents, either way."
    return Section(
        "Ours: discovering the graph", [Table("discover", "method=discover", note, rows)], findings
    )


def _load_plan(size: Size) -> dict[str, Experiment]:
    plan = {}
    for name, world in _LOADS.items():
        rivals = (
            networks.METHODS
            if name in networks.WORLDS
            else {m: networks.METHODS[m] for m in _RIVALS}
        )
        plan[f"network-{name}"] = networks.world_plan(world, rivals, size)
        plan[f"load-aware-{name}"] = networks.world_plan(
            world, {"load-aware": {"adaptation": "load-aware"}}, size
        )
    return plan


def _load_aware(stored: Stored) -> Section:
    rows: list[dict[str, Cell]] = []
    findings = []
    for name, world in _LOADS.items():
        rivals, own = stored[f"network-{name}"], stored[f"load-aware-{name}"]
        ours = networks.points(own, "load-aware")
        leads = {rival: Estimate.of(ours - networks.points(rivals, rival)) for rival in _RIVALS}
        rows.append(
            {
                "world": name,
                "load-aware": Estimate.of(ours),
                **{f"points over {rival}": lead for rival, lead in leads.items()},
                "changes": Estimate.of(own.column("load-aware", "changes")),
                "changes of learn-adapt": Estimate.of(rivals.column("learn-adapt", "changes")),
                "runs": len(ours),
            }
        )
        if "task_rate" in world:
            findings.append(Finding("load-aware is 2 points above every rival", name, leads, 2))
        else:
            gap = {"points": leads["learn-adapt"]}
            findings.append(
                Finding(
                    "load-aware loses nothing (under 0.1 points) to Learn-Adapt",
                    name,
                    gap,
                    -0.1,
                    math.inf,
                )
            )
    table = Table(
        "load-aware",
        "adaptation=load-aware",
        "Profit in percent of Central's, on paired seeds.",
        rows,
    )
    return Section("Ours: adapting under overload", [table], findings)


STUDIES = {
    "factored": Study(_factored_plan, _factored),
    "discover": Study(_discover_plan, _discover),
    "load-aware": Study(_load_plan, _load_aware),
}
