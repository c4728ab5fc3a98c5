"""Dense tables: a row of lanes for every joint action of a small group."""

import numpy as np

from coordlab.agents.coordination.ljal import Estimation
from coordlab.model.engine.lanes import Lanes, fma, load, spread, store, where
from coordlab.model.engine.maths import inline
from coordlab.model.engine.plan import WIDTH, Layout, Memory

Sums = tuple[Lanes, Lanes]
"""Over the seen cells of one action: the weighted sum of Q, and the sum of the weights."""


@inline
def four_actions(start: int, size: int) -> tuple[int, int, int, int]:
    """Actions are summed four at a time, which shares loads. Past the end, the last repeats."""
    return start, min(start + 1, size - 1), min(start + 2, size - 1), min(start + 3, size - 1)


@inline
def add_where(mask: Lanes, sums: Sums, q: Lanes, weight: Lanes) -> Sums:
    """Add one cell, in the lanes of `mask`."""
    total, seen = sums
    return where(mask, fma(q, weight, total), total), where(mask, seen + weight, seen)


@inline
def expected_value(rule: Estimation, sums: Sums, whole: Lanes, mean: Lanes) -> Lanes:
    """Brys 2012, Eq. 3. `whole` is the weight of all the action's cells, seen or not."""
    total, seen = sums
    if rule.skip_unseen:
        return where(seen > 0.0, total / seen, mean)
    return where(seen > 0.0, (total - seen * rule.first_q) / whole, 0.0) + rule.first_q


@inline
def clear(memory: Memory, table: np.void) -> None:
    """Mark every cell unseen."""
    for cell in range(table["first"], table["end"]):
        store(memory.q, cell, np.nan)
        store(memory.visits, cell, 0.0)


@inline
def evaluate(layout: Layout, memory: Memory, rule: Estimation, agent: int, mean: Lanes) -> None:
    """Write the expected value of each of the agent's actions to `memory.values`."""
    entry = layout.agents[agent]
    table = layout.tables[entry["table"]]
    if table["end_slot"] - table["first_slot"] == 1:
        for action in range(layout.sizes[agent]):  # With no partners, the expected value is Q.
            q = load(memory.q, table["first"] + action)
            untried = mean if rule.skip_unseen else spread(rule.first_q)
            store(memory.values, agent * layout.most_actions + action, where(q <= q, q, untried))
        return

    weights, filled, whole = memory.scratch, 1, spread(1.0)
    store(weights, 0, 1.0)
    for slot in range(table["first_slot"], table["end_slot"]):
        if slot == entry["slot"]:
            continue
        seat = layout.slot_seats[slot]
        size = layout.sizes[seat]
        for action in range(size - 1, -1, -1):  # Backwards, to expand in place.
            count = load(memory.counts, seat * layout.most_actions + action)
            for context in range(filled):
                store(weights, action * filled + context, load(weights, context) * count)
        filled *= size
        whole = whole * load(memory.totals, seat)

    first_context, stride = np.uint64(entry["first_context"]), layout.slot_strides[entry["slot"]]
    for start in range(0, layout.sizes[agent], 4):
        actions = four_actions(start, layout.sizes[agent])
        a = b = c = d = spread(0.0), spread(0.0)
        for context in range(filled):
            cell = table["first"] + layout.contexts[first_context + np.uint64(context)]
            weight = load(weights, context)
            a = _add_if_seen(a, load(memory.q, cell + actions[0] * stride), weight)
            b = _add_if_seen(b, load(memory.q, cell + actions[1] * stride), weight)
            c = _add_if_seen(c, load(memory.q, cell + actions[2] * stride), weight)
            d = _add_if_seen(d, load(memory.q, cell + actions[3] * stride), weight)
        row = agent * layout.most_actions
        store(memory.values, row + actions[0], expected_value(rule, a, whole, mean))
        store(memory.values, row + actions[1], expected_value(rule, b, whole, mean))
        store(memory.values, row + actions[2], expected_value(rule, c, whole, mean))
        store(memory.values, row + actions[3], expected_value(rule, d, whole, mean))


@inline
def _add_if_seen(sums: Sums, q: Lanes, weight: Lanes) -> Sums:
    added: Sums = add_where(q <= q, sums, q, weight)  # The comparison is false for NaN.
    return added


@inline
def learn(layout: Layout, memory: Memory, rule: Estimation, table: np.void, reward: Lanes) -> None:
    """Brys 2012, Eq. 1, for the cell that each lane played."""
    cells = spread(np.uint32(table["first"]))
    for slot in range(table["first_slot"], table["end_slot"]):
        cells = cells + load(memory.actions, layout.slot_seats[slot]) * layout.slot_strides[slot]
    store(memory.places, 0, cells)
    store(memory.scratch, 0, reward)
    for lane in range(WIDTH):
        update(memory, rule, memory.places[0, lane], lane)


@inline
def update(memory: Memory, rule: Estimation, cell: int, lane: int) -> None:
    """Move one lane's cell towards that lane's reward, which lies in the first scratch row."""
    visits = memory.visits[cell, lane] + 1.0
    q = memory.q[cell, lane]
    q = q if visits > 1.0 else rule.first_q
    step_size = rule.step_size if rule.step_size > 0.0 else 1.0 / visits
    memory.q[cell, lane] = q + step_size * (memory.scratch[0, lane] - q)
    memory.visits[cell, lane] = visits
