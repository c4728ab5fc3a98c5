"""What one agent knows and decides. To add a learner or a rule, start from these names."""

from coordlab.agents.coordination import factored
from coordlab.agents.coordination.learner import Learner
from coordlab.agents.registry import LEARNERS, RULES, register_learner, register_rule
from coordlab.agents.tasks import baselines, learn_adapt, load_aware
from coordlab.agents.tasks.relations import Relation
from coordlab.agents.tasks.rule import PairRule, Rule
from coordlab.agents.tasks.worker import Worker

__all__ = [
    "LEARNERS",
    "RULES",
    "Learner",
    "PairRule",
    "Relation",
    "Rule",
    "Worker",
    "baselines",
    "factored",
    "learn_adapt",
    "load_aware",
    "register_learner",
    "register_rule",
]
