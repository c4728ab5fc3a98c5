"""Dense tables: a row of lanes for every joint action of a small group."""

import numpy as np

from coordlab.agents.coordination.ljal import Estimation
from coordlab.model.engine.lanes import Lanes, fma, load, spread, store, where
from coordlab.model.engine.maths import inline
from coordlab.model.engine.plan import WIDTH, Layout, Memory

Sums = tuple[Lanes, Lanes]
"""Over the seen cells of one action: the weighted sum of Q, and the sum of the weights."""


@inline
def expected_value(rule: Estimation, sums: Sums, whole: Lanes, mean: Lanes) -> Lanes:
    """Brys 2012, Eq. 3. `whole` is the weight of all the action's cells, seen or not."""
    total, seen = sums
    if rule.skip_unseen:
        return where(seen > 0.0, total / seen, mean)
    return where(seen > 0.0, (total - seen * rule.first_q) / whole, 0.0) + rule.first_q


@inline
def clear(memory: Memory, table: np.void) -> None:
    """Mark every cell unseen. With a Q and a weight of 0, it adds nothing to either sum."""
    for cell in range(table["first"], table["end"]):
        store(memory.q, cell, 0.0)
        store(memory.weights, cell, 0.0)
        store(memory.visits, cell, 0.0)


@inline
def evaluate(layout: Layout, memory: Memory, rule: Estimation, agent: int, mean: Lanes) -> None:
    """Write the expected value of each of the agent's actions to `memory.values`."""
    entry = layout.agents[agent]
    table = layout.tables[entry["table"]]
    if table["end_slot"] - table["first_slot"] == 1:
        for action in range(layout.sizes[agent]):  # With no partners, the expected value is Q.
            cell = table["first"] + action
            untried = mean if rule.skip_unseen else spread(rule.first_q)
            value = where(load(memory.weights, cell) > 0.0, load(memory.q, cell), untried)
            store(memory.values, agent * layout.most_actions + action, value)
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
    for action in range(layout.sizes[agent]):
        total = seen = spread(0.0)
        first = table["first"] + action * stride
        for context in range(filled):
            cell = first + layout.contexts[first_context + np.uint64(context)]
            weight = load(weights, context)
            total = fma(load(memory.q, cell), weight, total)
            seen = fma(load(memory.weights, cell), weight, seen)
        value = expected_value(rule, (total, seen), whole, mean)
        store(memory.values, agent * layout.most_actions + action, value)


@inline
def learn(layout: Layout, memory: Memory, rule: Estimation, table: np.void, reward: Lanes) -> None:
    """Brys 2012, Eq. 1, for the cell that each lane played."""
    cells = spread(np.uint32(table["first"]))
    for slot in range(table["first_slot"], table["end_slot"]):
        cells = cells + load(memory.actions, layout.slot_seats[slot]) * layout.slot_strides[slot]
    store(memory.places, 0, cells)
    store(memory.scratch, 0, reward)
    for lane in range(WIDTH):
        cell = memory.places[0, lane]
        memory.weights[cell, lane] = 1.0
        update(memory, rule, cell, lane)


@inline
def update(memory: Memory, rule: Estimation, cell: int, lane: int) -> None:
    """Move one lane's cell towards that lane's reward, which lies in the first scratch row."""
    visits = memory.visits[cell, lane] + 1.0
    q = memory.q[cell, lane]
    q = q if visits > 1.0 else rule.first_q
    step_size = rule.step_size if rule.step_size > 0.0 else 1.0 / visits
    memory.q[cell, lane] = q + step_size * (memory.scratch[0, lane] - q)
    memory.visits[cell, lane] = visits
