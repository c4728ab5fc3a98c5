"""Every learner on the benchmarks of coordinated bandits, by regret.

All options have their defaults, except those of "lenient, patient". That learner was tuned on the
climbing game, with the seed 9000.
"""

import math
from typing import Any, NamedTuple

from coordlab.experiments.conclusion import who_saw_what
from coordlab.experiments.experiment import Experiment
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
from coordlab.experiments.statistics import Estimate

_PROBLEMS = ("chain", "poisson-chain", "gem-mining", "stochastic-climbing", "climbing", "clustered")
_OTHERS = ("factored", "hysteretic", "lenient", "mats", "mauce", "dsa", "mgm", "max-sum")
_METHODS: dict[str, dict[str, Any]] = {
    "ljal, matched": {},
    "ljal, independent": {"graph": "independent"},
    **{name: {"learner": name} for name in _OTHERS},
    "lenient, patient": {"learner": "lenient", "patience": 4, "rise_rate": 0.5},
}


class _Reference(NamedTuple):
    """From the C++ of Verstraeten et al. 2020, commit 77aefc7, with ten agents."""

    problem: str
    learner: str
    runs: int
    regrets: dict[int, tuple[float, float]]
    """By play: regret divided by the best mean, and half of its 95% interval."""
    start: float = 0.0
    """The extra regret of the authors' code, in whose first play every agent takes action 0."""


_REFERENCES = (
    _Reference("chain", "mats", 200, {1000: (3.01, 0.10), 10_000: (3.04, 0.10)}, start=0.2),
    _Reference("chain", "mauce", 20, {1000: (19.5, 0.6), 10_000: (39.5, 1.2)}),
    _Reference("poisson-chain", "mats", 100, {1000: (73, 3), 10_000: (139, 11)}),
)
_CHAINS = _PROBLEMS[:2]


def _plan(size: Size) -> dict[str, Experiment]:
    def of(problem: str, methods: dict[str, dict[str, Any]], runs: int) -> Experiment:
        world = {"problem": problem} | ({"n_agents": 10} if problem == "gem-mining" else {})
        cases = {name: world | values for name, values in methods.items()}
        return Experiment.of("coordination", cases, runs=runs, seed=size.seed, metric="regret")

    long = {name: {"learner": name, "steps": 10_000} for name in ("mats", "mauce")}
    return {f"bandits-{x}": of(x, _METHODS, 100 if size.full else 20) for x in _PROBLEMS} | {
        f"bandits-long-{x}": of(x, long, 1000 if size.full else 200) for x in _CHAINS
    }


def _agreement(stored: Stored) -> tuple[Table, Picture]:
    rows: list[dict[str, Cell]] = []
    points: dict[str, list[tuple[int, float]]] = {problem: [] for problem in _CHAINS}
    for problem, learner, runs, regrets, start in _REFERENCES:
        results = stored[f"bandits-long-{problem}"]
        best = float(results.column(learner, "optimum")[0])
        curve = results.curves.set_index(["setting", "step"]).loc[learner]
        for plays, (mean, half) in regrets.items():
            own, spread = curve[["regret", "regret_ci95"]].reindex([plays]).iloc[0] / best
            ours = Estimate(own, spread, results.manifest["runs"])
            gap = Estimate(ours.mean - mean + start, math.hypot(half, ours.ci95), runs)
            points[problem].append((plays, mean * best))
            rows.append(
                {
                    "problem": problem,
                    "learner": learner,
                    "plays": plays,
                    "ours": ours,
                    "our runs": ours.runs,
                    "authors' code": Estimate(mean, half, runs),
                    "their runs": runs,
                    "difference": gap,
                    "within sampling error": "yes" if abs(gap.mean) <= gap.ci95 else "no",
                }
            )
    note = (
        "Regret divided by the best mean, with ten agents. The authors' first play is always all "
        "zeros, which adds 0.2 to MATS on the chain. The difference leaves that out."
    )
    both = [(name, name) for name in ("mats", "mauce")]
    plots = [
        Plot(x, stored[f"bandits-long-{x}"], "regret", both, points=points[x]) for x in _CHAINS
    ]
    picture = Picture(
        "bandits-reference", "MATS and MAUCE beside the authors' code", plots, logarithmic=True
    )
    return Table("bandits-reference", "Beside the authors' code", note, rows, 2), picture


def _read(stored: Stored) -> Section:
    by_problem = {problem: stored[f"bandits-{problem}"] for problem in _PROBLEMS}
    first = by_problem["chain"]
    sees = {each["label"]: each.get("sees", "") for each in first.settings}
    plays = (
        "1,000 plays of the chains and of gem mining, each with ten agents, and 200 of the others"
    )
    tables = []
    for metric, title, factor in (
        ("regret", "Regret", 1),
        ("optimal", "Percent of runs that end on an optimal play", 100),
    ):
        rows: list[dict[str, Cell]] = [
            {"method": method, "sees": sees[method]}
            | {
                x: Estimate.of(factor * each.column(method, metric))
                for x, each in by_problem.items()
            }
            for method in _METHODS
        ]
        note = f"After {plays}. {first.manifest['runs']} runs, on the same seeds for all methods."
        tables.append(Table(f"bandits-{metric}", title, note, rows))
    findings = []
    for problem in _PROBLEMS[:3]:
        mats, mauce = (by_problem[problem].column(name, "regret") for name in ("mats", "mauce"))
        findings.append(
            Finding("MATS has less regret than MAUCE", problem, {"lead": Estimate.of(mauce - mats)})
        )
    plots = [Plot(x, each, "regret", [(m, m) for m in _METHODS]) for x, each in by_problem.items()]
    picture = Picture(
        "bandits", " ".join(["Regret.", *who_saw_what(first)]), plots, logarithmic=True
    )
    agreement, curves = _agreement(stored)
    return Section("Coordinated bandits", [*tables, agreement], findings, [picture, curves])


STUDIES = {"bandits": Study(_plan, _read)}
