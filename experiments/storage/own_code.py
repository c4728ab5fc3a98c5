"""The user's own code in an experiment, and a digest that tells when it has been edited.

The digest is of the objects in memory, not of source files. A notebook has no file, and a file
that was edited after its import no longer says what runs.
"""

import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from coordlab.agents.registry import is_built_in
from coordlab.model.core.scenario import Scenario

INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
"""The folders whose code is not the user's own."""
_PLAIN = int, float, complex, bool, str, bytes, type(None)


def own_classes(scenario: Scenario[Any]) -> list[type]:
    """The model and the methods that are the user's own."""
    return [each for each in (scenario.model, *scenario.methods.values()) if not is_built_in(each)]


def digest(scenario: Scenario[Any]) -> str:
    """A hash of the user's classes and functions, and all that they use; empty if none.

    Comments and layout do not affect it. Nor do installed packages, or files that the code reads
    during a run.
    """
    waiting: list[Any] = own_classes(scenario)
    if (problem := scenario.own_problem) and problem.function:
        waiting += [problem.function, problem.fingerprint]
        waiting += [problem.sampler.function] if problem.sampler else []
    if drawn := scenario.problem_function:
        waiting += [drawn.function, drawn.example.fingerprint]
    return digest_of(*waiting) if waiting else ""


def digest_of(*things: Any) -> str:
    """A hash of some objects, and of all the user's code and data that they use."""
    waiting = list(things)
    total = hashlib.sha256()
    seen: dict[int, tuple[int, Any]] = {}  # It holds each object, so that no id is used twice.
    while waiting:
        thing = waiting.pop()
        if type(thing) in _PLAIN:
            total.update(pickle.dumps(thing, 4))
        elif id(thing) in seen:
            total.update(b"again %d" % seen[id(thing)][0])
        else:
            if type(thing) not in (tuple, frozenset):  # Python shares equal constants at will.
                seen[id(thing)] = len(seen), thing
            parts = _parts(thing)
            waiting += [*parts, len(parts)]
    return total.hexdigest()[:16]


def _is_library(module: str | None) -> bool:
    name = module or "builtins"
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    package = name.partition(".")[0]
    return package in (*sys.stdlib_module_names, "coordlab") or file.startswith(INSTALLED)


def _parts(thing: Any) -> list[Any]:
    """What an object is made of. Pickle knows that for data, but stores code only by its name."""
    match thing:
        case _ if type(thing) in (tuple, list):
            return list(thing)
        case set() | frozenset():
            return sorted(thing, key=repr)
        case MappingProxyType():
            return list(thing.items())
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts]
        case ModuleType():
            return [thing.__name__] if _is_library(thing.__name__) else _members(thing)
        case type() if _is_library(thing.__module__):
            return [thing.__qualname__]
        case type():
            return [*thing.__bases__, *_members(thing)]
        case FunctionType():
            held = [thing.__defaults__, thing.__kwdefaults__, vars(thing), *_enclosed(thing)]
            if _is_library(thing.__globals__.get("__name__", "__main__")):
                return [thing.__qualname__, *held * bool(thing.__closure__)]  # It may wrap theirs.
            return [thing.__code__, *held, *_used(thing.__code__, thing.__globals__)]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case property():
            return [thing.fget, thing.fset]
    with suppress(Exception):  # A cached or compiled function, or a static or class method.
        return [object.__getattribute__(thing, "__wrapped__")]
    with suppress(Exception):  # Locks and open files cannot be pickled.
        reduced = thing.__reduce_ex__(4)
        return [list(x) if isinstance(x, Iterator) and k > 2 else x for k, x in enumerate(reduced)]
    return [type(thing), getattr(thing, "__dict__", None)]


def _members(owner: type | ModuleType) -> list[Any]:
    """The attributes, less those that Python and libraries keep for themselves."""
    # From Python 3.14, annotations are a function that holds the class's line number.
    members = sorted(x for x in vars(owner).items() if not x[0].startswith("__annotate"))
    return [(k, x) for k, x in members if not k.endswith("__") or isinstance(x, FunctionType)]


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents


def _used(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    """The global values that some code names, and the modules that it imports as it runs."""
    yield from (names.get(name) for name in code.co_names)
    if {"globals", "eval"} & set(code.co_names):
        yield {name: value for name, value in names.items() if not name.startswith("_")}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(Exception):  # The run will report it.
                yield __import__(step.argval, names, None, members.argval, level.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _used(inner, names)
