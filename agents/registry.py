"""Look up classes by name. A registered class is available to runs, sweeps and the dashboard."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from coordlab.agents.errors import InputError, unknown

T = TypeVar("T", bound=type)
Kind = TypeVar("Kind", bound=type)

_NAME = re.compile(r"\w[\w-]*")
PLUGIN_FILES: dict[str, str] = {}
"""The path of each plugin, by the name of its module."""


class Registry(dict[str, T]):
    """A dict from names to classes, such as all learners. An unknown name raises InputError."""

    def __init__(self, what: str) -> None:
        self.what = what
        self._borrowers: list[T] | None = None
        REGISTRIES.append(self)

    @contextmanager
    def on_loan(self) -> Iterator[list[T]]:
        """In this block a class may take any name, and is listed. Then all is as before."""
        before, self._borrowers = dict(self), []
        try:
            yield self._borrowers
        finally:
            self._borrowers = None
            self.clear()
            self.update(before)

    def __missing__(self, name: str) -> T:
        raise unknown(self.what, name, self)

    def register(self, name: str) -> Callable[[Kind], Kind]:
        """Return a class decorator that registers the class under `name`, and leaves it usable.

        Users can then choose the class by that name. The name may hold letters, digits, underscores
        and hyphens. A name that belongs to another class raises InputError.

        >>> from coordlab.agents import LEARNERS, ljal, register_learner
        >>> @register_learner("my-ljal")
        ... class MyLearner(ljal.LocalJointActionLearner):
        ...     pass
        >>> LEARNERS["my-ljal"] is MyLearner
        True
        """
        if not isinstance(name, str) or not (self._borrowers is not None or _NAME.fullmatch(name)):
            raise InputError(f"Register under a name of letters, digits and hyphens, not {name!r}.")

        def enter(kind: Any) -> Any:
            taken = self.get(name, kind)
            if self._borrowers is not None:
                self._borrowers.append(kind)
            elif taken is not kind and not _defined_again(taken, kind):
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
    """Whether `new` is the same definition as `old`, run a second time, and so may replace it.

    This happens when a notebook cell is run twice, or a file is both imported and loaded as a
    plugin.
    """
    twice_in_a_plugin = old.__module__ == new.__module__ and old.__module__ in PLUGIN_FILES
    same_place = (origin(old), old.__qualname__) == (origin(new), new.__qualname__)
    return same_place and not twice_in_a_plugin
