"""Progress reports. Slow work calls `report`, and its caller may set a listener to receive them.

A listener may raise `Stopped`, which ends the work at its next report.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Listener = Callable[[float], None]
"""A function that is called with the share of the work that is done, from 0 to 1."""
Display = Callable[[str, int], AbstractContextManager[Listener]]
"""Given a title and a number of runs to count, makes a listener such as a progress bar."""


class Stopped(BaseException):
    """Ends work from its listener. A plain exception would be recorded as a run's own failure."""


def _ignore(_share: float) -> None:
    pass


_listener: ContextVar[Listener] = ContextVar("listener", default=_ignore)
display: ContextVar[Display] = ContextVar("display", default=lambda *_: nullcontext(_ignore))
"""The function that makes a progress bar for each `stage`. The command line sets it."""
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


def report(share: float) -> None:
    """Say how much of the present piece of work is done."""
    listener()(share)


def listener() -> Listener:
    """The listener that receives the present work's reports."""
    return _listener.get()


@contextmanager
def listening(new: Listener) -> Iterator[None]:
    """Send all reports from inside the `with` block to the listener `new`."""
    token = _listener.set(new)
    try:
        yield
    finally:
        _listener.reset(token)


def part(start: float, size: float, whole: float) -> AbstractContextManager[None]:
    """Count the `with` block as the units from `start` to `start + size`, out of `whole`."""
    outer = listener()
    return listening(lambda share: outer((start + share * size) / whole))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Ask the work inside the `with` block to end early after `seconds`, and keep what it has."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def time_is_up() -> bool:
    """Whether the present `time_limit` has passed."""
    return time.monotonic() > _deadline.get()


@contextmanager
def without_bars() -> Iterator[None]:
    """Show no progress from inside the `with` block, because a larger stage counts its own."""
    token = display.set(lambda *_: nullcontext(_ignore))
    try:
        with listening(_ignore):
            yield
    finally:
        display.reset(token)


@contextmanager
def stage(title: str, runs: int = 0) -> Iterator[None]:
    """A piece of work that gets a progress bar of its own, which may count its `runs`."""
    with display.get()(title, runs) as shown, listening(shown):
        yield
