"""Maximum Gain Message (Maheswaran, Pearce and Tambe 2004).

Ours: if two neighbours announce the same gain, the agent with the lower number wins.
"""

from collections.abc import Mapping

from coordlab.agents.coordination.choice import Reals, greedy, pick
from coordlab.agents.coordination.learner import Names, register_learner
from coordlab.agents.coordination.rivals.solver import LocalSolver
from coordlab.agents.method import Option
from coordlab.agents.panels import Panel, bars


@register_learner("mgm")
class MgmSolver(LocalSolver):
    """An agent changes its action only if it would gain more than any of its neighbours.

    Two neighbours never change in the same play, so the team's total never falls.
    """

    title = "MGM"
    source = "Maheswaran et al. 2004"
    rounds = 1

    least_gain = Option(
        0.0, "An agent changes its action only if it would gain more than this.", 0, 1e12
    )

    def forget(self) -> None:
        super().forget()
        self.gains: Mapping[int, float] = {}
        self.wins = False

    def send(self) -> Mapping[int, float]:
        return dict.fromkeys(self.partners, self.gain())

    def receive(self, messages: Mapping[int, float]) -> None:
        self.gains = {self.index: self.gain(), **messages}
        winner = max(self.gains, key=lambda j: (self.gains[j], -j))
        self.wins = winner == self.index and self.gains[winner] > self.least_gain

    def choose(self, temperature: float, draw: float) -> int:
        return pick(greedy(self.values()) if self.wins else self.staying(), draw)

    def probabilities(self, temperature: float) -> Reals:
        raise NotImplementedError  # The probabilities depend on messages not yet sent.

    def inspect(self, names: Names) -> list[Panel]:
        agents, gains = [names.agents[j] for j in self.gains], list(self.gains.values())
        return [
            bars("Worth of each action now", names.actions[self.index], self.values()),
            bars("Gains announced before the last play", agents, gains),
        ]
