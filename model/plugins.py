"""Load a user's own Python file, which registers learners, rules or models."""

import hashlib
import os
import sys
import traceback
import types
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coordlab.agents.errors import InputError, described
from coordlab.agents.registry import PLUGIN_FILES, REGISTRIES
from coordlab.model.formats.text import read_bytes


class Plugin(NamedTuple):
    """A file as it was when it was read. It may have been edited since."""

    path: str
    source: bytes

    @property
    def module(self) -> str:
        """The name that its classes have as `__module__`."""
        return f"plugin_{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]}"

    def load(self) -> None:
        """Run the file, replacing the classes of any earlier version. On failure, those stay."""
        if PLUGINS.get(self.module) == self:
            return
        before = [dict(registry) for registry in REGISTRIES]
        for registry in REGISTRIES:
            for name in [k for k, kind in registry.items() if kind.__module__ == self.module]:
                del registry[name]
        PLUGIN_FILES[self.module] = self.path
        try:
            run_source(self.module, self.path, self.source)
        except InputError:
            for registry, entries in zip(REGISTRIES, before, strict=True):
                registry.clear()
                registry.update(entries)
            raise
        PLUGINS[self.module] = self


PLUGINS: dict[str, Plugin] = {}
"""Each loaded file, by the name of its module."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run the Python files at `paths`, so that the learners, rules and models in them register.

    A file that has already run is skipped, unless it has changed. An error in a file raises
    InputError with the line's number. A plugin can do anything that a program can, so only the
    command line and Python can load one, and never a link or an upload.

    >>> from pathlib import Path
    >>> from coordlab.agents import RULES
    >>> from coordlab.model import load_plugins
    >>> _ = Path("lazy.py").write_text('''
    ... from coordlab.agents import Rule, register_rule
    ... @register_rule("lazy")
    ... class Lazy(Rule):
    ...     def take_turn(self, agent): pass
    ... ''')
    >>> load_plugins(["lazy.py"])
    >>> "lazy" in RULES
    True
    """
    for path in map(Path, paths):
        Plugin(str(path.resolve()), read_bytes(path)).load()


def run_source(name: str, path: str, source: bytes | str, package: str = "") -> types.ModuleType:
    """Run a file's code as a module of that name. Any error becomes an InputError with its line."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__, module.__package__ = path, package or None
    try:
        exec(compile(source, path, "exec"), module.__dict__)  # noqa: S102
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {described(error)}") from error
    finally:
        # Once the module cannot be imported, cloudpickle sends worker processes the code of its
        # classes, and not only their names.
        del sys.modules[name]
    return module
