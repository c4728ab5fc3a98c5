"""Ours: the workshop's agent. It is a worker that holds a learner, which chooses its skill."""

from collections.abc import Sequence
from typing import Any

import mesa
import numpy as np

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Learner
from coordlab.agents.coordination.ljal import LocalJointActionLearner
from coordlab.agents.method import Sight
from coordlab.agents.tasks.relations import SUBORDINATE
from coordlab.agents.tasks.worker import Worker


class Artisan(Worker):
    """A worker with several skills (resources), of which it offers only one in each play."""

    def __init__(self, model: mesa.Model, skills: Sequence[int], *as_worker: Any) -> None:
        super().__init__(model, skills[:1], *as_worker)
        self.skills = tuple(skills)
        self.action = 0
        self.learner: Learner | None = None
        """None for an agent that has just joined. It gets a learner when the next play begins."""

    def leaders(self, limit: int) -> list[Worker]:
        """The agents to watch: up to `limit` of its peers and superiors, oldest links first."""
        return [each for each, kind in self.neighbours.items() if kind != SUBORDINATE][:limit]

    def retool(self, action: int) -> None:
        """Offer this skill in the next play. Work already accepted is still finished."""
        self.action = action
        self.resources = frozenset([self.skills[self.action]])


class Independent(LocalJointActionLearner):
    """`learning=independent`: an LJAL that watches nobody."""

    title = "Independent learners"
    name = "independent"
    sees = Sight.TEAM_REWARD


class OneSkill(Learner):
    """`learning=none`: the agent always offers its first skill."""

    title = "Keep one skill"
    name = "none"
    sees = Sight.NOTHING
    cools = False

    def forget(self) -> None: ...

    def learn(self, action: int, partner_actions: tuple[int, ...], reward: float) -> None: ...

    def probabilities(self, temperature: float) -> Reals:
        return np.asarray(np.eye(self.n_actions)[0])
