"""A queue of viewers, so that one viewer's click competes with one other, and not with thirty."""

import contextlib
import threading
from collections.abc import Iterator

# In seconds. After this the next viewer's turn begins, so that a stuck plugin or a slow connection
# blocks nobody else.
_LONGEST_TURN = 0.5


class Turns:
    """Lets threads in one at a time, in the order in which they came."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[threading.Event, threading.Event] | None = None

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        """Wait for those who came first."""
        begun, ended = threading.Event(), threading.Event()
        with self._lock:
            before, self._last = self._last, (begun, ended)
        if before:
            before[0].wait()
            before[1].wait(_LONGEST_TURN)
        begun.set()
        try:
            yield
        finally:
            ended.set()
