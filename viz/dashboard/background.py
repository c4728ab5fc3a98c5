"""Experiments that run behind the page, in worker processes that all viewers share."""

import atexit
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from coordlab.experiments import Experiment, Results, pools, run_experiment

_UNWATCHED_SECONDS = 5.0


class _SharedPool:
    """Started on first use. It leaves a core free and yields the rest, so that pages stay live."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._users = 0
        self._stack = ExitStack()
        self._pool: pools.Pool | None = None
        atexit.register(self.close)

    @contextmanager
    def borrowed(self) -> Iterator[pools.Pool]:
        """Work that is given up may leave a run going. The last user to leave then ends it."""
        with self._lock:
            if self._pool is None:
                count = max(1, min(pools.cores() - 1, 8))
                self._pool = self._stack.enter_context(pools.processes(count, niceness=15))
            self._users += 1
            pool = self._pool
        finished = False
        try:
            yield pool
            finished = True
        finally:
            with self._lock:
                self._users -= 1
                if not finished and not self._users:
                    self.close()

    def close(self) -> None:
        with self._lock:
            self._stack.close()
            self._pool = None


_shared = _SharedPool()


class _CancelledError(Exception):
    pass


class Background:
    """One experiment. It stops when cancelled, or when its page stops asking after it."""

    def __init__(self, experiment: Experiment, present: Callable[[Results], Any]) -> None:
        self.cancelled = False
        self._asked = time.monotonic()
        self._state: dict[str, Any] = {
            "state": "running",
            "done": 0,
            "total": experiment.total_runs,
        }
        self.thread = threading.Thread(target=self._run, args=(experiment, present), daemon=True)
        self.thread.start()

    def poll(self) -> dict[str, Any]:
        """Progress, and at the end the result or the error."""
        self._asked = time.monotonic()
        return self._state

    def _progress(self, done: int, total: int) -> None:
        if self.cancelled or time.monotonic() - self._asked > _UNWATCHED_SECONDS:
            raise _CancelledError
        self._state = {"state": "running", "done": done, "total": total}

    def _run(self, experiment: Experiment, present: Callable[[Results], Any]) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder, _shared.borrowed() as pool:
                results = run_experiment(
                    experiment, folder, progress=self._progress, pool=pool, export=False
                )
                self._state = {"state": "done", "result": present(results)}
        except _CancelledError:
            self._state = {"state": "cancelled"}
        except Exception as error:  # Whatever it is, the page must not wait for ever.
            self._state = {"state": "failed", "error": str(error)}
