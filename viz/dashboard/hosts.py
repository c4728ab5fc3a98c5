"""Where a viewer's lab runs: in this process, or in a worker process with a core of its own."""

import contextlib
import functools
import gc
import io
import multiprocessing
import os
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.managers import BaseManager
from typing import Any, TypeVar, cast

import cloudpickle
from threadpoolctl import threadpool_limits

from coordlab.agents.registry import REGISTRIES
from coordlab.experiments.running.pools import start_worker
from coordlab.model import MODELS, GraphLearningModel, InputError, TaskNetworkModel
from coordlab.model.plugins import PLUGINS, Plugin
from coordlab.viz.dashboard.faults import explained
from coordlab.viz.dashboard.lab import Lab

T = TypeVar("T")
_LOST = (EOFError, OSError)  # What a call raises once its process has ended.


class Host:
    """Runs labs in this process, which suits a notebook."""

    def __init__(self) -> None:
        self.queue = ThreadPoolExecutor(1)
        """Runs one viewer's steps at a time, so that a click competes with one viewer, not thirty.
        """
        self.tickets: dict[str, str | None] = {}
        """By the ticket (id) of each open lab: its run's `share_key`, or None if not shareable."""

    def holds(self, key: str | None) -> bool:
        """Whether a lab on this host has the run with this key."""
        return key is not None and key in list(self.tickets.values())

    def call(self, function: Callable[[], T]) -> T:
        """Call a function in the host's process, and return its result."""
        return function()

    @contextlib.contextmanager
    def opened(self, build: Callable[[], Lab], key: str | None) -> Iterator[Lab]:
        """A new lab, for as long as the context lasts."""
        self.tickets[ticket := uuid.uuid4().hex] = key
        try:
            with self._kept(ticket, build) as lab:
                yield lab
        finally:
            del self.tickets[ticket]

    @contextlib.contextmanager
    def _kept(self, ticket: str, build: Callable[[], Lab]) -> Iterator[Lab]:
        yield build()


class WorkerHost(Host):
    """Runs labs in a separate process, so that stepping does not hold the server's Python lock."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._manager: Any = None
        self._shelf: Any = None

    def start(self) -> None:
        """Start the process, unless it is running. One that crashed is replaced."""
        with self._lock:
            if self._manager and self._manager._process.is_alive():
                return
            manager: Any = _Manager(ctx=multiprocessing.get_context("spawn"))
            manager.start(_prepare, (os.getpid(), list(PLUGINS.values())))
            self._manager, self._shelf = manager, manager.Shelf()

    def stop(self) -> None:
        """End the process, with all its labs."""
        with self._lock:
            if self._manager:
                self._manager.shutdown()

    def call(self, function: Callable[[], T]) -> T:
        self.start()
        return cast(T, _unpack(_call(self._shelf.call, _pack(function))))

    @contextlib.contextmanager
    def _kept(self, ticket: str, build: Callable[[], Lab]) -> Iterator[Lab]:
        self.start()
        shelf = self._shelf
        _call(shelf.add, ticket, _pack(build))
        try:
            yield cast(Lab, _RemoteLab(shelf, ticket))
        finally:
            with contextlib.suppress(*_LOST):
                shelf.drop(ticket)


class _RemoteLab:
    """Forwards method calls to a `Lab` in a worker. The lab's attributes cannot be read."""

    def __init__(self, shelf: Any, ticket: str) -> None:
        self._shelf, self._ticket = shelf, ticket

    def _ask(self, method: str, *arguments: Any) -> Any:
        return _unpack(_call(self._shelf.ask, self._ticket, method, *arguments))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return functools.partial(self._ask, method)


def _named_classes() -> dict[tuple[str, str], type]:
    """The registered classes, by their names in the registries.

    A plugin's classes cannot be imported, so they are sent between processes by these names.
    """
    named = {(each.what, name): kind for each in REGISTRIES for name, kind in each.items()}
    return named | {("parameters", name): kind.parameters_type for name, kind in MODELS.items()}


class _Packer(cloudpickle.Pickler):
    def persistent_id(self, thing: object) -> object:
        if not isinstance(thing, type):
            return None
        return next((name for name, kind in _named_classes().items() if kind is thing), None)


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: tuple[str, str]) -> type:
        return _named_classes()[name]


def _pack(thing: object) -> bytes:
    _Packer(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


def _unpack(packed: bytes) -> Any:
    return _Unpacker(io.BytesIO(packed)).load()


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    with contextlib.suppress(*_LOST):
        return method(*arguments)
    # Not raised in an `except`, which would keep the failed send's buffer alive. Collecting that
    # in a cycle crashes early releases of Python 3.12 (CPython's gh-111049).
    raise InputError("The process that ran this model has ended. Press Reset.")


class _Shelf:
    """The labs inside a worker. Calls from each of the server's threads get a thread here."""

    def __init__(self) -> None:
        self._labs: dict[str, Lab] = {}

    def add(self, ticket: str, build: bytes) -> None:
        with explained():
            self._labs[ticket] = _unpack(build)()

    def ask(self, ticket: str, method: str, *arguments: Any) -> Any:
        with explained():
            return _pack(getattr(self._labs[ticket], method)(*arguments))

    def call(self, function: bytes) -> bytes:
        with explained():
            return _pack(_unpack(function)())

    def drop(self, ticket: str) -> None:
        self._labs.pop(ticket, None)


class _Manager(BaseManager):
    pass


_Manager.register("Shelf", _Shelf)


def _prepare(parent: int, plugins: list[Plugin]) -> None:
    # Low priority lets the server's messages, and the lecturer's own browser, come first.
    start_worker(parent, niceness=5)
    threadpool_limits(1)
    # In seconds: how long a click's thread waits for a thread that is stepping a model.
    sys.setswitchinterval(0.001)
    for plugin in plugins:
        plugin.load()
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    """Compile the engine, or load it from the cache, before the first viewer needs it."""
    TaskNetworkModel(n_agents=8, window=10, steps=20, run_seed=0).run_model()
    GraphLearningModel(steps=1, final_runs=1, run_seed=0).run_model()
    gc.collect()
    calm_the_collector()


def calm_the_collector() -> None:
    """Make garbage collection rare and short, because a full collection pauses all viewers.

    Objects that exist by now, such as modules, are left out of later collections.
    """
    gc.freeze()
    gc.set_threshold(10_000, 20, 20)
