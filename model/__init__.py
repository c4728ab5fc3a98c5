"""The four Mesa models, and the problems that they solve."""

from typing import Any

from coordlab.agents.errors import InputError, unknown
from coordlab.model.base import LabModel
from coordlab.model.coordination.graph_learning import GraphLearningModel
from coordlab.model.coordination.model import CoordinationModel
from coordlab.model.plugins import load_plugins
from coordlab.model.problems.export import to_pydcop
from coordlab.model.problems.load import load_problem
from coordlab.model.problems.problem import Constraint, Problem
from coordlab.model.randomness import run_seeds
from coordlab.model.tasks.model import TaskNetworkModel
from coordlab.model.tasks.workshop import WorkshopModel

ModelType = type[LabModel[Any]]
_ALL: tuple[ModelType, ...] = CoordinationModel, GraphLearningModel, TaskNetworkModel, WorkshopModel
MODELS = {model.name: model for model in _ALL}


def model_type(name: str) -> ModelType:
    """The class of the model with this name."""
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]


__all__ = [
    "MODELS",
    "Constraint",
    "CoordinationModel",
    "GraphLearningModel",
    "InputError",
    "LabModel",
    "ModelType",
    "Problem",
    "TaskNetworkModel",
    "WorkshopModel",
    "load_plugins",
    "load_problem",
    "model_type",
    "run_seeds",
    "to_pydcop",
]
