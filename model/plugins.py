"""Load a user's own Python file, which registers learners or rules."""

import hashlib
import sys
import traceback
import types
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from coordlab.model.errors import InputError
from coordlab.model.files import read_bytes


class Plugin(NamedTuple):
    """A file as it was when it was read. It may have been edited since."""

    path: str
    source: bytes

    def load(self) -> None:
        """Run it, unless this process has done so."""
        # The name follows the source, so that stored results know when the code has changed.
        name = f"plugin_{hashlib.sha256(self.source).hexdigest()[:12]}"
        if name not in PLUGINS:
            _run(name, self.path, self.source)
            PLUGINS[name] = self


PLUGINS: dict[str, Plugin] = {}
"""Each loaded file, by the name of its module."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run each file once. It is a program: only the command line and Python can name one."""
    for path in paths:
        Plugin(str(path), read_bytes(Path(path))).load()


def _run(name: str, path: str, source: bytes) -> None:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = path
    try:
        exec(compile(source, path, "exec"), module.__dict__)  # noqa: S102
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        # Classes of a module that cannot be imported travel to worker processes whole.
        del sys.modules[name]
