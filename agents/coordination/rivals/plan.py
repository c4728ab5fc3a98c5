"""Variable elimination for teams that must maximise a sum of tables at every play.

The order of elimination, and the index of every cell to add, are computed once and kept in a
`Plan`. All tables lie in one flat array. The groups' tables come first. Then each elimination step
has a table, with the most that the step's agent can add in each *context*, which is a joint action
of that agent's remaining neighbours.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.elimination import Scope, elimination_order

Integers = NDArray[np.int64]
_MOST_CELLS, _MOST_LOOKUPS = 2**16, 2**21

AGENT, ACTIONS, CONTEXTS, FIRST_INPUT, END_INPUT, FIRST_SOURCE = range(6)
"""The columns of `Plan.steps`."""


class Plan(NamedTuple):
    """The indices that `eliminate` follows. `steps` is empty if elimination would cost too much."""

    sizes: Integers
    starts: Integers
    """Where each table begins in the flat array. The final entry is where the last table ends."""
    members: Integers
    """For each table, its agents and their strides, padded with stride 0. A stride is how far the
    cell's index moves when the agent's action rises by 1.
    """
    seats: Integers
    """Rows of (group, stride), sorted by agent. Agent i's rows begin at `first_seats[i]`."""
    first_seats: Integers
    steps: Integers
    """One row per elimination step. The last step has no agent: it adds up the results for the
    parts of the problem that are not connected to each other.
    """
    inputs: Integers
    """For each step, the tables that it adds."""
    sources: NDArray[np.uint32]
    """For each step, context, action and input table, the index of the cell in the flat array."""


def _strides(sizes: tuple[int, ...], scope: Scope) -> list[int]:
    return [math.prod(sizes[j] for j in scope[k + 1 :]) for k in range(len(scope))]


def _eliminations(
    sizes: tuple[int, ...], scopes: tuple[Scope, ...]
) -> list[tuple[int, Scope, list[int]]]:
    """For each step: its agent, that agent's remaining neighbours, and the tables to add."""
    order = elimination_order(sizes, scopes, _MOST_CELLS)
    waiting, steps = dict(enumerate(scopes)), list[tuple[int, Scope, list[int]]]()
    for agent in [] if order is None else [*order, -1]:
        inputs = [k for k, scope in waiting.items() if agent in scope or agent < 0]
        rest = tuple(sorted({j for k in inputs for j in waiting.pop(k)} - {agent}))
        waiting[len(scopes) + len(steps)] = rest
        steps.append((agent, rest, inputs))
    work = sum(math.prod(sizes[j] for j in (i, *rest)) * len(inputs) for i, rest, inputs in steps)
    return steps if work <= _MOST_LOOKUPS else []


@functools.lru_cache(maxsize=8)
def plan_for(sizes: tuple[int, ...], scopes: tuple[Scope, ...]) -> Plan:
    """The plan for agents with these numbers of actions, in these groups."""
    eliminations = _eliminations(sizes, scopes)
    tables = [*scopes, *(rest for _, rest, _ in eliminations)]
    starts = np.cumsum([0, *(math.prod(sizes[j] for j in scope) for scope in tables)])
    members = np.zeros((len(tables), max(map(len, tables)), 2), np.int64)
    for k, scope in enumerate(tables):
        members[k, : len(scope)] = np.transpose([scope, _strides(sizes, scope)]).reshape(-1, 2)
    steps, inputs, sources, placed = [], list[int](), [np.zeros(0, np.uint32)], 0
    for agent, rest, added in eliminations:
        joint = (*rest, agent) if agent >= 0 else ()
        cells = np.arange(math.prod(sizes[j] for j in joint))
        actions = {
            j: cells // x % sizes[j] for j, x in zip(joint, _strides(sizes, joint), strict=True)
        }
        places = np.empty((len(cells), len(added)), np.uint32)
        for column, k in enumerate(added):
            places[:, column] = starts[k] + sum(actions[j] * x for j, x in members[k] if x)
        own = sizes[agent] if agent >= 0 else 1
        steps.append([agent, own, len(cells) // own, len(inputs), len(inputs) + len(added), placed])
        inputs, placed = inputs + added, placed + places.size
        sources.append(places.ravel())
    seats = np.array(sorted((j, k, x) for k in range(len(scopes)) for j, x in members[k] if x))
    first_seats = np.searchsorted(seats[:, 0], np.arange(len(sizes) + 1))
    rows = np.array(steps, np.int64).reshape(-1, 6)
    return Plan(
        np.array(sizes),
        starts,
        members,
        seats[:, 1:].copy(),
        first_seats,
        rows,
        np.array(inputs, np.int64),
        np.concatenate(sources),
    )


def cell_of(plan: Plan, table: int, actions: Integers) -> int:
    """The index, in the flat array, of the cell that a joint action picks in one table."""
    cell: int = plan.starts[table]
    for k in range(plan.members.shape[1]):
        cell += actions[plan.members[table, k, 0]] * plan.members[table, k, 1]
    return cell


def eliminate(plan: Plan, values: Reals, replies: Integers, actions: Integers) -> None:
    """Write into `actions` the joint action with the largest sum of the groups' tables.

    `values` holds those tables, followed by room for each step's table. `replies` is working space
    for each agent's best response in each context.
    """
    groups = len(plan.members) - len(plan.steps)
    for step in range(len(plan.steps) - 1):
        source, out = np.uint64(plan.steps[step, FIRST_SOURCE]), plan.starts[groups + step]
        for context in range(plan.steps[step, CONTEXTS]):
            best, reply = -np.inf, 0
            for action in range(plan.steps[step, ACTIONS]):
                total = 0.0
                for _ in range(plan.steps[step, FIRST_INPUT], plan.steps[step, END_INPUT]):
                    total += values[plan.sources[source]]
                    source += np.uint64(1)
                if total > best:
                    best, reply = total, action
            values[out + context], replies[out + context] = best, reply
    for step in range(len(plan.steps) - 2, -1, -1):
        actions[plan.steps[step, AGENT]] = replies[cell_of(plan, groups + step, actions)]
