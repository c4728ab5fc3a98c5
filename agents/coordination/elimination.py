"""Variable elimination: the joint action that maximises a sum of tables, exactly.

A table's *scope* is the tuple of variables that the table depends on.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scope = tuple[int, ...]


def elimination_order(
    sizes: Sequence[int], scopes: Sequence[Scope], limit: int
) -> list[int] | None:
    """An order of elimination that keeps every table within `limit` cells; None if none is found.

    The search is greedy (the min-fill heuristic): it next eliminates the variable whose removal
    adds the fewest new edges between that variable's neighbours.
    """
    near: list[set[int]] = [set() for _ in sizes]
    for scope in scopes:
        for variable in scope:
            near[variable].update(scope)

    def cost(variable: int) -> tuple[float, int]:
        group = near[variable] | {variable}
        if len(group) > 32 or math.prod(sizes[v] for v in group) > limit:  # 32: NumPy's most axes.
            return math.inf, variable
        return sum(b not in near[a] for a, b in itertools.combinations(group, 2)), variable

    costs = {variable: cost(variable) for variable in range(len(sizes))}
    queue = sorted(costs.values())
    order = []
    while costs:
        fill, variable = heapq.heappop(queue)
        if costs.get(variable) != (fill, variable):
            continue
        if fill == math.inf:
            return None
        order.append(variable)
        del costs[variable]
        others = near[variable] - {variable}
        for other in others:
            near[other] |= others
            near[other].discard(variable)
        for other in others:
            costs[other] = cost(other)
            heapq.heappush(queue, costs[other])
    return order


def maximise(
    sizes: Sequence[int],
    scopes: Sequence[Scope],
    tables: Sequence[NDArray[Any]],
    order: Sequence[int],
    report: Callable[[float], None] = lambda _share: None,
) -> list[int]:
    """The joint action with the largest sum of `tables`, which hold floats or integers.

    `report` is called with the share of the work that is done.
    """
    rank = {variable: place for place, variable in enumerate(order)}
    # Each table waits in the bucket of its first variable, with its axes in elimination order.
    buckets: dict[int, list[tuple[list[int], NDArray[Any]]]] = {variable: [] for variable in order}
    for scope, table in zip(scopes, tables, strict=True):
        axes = sorted(range(len(scope)), key=[rank[v] for v in scope].__getitem__)
        buckets[scope[axes[0]]].append(([scope[axis] for axis in axes], table.transpose(axes)))

    replies: list[tuple[int, list[int], NDArray[np.uint16]]] = []
    for variable in order:
        report(len(replies) / len(order))
        bucket = buckets.pop(variable)
        joint = sorted({variable}.union(*(held for held, _ in bucket)), key=rank.__getitem__)
        total = np.zeros([sizes[variable]] + [1] * (len(joint) - 1), tables[0].dtype)
        for held, table in sorted(bucket, key=lambda entry: entry[1].size):
            total = total + table.reshape([sizes[v] if v in held else 1 for v in joint])
        replies.append((variable, joint[1:], total.argmax(0).astype(np.uint16)))
        if joint[1:]:
            buckets[joint[1]].append((joint[1:], total.max(0)))

    actions = [0] * len(sizes)
    for variable, given, best in reversed(replies):
        actions[variable] = int(best[tuple(actions[v] for v in given)])
    return actions
