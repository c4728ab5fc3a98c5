"""Dense tables: a row of lanes for every joint action of a small group."""

import numpy as np

from coordlab.agents.coordination.ljal import LearningRule
from coordlab.model.engine.lanes import WIDTH, Lanes, fma, load, spread, store, where
from coordlab.model.engine.maths import inline
from coordlab.model.engine.plan import Layout, Memory


@inline
def expected_value(
    rule: LearningRule, total: Lanes, seen: Lanes, whole: Lanes, mean: Lanes
) -> Lanes:
    """Brys 2012, Eq. 3, from the weighted sum of Q and the weights of seen and of all cells."""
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
def evaluate(layout: Layout, memory: Memory, rule: LearningRule, agent: int, mean: Lanes) -> None:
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
        for context in range(filled - 1, -1, -1):  # Backwards, to expand in place.
            weight = load(weights, context)
            for action in range(size):
                count = load(memory.counts, seat * layout.most_actions + action)
                store(weights, context * size + action, weight * count)
        filled *= size
        whole = whole * load(memory.totals, seat)

    first_context = np.uint64(entry["first_context"])
    for action in range(layout.sizes[agent]):
        first = table["first"] + action * layout.slot_strides[entry["slot"]]
        total, seen = spread(0.0), spread(0.0)
        for context in range(filled):
            q = load(memory.q, first + layout.contexts[first_context + np.uint64(context)])
            weight = load(weights, context)
            known = q <= q  # False for NaN.
            total = where(known, fma(q, weight, total), total)
            seen = where(known, seen + weight, seen)
        value = expected_value(rule, total, seen, whole, mean)
        store(memory.values, agent * layout.most_actions + action, value)


@inline
def learn(
    layout: Layout, memory: Memory, rule: LearningRule, table: np.void, reward: Lanes
) -> None:
    """Brys 2012, Eq. 1, for the cell that each lane played."""
    cells = spread(np.uint32(table["first"]))
    for slot in range(table["first_slot"], table["end_slot"]):
        cells = cells + load(memory.actions, layout.slot_seats[slot]) * layout.slot_strides[slot]
    store(memory.places, 0, cells)
    store(memory.scratch, 0, reward)
    for lane in range(WIDTH):
        update(memory, rule, memory.places[0, lane], lane)


@inline
def update(memory: Memory, rule: LearningRule, cell: int, lane: int) -> None:
    """Move one lane's cell towards that lane's reward, which lies in the first scratch row."""
    visits = memory.visits[cell, lane] + 1.0
    q = memory.q[cell, lane]
    q = q if visits > 1.0 else rule.first_q
    step_size = rule.step_size if rule.step_size > 0.0 else 1.0 / visits
    memory.q[cell, lane] = q + step_size * (memory.scratch[0, lane] - q)
    memory.visits[cell, lane] = visits
