"""Ye 2010, Algorithm 1: two agents learn the value of each action open to them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Reals = NDArray[np.float64]


@njit(cache=True)
def epsilon_greedy(q: Reals, epsilon: float, policy: Reals) -> None:
    """Eq. 1, written to `policy`. Ours: equally good actions share the greedy part."""
    highest, ties = q[0], 0
    for value in q:
        highest = max(highest, value)
    for value in q:
        ties += value == highest
    for x in range(len(q)):
        policy[x] = epsilon / len(q) + ((1 - epsilon) / ties if q[x] == highest else 0.0)


@njit(cache=True)
def learn_q(
    rewards_i: Reals, rewards_j: Reals, epsilon: float, alpha: float, iterations: int
) -> tuple[Reals, Reals]:
    """Lines 6-12: both agents' Q before the first iteration and after each, one row a time.

    In both matrices, the row is i's action x and the column is j's action y. Nothing is sampled.
    """
    actions_i, actions_j = rewards_i.shape
    q_i, q_j = np.zeros((iterations + 1, actions_i)), np.zeros((iterations + 1, actions_j))
    policy_i, policy_j = np.empty(actions_i), np.empty(actions_j)
    for k in range(iterations):
        epsilon_greedy(q_i[k], epsilon, policy_i)
        epsilon_greedy(q_j[k], epsilon, policy_j)
        for x in range(actions_i):
            expected = 0.0
            for y in range(actions_j):
                expected += rewards_i[x, y] * policy_j[y]
            q_i[k + 1, x] = q_i[k, x] + policy_i[x] * alpha * (expected - q_i[k, x])
        for y in range(actions_j):
            expected = 0.0
            for x in range(actions_i):
                expected += rewards_j[x, y] * policy_i[x]
            q_j[k + 1, y] = q_j[k, y] + policy_j[y] * alpha * (expected - q_j[k, y])
    return q_i, q_j
