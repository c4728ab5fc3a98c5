"""Compile a plain function with Numba when it is first called, as Numba is slow to load."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """Numba's `njit`. The machine code is kept on disk, if any place for it can be written."""
    import numba

    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


def compiled(*helpers: Callable[..., Any]) -> Callable[[F], F]:
    """A decorator. `helpers` are the plain functions that the decorated one calls."""

    def decorate(function: F) -> F:
        @functools.cache
        def machine_code() -> Any:
            import numba.extending

            for helper in helpers:
                numba.extending.register_jitable(helper)
            return cached_jit(function)

        return cast(F, functools.wraps(function)(lambda *values: machine_code()(*values)))

    return decorate
