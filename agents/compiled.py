"""Compile a plain function with Numba when it is first called, as Numba is slow to load."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Numba's `njit`. The machine code is kept on disk, if any place for it can be written."""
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
    """A decorator. `helpers` are the plain functions that the decorated one calls."""

    def decorate(function: F) -> F:
        @functools.cache
        def machine_code() -> Any:
            for helper in helpers:
                _callable_from_compiled_code(helper)
            # Numba notices edits to the function's own file only. The name tells it of the others.
            sources = b"".join(Path(inspect.getfile(each)).read_bytes() for each in helpers)
            twin = FunctionType(
                function.__code__, function.__globals__, closure=function.__closure__
            )
            twin.__qualname__ = f"{function.__name__}_{hashlib.sha256(sources).hexdigest()[:12]}"
            return cached_jit(twin, nogil=True, error_model="numpy")

        return cast(F, functools.wraps(function)(lambda *values: machine_code()(*values)))

    return decorate
