"""Searches of the whole network. Agents are given by their seats (rows) on the board."""

import numpy as np

from coordlab.agents.compiled import compiled
from coordlab.agents.tasks.board import Arrays, Posted
from coordlab.agents.tasks.relations import SUBORDINATE, SUPERIOR


@compiled()
def detour(arrays: Arrays, start: int, goal: int, downwards: bool) -> bool:
    """Whether a path leads from `start` to `goal` without using the direct link between them.

    `downwards` allows only steps from a superior to a subordinate. The search is breadth-first from
    both ends in turn, so it seldom visits more than a small part of the network.
    """
    board = Posted(*arrays)
    steps = SUBORDINATE.value, SUPERIOR.value
    top, bottom = board.heights[start], board.heights[goal]
    reached_from = np.full(len(board.spans), -1, np.int8)
    reached_from[start], reached_from[goal] = 0, 1
    found, done = ([start], [goal]), 0
    while done < min(len(found[0]), len(found[1])):
        for end in range(2):
            agent = found[end][done]
            for k in range(board.spans[agent, 0], board.spans[agent, 1]):
                other = board.links[k, 0]
                own_link = done == 0 and other == found[1 - end][0]
                if own_link or (downwards and board.links[k, 1] != steps[end]):
                    continue
                if reached_from[other] == 1 - end:
                    return True
                if reached_from[other] < 0 and (
                    not downwards or bottom < board.heights[other] < top
                ):
                    reached_from[other] = end
                    found[end].append(other)
        done += 1
    return False


@compiled()
def lift_superiors(arrays: Arrays, agent: int) -> None:
    """After `agent` gains a superior, raise heights until superiors are above subordinates."""
    board = Posted(*arrays)
    lifted = [agent]
    for low in lifted:  # The loop appends to this list.
        for k in range(board.spans[low, 0], board.spans[low, 1]):
            high = int(board.links[k, 0])
            if board.links[k, 1] == SUPERIOR and board.heights[high] <= board.heights[low]:
                board.heights[high] = board.heights[low] + 1
                lifted.append(high)
