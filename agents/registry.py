"""Learners and adaptation rules by name. One registration serves runs, sweeps and pages."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from coordlab.agents.coordination.learner import Learner
    from coordlab.agents.tasks.rule import Rule

LEARNERS: dict[str, type["Learner"]] = {}
RULES: dict[str, type["Rule"]] = {}

Kind = TypeVar("Kind", bound=type)


def register_learner(name: str) -> Callable[[Kind], Kind]:
    """A class decorator that offers a `Learner` as `learner=name`."""
    return _registrar(LEARNERS, name)


def register_rule(name: str) -> Callable[[Kind], Kind]:
    """A class decorator that offers a `Rule` as `adaptation=name`."""
    return _registrar(RULES, name)


def _registrar(registry: dict[str, Any], name: str) -> Callable[[Kind], Kind]:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError(f"Register under a name of letters, digits and hyphens, not {name!r}.")

    def register(kind: Kind) -> Kind:
        # A notebook cell or a worker process may define the same class again.
        taken = registry.get(name, kind)
        built_in = taken.__module__.startswith("coordlab.")
        if taken is not kind and (built_in or taken.__qualname__ != kind.__qualname__):
            raise ValueError(f"The name {name!r} belongs to {taken.__qualname__}. Choose another.")
        registry[name] = kind
        return kind

    return register
