"""A learner of your own, with an option: frequency-maximum Q-learning.

coordlab run coordination --plugin examples/frequency_maximum.py --set learner=fmq
"""

import numpy as np
from numpy.typing import NDArray

from coordlab.agents import Learner, Option, register_learner


@register_learner("fmq")
class FrequencyMaximum(Learner):
    """Values an action at Q plus a bonus: its best reward times the share of tries that paid it."""

    source = "Kapetanakis and Kudenko 2002"
    optimism = Option(10.0, "Weight of the bonus.", 0, 1000)

    def forget(self) -> None:
        self.q, self.tries = np.zeros(self.n_actions), np.zeros(self.n_actions)
        self.best, self.times_best = np.zeros(self.n_actions), np.zeros(self.n_actions)

    def values(self) -> NDArray[np.float64]:
        return self.q + self.optimism * self.best * self.times_best / np.maximum(self.tries, 1)

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None:
        self.tries[action] += 1
        self.q[action] += (reward - self.q[action]) / self.tries[action]
        if self.tries[action] == 1 or reward > self.best[action]:
            self.best[action], self.times_best[action] = reward, 0
        self.times_best[action] += reward == self.best[action]
