"""`solve` with a budget beside Optuna's TPE and Nevergrad, on equal budgets and equal problems.

A method is judged by the true value of the assignment that it recommends. Its gap is the distance
from the best known value, in percent of the distance of a random assignment.
"""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from coordlab.agents.coordination.local_search import best_climb
from coordlab.agents.coordination.plan import plan_for
from coordlab.experiments.papers.findings import Finding, Found, Runner, Table
from coordlab.experiments.solve import solve
from coordlab.experiments.statistics import Estimate, Reals
from coordlab.model import Constraint, CoordinationModel, Problem
from coordlab.model.coordination.scenarios import CoordinationScenario
from coordlab.model.core import progress
from coordlab.model.problems.exact import best_reward

Function = Callable[[Sequence[int]], float]
Method = Callable[[Function, Sequence[int], "Case", int], Sequence[int]]
_MAXSAT = {28: "maxcut-johnson8-2-4.clq", 43: "maxcut-hamming8-2.clq", 60: "frb-frb10-6-4"}
_TUNED_ON, _TUNING_SEEDS = ("clustered", "pairwise, few calls", "NK, noise 0.3"), range(9000, 9004)


class Case(NamedTuple):
    """A row of the table. `draw` gives the problem for a seed."""

    draw: Callable[[int], Problem]
    budget: int
    runs: int
    noise: float = 0.0


def _built_in(name: str, seed: int) -> Problem:
    scenario: CoordinationScenario = CoordinationModel.prepare({"problem": name})
    return scenario.draw_problem(seed)


def _of_bits(bits: int, tables: Iterable[tuple[Iterable[int], Reals]]) -> Problem:
    terms = [Constraint(str(k), list(map(str, scope)), x) for k, (scope, x) in enumerate(tables)]
    return Problem.from_tables({str(i): [0, 1] for i in range(bits)}, terms)


def _nk_landscape(seed: int, n: int = 20, k: int = 4) -> Problem:
    """Kauffman's NK landscape: each of n bits has a uniform table over itself and k random bits."""
    rng = np.random.default_rng(seed)
    scopes = [[i, *rng.choice(np.delete(range(n), i), k, replace=False)] for i in range(n)]
    return _of_bits(n, [(scope, rng.random([2] * (k + 1))) for scope in scopes])


def _max_sat(file: Path, seed: int) -> Problem:
    """Weighted MaxSAT with standardised weights, as in COMBO. The bits are flipped at random."""
    lines = [line.split() for line in file.read_text("ascii").splitlines() if line[0] not in "cp"]
    weights, tables = np.array([line[0] for line in lines], float), []
    clauses = [np.array(line[1:-1], int) for line in lines]
    flips = np.random.default_rng(seed).integers(0, 2, max(abs(each).max() for each in clauses))
    for clause, weight in zip(clauses, (weights - weights.mean()) / weights.std(), strict=True):
        scope, table = abs(clause) - 1, np.full([2] * len(clause), weight)
        table[tuple((clause < 0) ^ flips[scope])] = 0
        tables.append((scope, table))
    return _of_bits(len(flips), tables)


def cases(folder: Path) -> dict[str, Case]:
    """The problems, with fewer runs where the methods are slow. MaxSAT needs its files."""
    pairwise = partial(_built_in, "pairwise")
    files = {f"MaxSAT {bits}": folder / f"{name}.wcnf" for bits, name in _MAXSAT.items()}
    return {
        "clustered": Case(partial(_built_in, "clustered"), 200, 20),
        "pairwise": Case(pairwise, 1000, 4),
        "pairwise, noise 2": Case(pairwise, 1500, 3, noise=2),
        "pairwise, few calls": Case(pairwise, 200, 5),
        **{k: Case(partial(_max_sat, file), 270, 8) for k, file in files.items() if file.exists()},
        "NK": Case(_nk_landscape, 300, 10),
        "NK, noise 0.3": Case(_nk_landscape, 300, 6, noise=0.3),
        "bandit": Case(partial(_built_in, "bandit"), 200, 20),
    }


def _ours(function: Function, sizes: Sequence[int], case: Case, seed: int) -> Sequence[int]:
    domains = {str(i): range(size) for i, size in enumerate(sizes)}
    found = solve(lambda v: function(list(v.values())), domains, budget=case.budget, seed=seed)
    if found.stopped:
        raise found.stopped
    return found.actions or ()


def _tpe(
    function: Function, sizes: Sequence[int], case: Case, seed: int, **options: Any
) -> Sequence[int]:
    import optuna

    def objective(trial: optuna.Trial) -> float:
        return function([trial.suggest_categorical(str(i), range(n)) for i, n in enumerate(sizes)])

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, **options)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, case.budget)
    return [study.best_params[str(i)] for i in range(len(sizes))]


def _nevergrad(
    name: str, function: Function, sizes: Sequence[int], case: Case, seed: int
) -> Sequence[int]:
    import nevergrad as ng

    space = ng.p.TransitionChoice(range(sizes[0]), repetitions=len(sizes), ordered=False)
    space.function.deterministic, space.random_state = not case.noise, np.random.RandomState(seed)
    optimiser = ng.optimizers.registry[name](space, case.budget)
    return list(optimiser.minimize(lambda actions: -function(actions)).value)


def rivals() -> dict[str, dict[str, Method]]:
    """For each library that is installed, the ways to set it up. The first is its default."""
    grid = itertools.product([False, True], [10, 40], [24, 96])
    tpe: list[dict[str, Any]] = [{}]
    tpe += [{"multivariate": m, "n_startup_trials": s, "n_ei_candidates": c} for m, s, c in grid]
    found: dict[str, dict[str, Method]] = {"TPE": {str(x): partial(_tpe, **x) for x in tpe}}
    kinds = "", "Lengler", "Doerr", "BSO"
    names = ["NGOpt", "DiscreteDE", *(f"Discrete{kind}OnePlusOne" for kind in kinds)]
    names += [f"{kind}DiscreteOnePlusOne" for kind in ("Optimistic", "Portfolio", "DoubleFastGA")]
    if find_spec("nevergrad"):
        found["Nevergrad"] = {name: partial(_nevergrad, name) for name in names}
    return found


def _true_value(method: Method, case: Case, problem: Problem, seed: int) -> float:
    """Run a method, and return what its recommendation is worth without noise."""
    rng = np.random.default_rng([seed, 1])

    def function(actions: Sequence[int]) -> float:
        return problem.reward(actions) + rng.normal(0, case.noise)

    with warnings.catch_warnings(action="ignore"), progress.without_bars():
        return problem.reward(method(function, problem.structure.sizes, case, seed))


def _best_known(problem: Problem) -> float:
    """The optimum, or for many tables the best of 5,000 climbs on the true tables."""
    sizes, scopes = problem.structure.sizes, problem.structure.scopes
    if len(scopes) < 100 and (optimum := best_reward(problem)) is not None:
        return optimum
    starts = np.random.default_rng(0).integers(0, sizes, (5000, len(sizes)))
    climbed = starts[best_climb(plan_for(sizes, scopes, 0), problem.payoffs, starts)]
    return problem.reward(climbed)


def _gaps(title: str, methods: Mapping[str, Method], runs: Sequence[tuple[Case, int]]) -> Reals:
    """A row for each method, with its gap for each case and seed."""
    gaps = []
    with progress.stage(title):
        for case, seed in runs:
            problem = case.draw(seed)
            found = {x: _true_value(x, case, problem, seed) for x in {*methods.values()}}
            values = np.array([found[x] for x in methods.values()])
            best = max(_best_known(problem), *values)
            gaps.append(100 * (best - values) / (best - problem.scale[0]))
            progress.report(len(gaps) / len(runs))
    return np.transpose(gaps)


def black_box(run: Runner) -> Found:
    """Choose each rival's best way on other seeds, and then compare. Nothing is stored."""
    yield "A costly function"
    problems, methods = cases(run.folder.parent), dict[str, Method](Coordlab=_ours)
    tuning = [(problems[name], seed) for name in _TUNED_ON for seed in _TUNING_SEEDS]
    yield Table("black-box-tuning", "The rivals' tuning", f"The mean gap in {len(tuning)} runs.")
    for name, ways in rivals().items():
        means = dict(zip(ways, _gaps(f"Tuning {name}", ways, tuning).mean(1), strict=True))
        default, best = next(iter(ways)), min(ways, key=means.__getitem__)
        methods |= {name: ways[default], f"{name}, tuned": ways[best]}
        yield from ({"rival": name, "way": way, "gap": gap} for way, gap in means.items())
    yield Table("black-box", "The gap to the optimum", "In percent of a random assignment's gap.")
    for name, case in problems.items():
        runs = [(case, seed) for seed in range(run.seed, run.seed + case.runs)]
        gaps = dict(zip(methods, _gaps(name, methods, runs), strict=True))
        cells = {method: Estimate.of(each) for method, each in gaps.items()}
        yield {"problem": name, "calls": case.budget, "runs": case.runs, **cells}
        ours = gaps.pop("Coordlab")
        leads = {rival: Estimate.of(each - ours) for rival, each in gaps.items()}
        yield Finding("Coordlab beats every rival", name, leads)
