"""Compile a function with Numba at its first call, not on import: Numba is slow to load."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compile with Numba's `njit`, and cache the machine code on disk if a folder is writable."""
    import numba

    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@functools.cache
def _callable_from_compiled_code(helper: Callable[..., Any]) -> None:
    import numba.extending

    numba.extending.register_jitable(error_model="numpy", forceinline=True)(helper)


def compiled(*helpers: Callable[..., Any]) -> Callable[[F], F]:
    """A decorator that compiles a function. `helpers` are the plain functions that it calls."""

    def decorate(function: F) -> F:
        @functools.cache
        def machine_code() -> Any:
            for helper in helpers:
                _callable_from_compiled_code(helper)
            # Numba refreshes its cache only when the function's own file changes. A hash of the
            # helpers' files goes into the name, so that an edit to a helper also recompiles.
            sources = b"".join(Path(inspect.getfile(each)).read_bytes() for each in helpers)
            twin = FunctionType(
                function.__code__, function.__globals__, closure=function.__closure__
            )
            twin.__qualname__ = f"{function.__name__}_{hashlib.sha256(sources).hexdigest()[:12]}"
            return cached_jit(twin, nogil=True, error_model="numpy")

        return cast(F, functools.wraps(function)(lambda *values: machine_code()(*values)))

    return decorate
