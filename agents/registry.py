"""Classes by name. One registration serves runs, sweeps and pages."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from coordlab.agents.errors import InputError, unknown

T = TypeVar("T", bound=type)
Kind = TypeVar("Kind", bound=type)

PLUGIN_FILES: dict[str, str] = {}
"""The path of each plugin, by the name of its module."""


class Registry(dict[str, T]):
    """The learners, the rules or the models."""

    def __init__(self, what: str) -> None:
        self.what = what
        REGISTRIES.append(self)

    def __missing__(self, name: str) -> T:
        raise unknown(self.what, name, self)

    def register(self, name: str) -> Callable[[Kind], Kind]:
        """A class decorator that offers the class under this name."""
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"Register under a name of letters, digits and hyphens, not {name!r}.")

        def enter(kind: Any) -> Any:
            taken = self.get(name, kind)
            if taken is not kind and not _defined_again(taken, kind):
                raise InputError(
                    f"The name {name!r} belongs to {taken.__qualname__} in {origin(taken)}. "
                    "Choose another."
                )
            if kind not in self.values():
                kind.name = name
            self[name] = kind
            return kind

        return enter


REGISTRIES: list[Registry[Any]] = []


def is_built_in(kind: type) -> bool:
    """Whether a class is Coordlab's, and not a user's."""
    return kind.__module__.startswith("coordlab.")


def origin(kind: type) -> str:
    """The file that a class came from, or else its module."""
    module = kind.__module__
    file = PLUGIN_FILES.get(module) or getattr(sys.modules.get(module), "__file__", None)
    return str(Path(file).resolve()) if file else module


def _defined_again(old: type, new: type) -> bool:
    """A notebook cell may be run twice, and a file be both imported and loaded as a plugin."""
    twice_in_a_plugin = old.__module__ == new.__module__ and old.__module__ in PLUGIN_FILES
    same_place = (origin(old), old.__qualname__) == (origin(new), new.__qualname__)
    return same_place and not twice_in_a_plugin
