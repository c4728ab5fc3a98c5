"""Where jobs run: in this process, on local cores, or on a Dask cluster."""

import functools
import hashlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import cloudpickle
import loky

import coordlab.agents
import coordlab.model
from coordlab.experiments.jobs import Done, Job, run_job
from coordlab.experiments.writing import Interrupted
from coordlab.model import InputError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Pool:
    """Something that runs jobs."""

    submit: Callable[[Job], "Future[Done]"]
    width: Callable[[], int]
    """How many jobs to keep in flight."""


def cores() -> int:
    """The cores that this process may use."""
    return int(loky.cpu_count())


@functools.cache
def code_version() -> str:
    """The release, and a digest of the code that decides results."""
    digest = hashlib.sha256()
    for package in coordlab.agents, coordlab.model:
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return f"{metadata.version('coordlab')} ({digest.hexdigest()[:8]})"


def _run_packed(version: str, packed: bytes) -> Done:
    if version != code_version():  # A worker may join a cluster after the first check.
        raise InputError(
            f"A worker has Coordlab {code_version()}, but the experiment needs {version}."
        )
    return run_job(cloudpickle.loads(packed))


def _remote(executor: Executor, width: Callable[[], int]) -> Pool:
    return Pool(
        lambda job: executor.submit(_run_packed, code_version(), cloudpickle.dumps(job)), width
    )


def _now(job: Job) -> "Future[Done]":
    future: Future[Done] = Future()
    future.set_result(run_job(job))
    return future


@contextmanager
def serial() -> Iterator[Pool]:
    """One job at a time, on the calling thread."""
    yield Pool(_now, lambda: 1)


@contextmanager
def threads(count: int) -> Iterator[Pool]:
    """For short compiled work, which frees the GIL and is over before a process could start."""
    executor = ThreadPoolExecutor(count)
    try:
        yield Pool(lambda job: executor.submit(run_job, job), lambda: 2 * count)
    finally:
        executor.shutdown(cancel_futures=True)


def start_worker(parent: int, niceness: int) -> None:
    """Call this first in a worker process, so that it ends when its parent does, and no sooner."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    if os.name == "posix":
        os.nice(niceness)
        threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def processes(count: int, niceness: int = 0) -> Iterator[Pool]:
    """Worker processes with one thread each. The engine starts no threads of its own."""
    executor = loky.ProcessPoolExecutor(
        count, initializer=start_worker, initargs=(os.getpid(), niceness), env=_ONE_THREAD
    )
    try:
        yield _remote(executor, lambda: 2 * count)
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """The workers of a Dask scheduler. Dask runs a lost worker's jobs again elsewhere."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install Coordlab with its extra 'cluster'."
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler'."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no workers. Start one with 'dask worker {address}'."
            ) from None
        for worker, version in client.run(code_version, on_error="return").items():
            if version != code_version():
                found = version if isinstance(version, str) else "missing or too old"
                raise InputError(
                    f"Coordlab on the worker {worker} is {found}, but here it is {code_version()}."
                )
        last_seen = time.monotonic()

        def width() -> int:
            nonlocal last_seen
            try:
                slots = sum(client.nthreads().values())
            except Exception as error:  # Dask raises several kinds once its connection is gone.
                raise Interrupted(
                    "Lost the Dask scheduler. The same command goes on from here."
                ) from error
            if slots:
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _NO_WORKER_SECONDS:
                raise Interrupted(
                    "The cluster has no workers left. The same command goes on from here."
                )
            return int(2 * slots)

        yield _remote(client.get_executor(pure=False), width)
