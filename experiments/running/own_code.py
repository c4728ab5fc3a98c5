"""The user's own code in an experiment, and a digest that tells when it has been edited."""

import functools
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from coordlab.agents.method import Option
from coordlab.agents.registry import is_built_in
from coordlab.model.core.scenario import Scenario

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def own_classes(scenario: Scenario[Any]) -> list[type]:
    """The model and the methods that are the user's own."""
    return [each for each in (scenario.model, *scenario.methods.values()) if not is_built_in(each)]


def digest(scenario: Scenario[Any]) -> str:
    """A hash of the user's classes and reward function; empty if there are none.

    Comments and layout do not affect it. Nor do files that the code reads, so an equal hash does
    not prove that the results are equal.
    """
    things: list[Any] = own_classes(scenario)
    if (problem := scenario.own_problem) and problem.function:
        things += [problem.function, problem.fingerprint]
        things += [problem.sampler.function] if problem.sampler else []
    text = repr(list(_pieces(tuple(things), set())))
    return hashlib.sha256(text.encode()).hexdigest()[:16] if things else ""


def _is_library(thing: Any) -> bool:
    own = "__name__" if isinstance(thing, ModuleType) else "__module__"
    name = getattr(thing, own, None) or "builtins"
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name.partition(".")[0] in (*sys.stdlib_module_names, "coordlab") or file.startswith(
        _INSTALLED
    )


def _pieces(thing: Any, seen: set[int]) -> Iterator[object]:
    """The code and constants that can be reached from a class, a function or a value."""
    if isinstance(thing, int | float | str | np.generic | None):
        yield thing
    elif isinstance(thing, np.ndarray):
        yield hashlib.sha256(thing.tobytes()).hexdigest()
    elif isinstance(thing, set | frozenset):
        yield sorted(map(repr, thing))
    elif isinstance(thing, tuple):
        for each in thing:
            yield from _pieces(each, seen)
    elif id(thing) not in seen:
        seen.add(id(thing))
        yield from _pieces(_parts(thing), seen)


def _parts(thing: Any) -> tuple[Any, ...]:
    match thing:
        case CodeType():
            return thing.co_code.hex(), thing.co_names, thing.co_consts
        case MethodType() | classmethod() | staticmethod():
            return thing.__func__, getattr(thing, "__self__", None)
        case property():
            return (thing.fget,)
        case functools.partial():
            return thing.func, thing.args, tuple(thing.keywords.items())
        case FunctionType() if not _is_library(thing):
            held = [cell.cell_contents for cell in thing.__closure__ or ()]
            named = [thing.__globals__.get(name) for name in _names(thing.__code__)]
            return thing.__code__, thing.__defaults__, *held, *named
        case type() if not _is_library(thing):
            members = [item for item in vars(thing).items() if item[0] not in _PLACES]
            return *thing.__bases__, *sorted(members, key=lambda item: item[0])
        case ModuleType() if not _is_library(thing):
            return tuple(item for item in vars(thing).items() if not item[0].startswith("__"))
        case dict():
            return tuple(thing.items())
        case list():
            return tuple(thing)
        case Option():
            return thing.name, thing.default
        case _ if not _is_library(type(thing)):
            return type(thing), *getattr(thing, "__dict__", {}).items()
    return (getattr(thing, "__qualname__", None),)


_PLACES = ("__module__", "__doc__", "__firstlineno__")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
