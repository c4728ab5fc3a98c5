"""Load a user's own Python file, which registers learners or rules."""

import hashlib
import sys
import traceback
import types
from collections.abc import Iterable
from pathlib import Path

from coordlab.model.errors import InputError
from coordlab.model.files import read_bytes

PLUGINS: dict[str, bytes] = {}
"""The source of each loaded file, by path, for worker processes to load too."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run each file once. It is a program: only the command line and Python can name one."""
    for path in paths:
        run_plugin(str(Path(path).resolve()), read_bytes(Path(path)))


def run_plugin(path: str, source: bytes) -> None:
    """Run a file's source as a module, unless that has been done."""
    if PLUGINS.get(path) == source:
        return
    module = types.ModuleType(f"coordlab_plugin_{hashlib.sha256(source).hexdigest()[:12]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, path, "exec"), module.__dict__)  # noqa: S102
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    PLUGINS[path] = source
