"""Compile a function with Numba, but only once that pays: Numba is slow to load and to compile.

Until then the function runs as plain Python, so it must give the same results either way.
"""

import ast
import functools
import hashlib
import inspect
import operator
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
Function = Callable[..., Any]
AT_ONCE = ContextVar("compile_at_once", default=False)
"""Set this in a thread that has time to spare, and whatever it calls is compiled for all."""


class Compiled(Generic[P, R]):
    """A function that switches from plain Python to machine code when it has taken long enough."""

    load_after: ClassVar[float] = 0.02
    """Seconds in plain Python after which Numba is loaded, to look for code in its cache."""
    compile_after: ClassVar[float] = 2.0
    """Seconds in plain Python after which a function that is not in the cache is compiled. Each
    function that it calls adds a fifth, as it does to the compiling.
    """

    def __init__(self, function: Callable[P, R], same_types: bool = False) -> None:
        functools.update_wrapper(self, function)
        self.plain, self.same_types, self.seconds = function, same_types, 0.0
        self._call: Callable[P, R] = self._call_plain

    __call__: Callable[P, R] = property(operator.attrgetter("_call"))  # type: ignore[assignment]

    def __reduce__(self) -> str:
        return self.plain.__qualname__

    def _call_plain(self, *values: P.args, **named: P.kwargs) -> R:
        may_load = self.seconds >= self.load_after or "numba" in sys.modules
        patience = self.compile_after * (4 + len(_reached_from(self.plain))) / 5
        if AT_ONCE.get() or self.seconds >= patience or (may_load and self._is_cached):
            code = self.machine_code
            if self.same_types:
                code = code.compile(tuple(map(code.typeof_pyval, values)))
            result: R = code(*values, **named)
            self._call = code  # Only now, so that other threads do not wait for the compiler.
            return result
        began = time.thread_time()
        result = self.plain(*values, **named)
        self.seconds += time.thread_time() - began
        return result

    @functools.cached_property
    def machine_code(self) -> Any:
        """The function in Numba's hands. Call this for a job that is known to be large."""
        return cached_jit(self.plain)

    @functools.cached_property
    def _is_cached(self) -> bool:
        folder, name = self.machine_code.stats.cache_path, self.machine_code.__qualname__
        return bool(folder) and any(Path(folder).glob(f"*.{name}-*.nbi"))


compiled = Compiled
"""The decorator. The plain functions that a function calls are compiled with it."""


def compiled_for_same_types(function: Callable[P, R]) -> Compiled[P, R]:
    """`compiled`, for a function whose calls all pass the same types, by position.

    Numba then does not check them, which takes long for a generator or a tuple of many arrays.
    """
    return Compiled(function, same_types=True)


def in_plain_python(stand_in: Function) -> Callable[[Function], Function]:
    """A decorator for an inner loop that is too slow uncompiled: `stand_in` runs in its place."""
    return lambda loop: functools.update_wrapper(stand_in, loop)


def cached_jit(function: Function, **options: Any) -> Any:
    """Compile with Numba's `njit`, and cache the machine code on disk if a folder is writable.

    Numba refreshes its cache only when the function's own file changes. So a digest of all the
    source that the function could reach goes into its name.
    """
    import numba

    for helper in (reached := _reached_from(function))[1:]:
        _allow_in_compiled_code(helper)
    loop = inspect.unwrap(function)
    twin = FunctionType(loop.__code__, loop.__globals__, closure=loop.__closure__)
    twin.__qualname__ = f"{function.__name__}_{source_digest(*reached)}"
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(twin)
    except RuntimeError:
        return numba.njit(**options)(twin)


@functools.cache
def _reached_from(function: Function) -> list[Function]:
    """The function, and all functions that it calls by their bare names, directly or not."""
    found = [function]
    for each in found:  # The loop appends to this list.
        plain = inspect.unwrap(each)
        named = map(plain.__globals__.get, _names(plain.__code__))
        for value in *named, *(cell.cell_contents for cell in plain.__closure__ or ()):
            if callable(value) and inspect.isfunction(inspect.unwrap(value)) and value not in found:
                found.append(value)
    return found


def _names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def source_digest(*functions: Function) -> str:
    """A hash of the functions' files, and of our files that they import, directly or not."""
    waiting, sources = [each.__module__ for each in functions], dict[str, bytes]()
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(sources.values()))).hexdigest()[:12]


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the names in Coordlab that it imports. Other names have no source."""
    file = getattr(sys.modules.get(module), "__file__", None)
    source = Path(file).read_bytes() if file and not file.endswith("__init__.py") else b""
    lines = [line for line in ast.parse(source).body if isinstance(line, ast.ImportFrom)]
    names = [f"{x.module}{end}" for x in lines for y in x.names for end in ("", f".{y.name}")]
    return source, [name for name in names if name.startswith("coordlab.")]


@functools.cache
def _allow_in_compiled_code(helper: Function) -> None:
    from numba import extending, float64

    if helper is fma:  # One instruction of the processor.
        extending.type_callable(fma)(lambda _context: lambda left, right, addend: float64)
        extending.lower_builtin(fma, *[float64] * 3)(lambda _c, code, _s, three: code.fma(*three))
    elif inspect.isfunction(helper):
        options = {"error_model": "numpy", "forceinline": True}
        extending.overload(helper, options, strict=False)(lambda *_, **__: inspect.unwrap(helper))


def fma(left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded only once, for numbers or arrays of moderate size.

    The rounding errors of the product (Dekker 1971) and of the sum (Knuth) are added back.
    """
    product, (a, b), (c, d) = left * right, _halves(left), _halves(right)
    total = product + addend
    added = total - product
    sum_error = (product - (total - added)) + (addend - added)
    return total + (sum_error + (a * c - product + a * d + b * c + b * d))


def _halves(number: Any) -> tuple[Any, Any]:
    """The leading 26 bits of a float, and the rest."""
    scaled = number * (2.0**27 + 1)
    leading = scaled - (scaled - number)
    return leading, number - leading
