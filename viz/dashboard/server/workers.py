"""Where viewers' models run: in this process, or in processes with a core each."""

import contextlib
import gc
import importlib
import io
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from multiprocessing.managers import BaseManager
from typing import Any, ParamSpec, TypeVar, cast

import cloudpickle
from threadpoolctl import threadpool_limits

from coordlab.agents import compiled
from coordlab.agents.registry import REGISTRIES
from coordlab.experiments.running.pools import start_worker
from coordlab.model import MODELS, GraphLearningModel, InputError, TaskNetworkModel
from coordlab.model.plugins import PLUGINS, Plugin
from coordlab.viz.dashboard.server.faults import explain
from coordlab.viz.dashboard.server.turns import Turns

P = ParamSpec("P")
T = TypeVar("T")
ENDED = "The process that ran this model has ended. Press Reset."


class Worker:
    """Works in this process, which suits a notebook."""

    def __init__(self) -> None:
        self.runs: dict[str, str | None] = {}
        """By the ticket of each run that is open here: its `share_key`, or None if it has none."""
        self.turns = Turns()

    def start(self) -> None:
        """Get ready for calls."""

    def call(self, function: Callable[P, T], /, *args: P.args, **named: P.kwargs) -> T:
        """Call a function in the worker's process, and return its result."""
        return function(*args, **named)


class ProcessWorker(Worker):
    """Works in a separate process, so that stepping does not hold the server's Python lock."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._manager: Any = None
        self._calls: Any = None

    def start(self) -> None:
        """Start the process, unless it is running. One that crashed is replaced."""
        with self._lock:
            if self._manager and self._manager._process.is_alive():
                return
            manager: Any = _Manager(ctx=multiprocessing.get_context("spawn"))
            manager.start(_prepare, (os.getpid(), list(PLUGINS.values())))
            self._manager, self._calls = manager, manager.Calls()

    def stop(self) -> None:
        """End the process, with all its runs."""
        with self._lock:
            if self._manager:
                self._manager.shutdown()

    def call(self, function: Callable[P, T], /, *args: P.args, **named: P.kwargs) -> T:
        with contextlib.suppress(EOFError, OSError):
            return cast(T, cloudpickle.loads(self._calls.call(_pack((function, args, named)))))
        # Not raised in an `except`, which would keep the failed send's buffer alive. Collecting
        # that in a cycle crashes early releases of Python 3.12 (CPython's gh-111049).
        raise InputError(ENDED)


def _named_classes() -> dict[tuple[str, str], type]:
    """The registered classes, by their names in the registries.

    A plugin's classes cannot be imported, so they are sent between processes by these names.
    """
    named = {(each.what, name): kind for each in REGISTRIES for name, kind in each.items()}
    return named | {("parameters", name): kind.parameters_type for name, kind in MODELS.items()}


def _named_class(name: tuple[str, str]) -> type:
    return _named_classes()[name]


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: object) -> object:
        for name, kind in _named_classes().items() if isinstance(thing, type) else ():
            if kind is thing:
                return _named_class, (name,)
        return super().reducer_override(thing)


def _pack(thing: object) -> bytes:
    _Packer(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


class _Calls:
    """The worker's end. Calls from each of the server's threads get a thread here."""

    def call(self, packed: bytes) -> bytes:
        try:
            function, args, named = cloudpickle.loads(packed)
            return _pack(function(*args, **named))
        except Exception as error:  # A plugin's own kind of error could not be sent back.
            raise InputError(explain(error)) from None


class _Manager(BaseManager):
    pass


_Manager.register("Calls", _Calls)


def _prepare(parent: int, plugins: list[Plugin]) -> None:
    # Low priority lets the server's messages, and the lecturer's own browser, come first.
    start_worker(parent, niceness=5)
    threadpool_limits(1)
    # In seconds: how long a click's thread waits for a thread that is stepping a model.
    sys.setswitchinterval(0.001)
    for plugin in plugins:
        plugin.load()
    importlib.import_module("coordlab.viz.dashboard.runs.session")  # Before a viewer waits for it.
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    """Compile, or load from the cache, what would hold up a viewer's steps as plain Python."""
    compiled.AT_ONCE.set(True)
    TaskNetworkModel(steps=101, run_seed=0).run_model()  # Up to its first negotiations.
    GraphLearningModel(steps=1, final_runs=1, run_seed=0).run_model()
    gc.collect()
    make_gc_rare()


def make_gc_rare() -> None:
    """Make garbage collection rare and short, because a full collection pauses all viewers.

    Objects that exist by now, such as modules, are left out of later collections. Only a full one
    frees a closed page, so if full ones were rarer still, each would take seconds.
    """
    gc.freeze()
    gc.set_threshold(10_000, 20, 2)
