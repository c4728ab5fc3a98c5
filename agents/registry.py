"""Learners and adaptation rules by name. One registration serves runs, sweeps and pages."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from coordlab.agents.errors import InputError

if TYPE_CHECKING:
    from coordlab.agents.coordination.learner import Learner
    from coordlab.agents.tasks.rule import Rule

LEARNERS: dict[str, type["Learner"]] = {}
RULES: dict[str, type["Rule"]] = {}
PLUGIN_FILES: dict[str, str] = {}
"""The path of each plugin, by the name of its module."""

Kind = TypeVar("Kind", bound=type)


def register_learner(name: str) -> Callable[[Kind], Kind]:
    """A class decorator that offers a `Learner` as `learner=name`."""
    return _registrar(LEARNERS, name)


def register_rule(name: str) -> Callable[[Kind], Kind]:
    """A class decorator that offers a `Rule` as `adaptation=name`."""
    return _registrar(RULES, name)


def _registrar(registry: dict[str, Any], name: str) -> Callable[[Kind], Kind]:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"Register under a name of letters, digits and hyphens, not {name!r}.")

    def register(kind: Kind) -> Kind:
        taken = registry.get(name, kind)
        if taken is not kind and not _defined_again(taken, kind):
            raise InputError(
                f"The name {name!r} belongs to {taken.__qualname__} in {origin(taken)}. "
                "Choose another."
            )
        if "name" not in vars(kind):
            kind.name = name  # type: ignore[attr-defined]
        registry[name] = kind
        return kind

    return register


def origin(kind: type) -> str:
    """The file that a plugin's class came from, or else its module."""
    return PLUGIN_FILES.get(kind.__module__, kind.__module__)


def _defined_again(old: type, new: type) -> bool:
    """A notebook cell may be run twice. A plugin's classes are taken out before it runs again."""
    same_place = (old.__module__, old.__qualname__) == (new.__module__, new.__qualname__)
    return same_place and old.__module__ not in PLUGIN_FILES
