"""Compile a plain function with Numba when it is first called, as Numba is slow to load."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*helpers: Callable[..., Any]) -> Callable[[F], F]:
    """A decorator. `helpers` are the plain functions that the decorated one calls."""

    def decorate(function: F) -> F:
        @functools.cache
        def machine_code() -> Any:
            import numba.extending

            for helper in helpers:
                numba.extending.register_jitable(helper)
            return numba.njit(cache=True)(function)

        return cast(F, functools.wraps(function)(lambda *values: machine_code()(*values)))

    return decorate
