"""Homework: less regret than LJAL. Copy this file under your own name, and improve it.

Seven copies of this learner play 200 times, and share one reward.
"""

import numpy as np

from coordlab.agents import Learner, register_learner


@register_learner("homework")
class Homework(Learner):
    """Keeps the average reward of each action, and explores one time in five."""

    def forget(self) -> None:
        """Start with no knowledge."""
        self.totals, self.counts = np.zeros(self.n_actions), np.zeros(self.n_actions)

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        """Take in one play. Idea: the best action may depend on the partners' actions."""
        self.totals[action] += reward
        self.counts[action] += 1

    def values(self) -> np.ndarray:
        """What the agent expects from each action."""
        return self.totals / np.maximum(self.counts, 1)

    def probabilities(self, temperature: float) -> np.ndarray:
        """The chance of each action at the next play. Idea: explore less as `counts` grow."""
        chances = np.full(self.n_actions, 0.2 / self.n_actions)
        chances[self.values().argmax()] += 0.8
        return chances
