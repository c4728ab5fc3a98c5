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
    """This process, which suits a notebook."""

    def __init__(self) -> None:
        self.queue = ThreadPoolExecutor(1)
        """Steps for one viewer at a time, so that a click has one rival here, not thirty."""
        self.tickets: dict[str, str | None] = {}
        """One for each open lab, with the key of its run if that can be shared."""

    def holds(self, key: str | None) -> bool:
        """Whether this run is being computed here."""
        return key is not None and key in list(self.tickets.values())

    def call(self, function: Callable[[], T]) -> T:
        """Do some work here."""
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
    """A process of its own, so that stepping holds no lock that the server's messages need."""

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
    """Has the methods of a `Lab`, but not its attributes."""

    def __init__(self, shelf: Any, ticket: str) -> None:
        self._shelf, self._ticket = shelf, ticket

    def _ask(self, method: str, *arguments: Any) -> Any:
        return _unpack(_call(self._shelf.ask, self._ticket, method, *arguments))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return functools.partial(self._ask, method)


def _named_classes() -> dict[tuple[str, str], type]:
    """A plugin's classes cannot be imported, but each process has them under the same names."""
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
    start_worker(parent, niceness=5)  # Messages, and the lecturer's own browser, come first.
    threadpool_limits(1)
    sys.setswitchinterval(0.001)  # How long a click waits for a viewer who is stepping.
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
    """A full collection stops all viewers. Make those rare, and let them skip what is loaded."""
    gc.freeze()
    gc.set_threshold(10_000, 20, 20)
