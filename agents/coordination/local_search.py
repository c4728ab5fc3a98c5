"""Local search over pairwise tables, for when variable elimination would need too much memory."""

from collections.abc import Sequence

import numpy as np

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.elimination import Scope

_STARTS = 64
_SWEEPS = 20


def climb(
    sizes: Sequence[int],
    scopes: Sequence[Scope],
    tables: Sequence[Reals],
    start: Sequence[int],
    rng: np.random.Generator,
) -> list[int]:
    """Return the best joint action found by hill climbing from `start` and from random starts.

    In each sweep, every agent in turn switches to its best response to the others' actions.
    """
    first = np.cumsum([0, *sizes])
    own = np.zeros(first[-1])
    joint = np.zeros((first[-1], first[-1]))  # A row and a column for every agent's every action.
    for scope, table in zip(scopes, tables, strict=True):
        spans = tuple(slice(first[i], first[i + 1]) for i in scope)
        (own if len(scope) == 1 else joint)[spans] += table
    joint += joint.T

    actions = rng.integers(0, sizes, (_STARTS, len(sizes)))
    actions[0] = start
    for _ in range(_SWEEPS):
        before = actions.copy()
        for i in range(len(sizes)):
            mine = slice(first[i], first[i + 1])
            actions[:, i] = (own[mine] + joint[actions + first[:-1], mine].sum(1)).argmax(1)
        if (actions == before).all():
            break
    chosen = actions + first[:-1]
    totals = own[chosen].sum(1) + joint[chosen[:, :, None], chosen[:, None, :]].sum((1, 2)) / 2
    return [int(action) for action in actions[totals.argmax()]]
