"""From a learner of your own to a regret figure and a LaTeX table: python examples/own_bandit.py"""

import numpy as np

from coordlab.agents import Learner, Option, Sight, register_learner
from coordlab.experiments import summary_table, sweep
from coordlab.viz.reports import save_figure


@register_learner("local-average")
class LocalAverage(Learner):
    """Averages what the agent's own groups earned with each action, and explores less and less."""

    sees = Sight.GROUP_REWARDS
    scaled = cools = False
    curiosity = Option(20.0, "An agent explores with the probability curiosity / plays.", 0, 1000)

    def forget(self):
        self.sums, self.counts = np.zeros(self.n_actions), np.zeros(self.n_actions)

    def observe(self, seen):
        self.sums[seen.action] += sum(seen.group_rewards)
        self.counts[seen.action] += 1

    def values(self):
        return self.sums / np.maximum(self.counts, 1)

    def probabilities(self, temperature):
        explore = min(1, self.curiosity / (1 + self.counts.sum()))
        return explore / self.n_actions + (1 - explore) * super().probabilities(0)


if __name__ == "__main__":
    study = {"model": "coordination", "runs": 20, "seed": 1, "steps": 300, "metric": "regret"}
    study["parameters"] = {"problem": "chain", "learner": ["local-average", "ljal", "mats"]}
    results = sweep(study, "results/own-bandit")
    save_figure(results, "results/own-bandit/regret.pdf")
    print(summary_table(results, "latex"))
