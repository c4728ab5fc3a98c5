"""Ours: the workshop's agent. It is a worker that also learns, by LJAL, which skill to offer."""

from collections.abc import Hashable, Mapping, Sequence

import mesa

from coordlab.agents.coordination.ljal import JointActionValues, LearningRule, boltzmann, pick
from coordlab.agents.tasks.relations import SUBORDINATE
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.worker import Worker

Shift = tuple[Mapping[Hashable, int], float]
"""The skill that each agent chose, by id, and the team's reward."""


class Artisan(Worker):
    """Has several skills, and is tooled for one at a time."""

    def __init__(
        self,
        model: mesa.Model,
        number: int,
        skills: Sequence[int],
        capacity: int,
        settings: Settings,
    ) -> None:
        super().__init__(model, number, skills[:1], capacity, settings)
        self.skills = tuple(skills)
        self.action = 0
        self.rebuild((), [])

    def leaders(self, limit: int) -> tuple[Hashable, ...]:
        """Whom to watch: peers and superiors, oldest links first."""
        watchable = [each for each, kind in self.neighbours.items() if kind != SUBORDINATE]
        return tuple(each.unique_id for each in watchable[:limit])

    def rebuild(self, partners: tuple[Hashable, ...], log: Sequence[Shift]) -> None:
        """Take these partners, and learn afresh from the log."""
        self.partners = partners
        sizes = [len(self.skills)] * len(partners)
        self.table = JointActionValues(len(self.skills), sizes, LearningRule())
        for shift in log:
            self.learn(shift)

    def learn(self, shift: Shift) -> None:
        """Take in one shift, unless it lies before the agent or a partner joined."""
        actions, reward = shift
        group = self.unique_id, *self.partners
        if all(number in actions for number in group):
            self.table.learn(tuple(actions[number] for number in group), reward)

    def retool(self, temperature: float, draw: float) -> None:
        """Choose the next shift's skill. Work already accepted is still finished."""
        self.action = pick(boltzmann(self.table.expected_values(), temperature), draw)
        self.resources = frozenset([self.skills[self.action]])
