"""Ours: the prices that agents quote to each other, and what a link would save.

A *quote* is the price of sending a token to an agent: the cost of the hop plus the agent's fee.
Agents are given by their seats (rows) on the board.
"""

import math

import numpy as np

from coordlab.agents.compiled import compiled
from coordlab.agents.tasks.board import Arrays, Integers, Posted, Reals
from coordlab.agents.tasks.relations import SUBORDINATE, SUPERIOR

PerState = tuple[float, ...]
"""One number for each relation, in the order of `Relation`."""
_NOBODY = -1


def quote(
    board: Posted, hops: PerState, agent: int, state: int, resource: int, sender: int
) -> float:
    """The hop cost plus the fee, if `agent` had the relation `state` to the sender.

    A subordinate also offers the resources held anywhere below it, and quotes the cheapest way to
    reach one. It leaves out the sender, if the sender is now its own subordinate.
    """
    price: float = board.fees[agent, resource]
    if state == SUBORDINATE:
        for k in range(board.spans[agent, 0], board.spans[agent, 1]):
            if board.links[k, 1] == SUBORDINATE and board.links[k, 0] != sender:
                price = min(price, board.quotes[board.links[k, 0], SUBORDINATE.value, resource])
    return hops[state] + price


@compiled(quote)
def quotes_to(arrays: Arrays, hops: PerState, agent: int, state: int, sender: int) -> list[float]:
    """`quote` for every resource."""
    board = Posted(*arrays)
    return [quote(board, hops, agent, state, r, sender) for r in range(board.fees.shape[1])]


@compiled(quote)
def requote(arrays: Arrays, hops: PerState, agents: Integers) -> None:
    """Recompute these agents' quotes, and pass any change up to their superiors' quotes."""
    board = Posted(*arrays)
    waiting = np.zeros(len(board.spans), np.bool_)
    waiting[agents] = True
    queue = list(agents)
    for agent in queue:  # The loop appends to this list.
        waiting[agent] = changed = False
        for state in range(len(hops)):
            for resource in range(board.fees.shape[1]):
                price = quote(board, hops, agent, state, resource, _NOBODY)
                changed |= state == SUBORDINATE and price != board.quotes[agent, state, resource]
                board.quotes[agent, state, resource] = price
        for k in range(board.spans[agent, 0], board.spans[agent, 1]):
            other = board.links[k, 0]
            if changed and board.links[k, 1] == SUPERIOR and not waiting[other]:
                waiting[other] = True
                queue.append(other)


@compiled(quote)
def estimate(
    arrays: Arrays,
    hops: PerState,
    upkeeps: PerState,
    agent: int,
    other: int,
    demand: Reals,
    blind: float,
) -> PerState:
    """`agent`'s estimated cost per window, for each relation that `other` could have to it.

    The cost is the link's upkeep, plus the lowest quote for each token that `agent` must pass on.
    `demand` has a row of resources and a row of token counts. A token for which no neighbour has a
    quote costs `blind`, the expected cost of a blind search.
    """
    board = Posted(*arrays)
    costs = np.array(upkeeps)
    for need in range(demand.shape[1]):
        resource, tokens, elsewhere = int(demand[0, need]), demand[1, need], math.inf
        if not 0 <= resource < board.fees.shape[1]:  # Compiled code checks no index by itself.
            raise IndexError("The demand names a resource that does not exist.")
        for k in range(board.spans[agent, 0], board.spans[agent, 1]):
            neighbour, relation = board.links[k, 0], board.links[k, 1]
            if neighbour != other:
                elsewhere = min(elsewhere, board.quotes[neighbour, relation, resource])
        for state in range(len(costs)):
            lowest = min(elsewhere, quote(board, hops, other, state, resource, agent))
            costs[state] += tokens * (lowest if lowest < math.inf else blind)
    return costs[0], costs[1], costs[2], costs[3]
