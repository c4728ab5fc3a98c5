"""Change a share of a problem's constraints. Each function returns a new problem."""

import copy
import functools

import numpy as np

from coordlab.agents.errors import InputError
from coordlab.model.problems.problem import Problem, Reals
from coordlab.model.problems.structure import Structure


def moved(problem: Problem, share: float, rng: np.random.Generator) -> Problem:
    """Move constraints, with their tables, to pairs of agents that had none.

    Every constraint must join two agents, and all agents must have equally many actions.
    """
    scopes, sizes = list(problem.structure.scopes), problem.structure.sizes
    unlinked, count = np.triu(np.ones((len(sizes),) * 2, np.bool_), 1), _count(problem, share)
    unlinked[*np.sort(scopes).T] = False
    if len(free := np.argwhere(unlinked)) < count:
        raise InputError(
            f"shift {share:g} moves {count} of the constraints, but the pairs of agents without "
            f"one number only {len(free)}. Lower the share or topology_degree."
        )
    chosen, pairs = rng.choice(len(scopes), count, False), rng.choice(free, count, False)
    for number, pair in zip(chosen, pairs.tolist(), strict=True):
        scopes[number] = tuple(pair)
    new = _copy(problem)
    new.structure = Structure(sizes, scopes)
    new.groups = new.structure.scopes
    new.constraint_names = ["-".join(problem.variables[i] for i in pair) for pair in scopes]
    return new


def redrawn(
    problem: Problem, share: float, rng: np.random.Generator, fresh: Reals | None = None
) -> Problem:
    """Give constraints new tables: those of the payoffs `fresh`, or else their own cells shuffled.

    Forbidden cells stay where they are, so a problem that had a solution still has one.
    """
    cells = problem.structure.tables(np.arange(problem.structure.cells))
    allowed = (each[~problem.forbidden[each]] for each in cells)
    varied = [each for each in allowed if len(each) and np.ptp(problem.payoffs[each])]
    if not varied:
        raise InputError("shift has nothing to redraw: in each table, all allowed cells are equal.")
    order, payoffs = np.arange(problem.structure.cells), problem.payoffs.copy()
    for number in rng.choice(len(varied), min(len(varied), _count(problem, share)), False):
        own = varied[number]
        if fresh is not None:
            payoffs[own] = fresh[own]
        while (payoffs[order[own]] == problem.payoffs[own]).all():
            order[own] = rng.permutation(own)
    new = _copy(problem)
    new.payoffs, new.violated = payoffs[order], problem.violated[order]
    new.weights = problem.weights
    if len(problem.laws.kinds):
        new.laws = problem.laws._replace(spreads=problem.laws.spreads[order])
    return new


def _count(problem: Problem, share: float) -> int:
    return max(1, round(share * len(problem.groups)))


def _copy(problem: Problem) -> Problem:
    """A copy, without the values that were computed from the tables."""
    new = copy.copy(problem)
    for name, member in vars(Problem).items():
        if isinstance(member, functools.cached_property):
            vars(new).pop(name, None)
    return new
