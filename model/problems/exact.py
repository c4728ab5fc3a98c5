"""The exact optimum: by variable elimination, or by toulbar2 for wider problems."""

import functools
import importlib.util
import json
import subprocess
import sys
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from coordlab.agents.coordination.elimination import elimination_order, maximise
from coordlab.model.problems.problem import Problem, Reals
from coordlab.model.problems.structure import Structure

QUICK_CELLS = 2**20
"""The largest table that elimination may build for the `optimum` metric of a run."""
PATIENT_CELLS = 2**25
_INTEGER_RANGE = 1e13


class Proof(NamedTuple):
    """What is known of a problem's optimum."""

    status: Literal["optimal", "infeasible", "not proved"]
    actions: list[int] | None = None
    optimum: float | None = None
    reason: str = ""


@functools.lru_cache(maxsize=16)
def _order(structure: Structure, limit: int) -> list[int] | None:
    return elimination_order(structure.sizes, structure.scopes, limit)


def _strict_payoffs(problem: Problem) -> Reals:
    if problem.forbidden is None:
        return problem.payoffs
    return np.where(problem.forbidden, -np.inf, problem.payoffs)


def _proof(problem: Problem, actions: list[int] | None) -> Proof:
    if actions is None or not problem.allows(actions):
        return Proof("infeasible", reason="every assignment breaks a hard constraint")
    return Proof("optimal", actions, problem.value(actions))


def eliminate(problem: Problem, limit: int = QUICK_CELLS) -> Proof:
    """Variable elimination, if its tables stay within `limit` cells or the problem's own size."""
    structure = problem.structure
    if problem.function is not None:
        return Proof("not proved", reason="a reward function has no tables to search")
    order = _order(structure, max(limit, structure.cells))
    if order is None:
        return Proof("not proved", reason="the problem is too wide for variable elimination")
    tables = structure.tables(_strict_payoffs(problem))
    return _proof(problem, maximise(structure.sizes, structure.scopes, tables, order))


def prove(problem: Problem, seconds: float = 60.0) -> Proof:
    """The optimum by the best means at hand. toulbar2 gets `seconds`, and a guess is no proof."""
    proof = eliminate(problem)
    if proof.status != "not proved" or problem.function is not None:
        return proof
    if importlib.util.find_spec("pytoulbar2") is not None:
        return _branch_and_bound(problem, seconds)
    proof = eliminate(problem, PATIENT_CELLS)
    hint = "; the extra 'exact' installs toulbar2, which can do more"
    return proof._replace(reason=proof.reason + hint) if proof.status == "not proved" else proof


def _branch_and_bound(problem: Problem, seconds: float) -> Proof:
    """toulbar2 takes whole costs, so tables are scaled, and its answer is valued afresh."""
    structure = problem.structure
    tables = structure.tables(_strict_payoffs(problem))
    if any(np.isinf(table).all() for table in tables):
        return _proof(problem, None)
    costs = [table.max() - table for table in tables]
    worst = sum(cost[np.isfinite(cost)].max() for cost in costs) or 1.0
    finite = np.concatenate([cost[np.isfinite(cost)] for cost in costs])
    # Small whole numbers are exact, and prune far better than large rounded ones.
    scale = next(
        (
            10.0**k
            for k in range(10)
            if worst * 10.0**k < _INTEGER_RANGE
            and np.allclose(finite * 10.0**k, (finite * 10.0**k).round(), rtol=1e-12, atol=0)
        ),
        _INTEGER_RANGE / worst,
    )
    top = int(worst * scale) + len(costs) + 1
    task = {
        "sizes": structure.sizes,
        "scopes": structure.scopes,
        "costs": [
            np.minimum((c * scale).round(), top).astype(np.int64).ravel().tolist() for c in costs
        ],
        "top": top,
    }
    # Its own process: toulbar2 keeps global state, and only a process can be stopped on time.
    command = [sys.executable, "-P", str(Path(__file__).with_name("toulbar.py"))]
    try:
        done = subprocess.run(
            command,
            input=json.dumps(task),
            capture_output=True,
            text=True,
            timeout=seconds,
            check=True,
        )
    except subprocess.TimeoutExpired:
        return Proof("not proved", reason=f"toulbar2 did not finish in {seconds:g} seconds")
    except subprocess.CalledProcessError as error:
        return Proof("not proved", reason=f"toulbar2 failed: {error.stderr.strip()[-200:]}")
    return _proof(problem, json.loads(done.stdout.splitlines()[-1]))
