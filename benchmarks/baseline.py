"""The stated baseline: LJAL in plain NumPy, a dense table per agent, one run at a time."""

import itertools
from collections.abc import Sequence

import numpy as np

AGENTS, ACTIONS, PLAYS = 7, 4, 200
PAIRS = np.array(list(itertools.combinations(range(AGENTS), 2)))
STRONG = {(0, 1), (0, 2), (1, 2), (4, 5)}
SPREADS = np.array([10 * AGENTS * (0.9 if (i, j) in STRONG else 0.1) for i, j in PAIRS])


def run(partners: Sequence[Sequence[int]], rng: np.random.Generator) -> float:
    """Draw a clustered problem, play it 200 times, and return the last reward."""
    tables = rng.normal(size=(len(PAIRS), ACTIONS, ACTIONS)) * SPREADS[:, None, None]
    constraints = np.arange(len(PAIRS))
    # Row 0 of a table holds Q and row 1 marks seen cells, so that one product serves both.
    known = [np.zeros((*[ACTIONS] * len(watched), 2, ACTIONS)) for watched in partners]
    visits = [np.zeros([ACTIONS] * (len(watched) + 1)) for watched in partners]
    counts = np.zeros((AGENTS, ACTIONS))
    sums = np.empty((AGENTS, 2, ACTIONS))
    mean = reward = 0.0
    for play in range(PLAYS):
        for agent, watched in enumerate(partners):
            table = known[agent]
            for partner in watched:
                table = counts[partner] @ table.reshape(ACTIONS, -1)
            sums[agent] = table.reshape(2, ACTIONS)
        values = np.full((AGENTS, ACTIONS), mean)
        np.divide(sums[:, 0], sums[:, 1], out=values, where=sums[:, 1] > 0)
        weights = np.exp((values - values.max(1, keepdims=True)) / (1000 * 0.94**play)).cumsum(1)
        actions = (weights <= rng.random((AGENTS, 1)) * weights[:, -1:]).sum(1)
        reward = float(tables[constraints, actions[PAIRS[:, 0]], actions[PAIRS[:, 1]]].sum())
        mean += (reward - mean) / (play + 1)
        counts[np.arange(AGENTS), actions] += 1
        played = actions.tolist()
        for agent, watched in enumerate(partners):
            context, own = tuple(played[partner] for partner in watched), played[agent]
            visits[agent][(*context, own)] += 1
            cell = known[agent][context]
            cell[0, own] += (reward - cell[0, own]) / visits[agent][(*context, own)]
            cell[1, own] = 1
    return reward
