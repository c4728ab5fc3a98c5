"""Run what an experiment still lacks, and store each job as it finishes."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from coordlab.experiments import pools, store
from coordlab.experiments.experiment import Experiment, own_classes
from coordlab.experiments.jobs import OPTIMA, Done, Job
from coordlab.experiments.results import Results
from coordlab.experiments.timing import guess_optimum_seconds, guess_seconds
from coordlab.experiments.writing import Interrupted
from coordlab.model import InputError
from coordlab.model.engine.lanes import WIDTH

Progress = Callable[[int, int], None]
"""Told the runs done and the total, at the start and then often. It may raise to stop the work."""

_JOB_SECONDS = 0.4
_JOB_VALUES = 500_000
_WORTH_PROCESSES = 3.0
_THREADS_SUFFICE = 30.0


def run_experiment(
    experiment: Experiment,
    out: str | Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    pool: pools.Pool | None = None,
    export: bool = True,
) -> Results:
    """Run or resume an experiment in the folder `out`, on `jobs` cores (all by default).

    With `export`, the folder also gets `runs.csv`, `summary.csv` and `curves.csv`.
    """
    if jobs is not None and not 1 <= jobs <= 1024:
        raise InputError(f"jobs must be between 1 and 1,024, not {jobs}.")
    folder = Path(out)
    with store.locked(folder):
        seed = store.claim(folder, experiment)
        gaps = list(_gaps(experiment, folder))
        done = experiment.total_runs - sum(stop - start for _, start, stop in gaps)
        report = progress or (lambda _done, _total: None)
        report(done, experiment.total_runs)
        if gaps:
            chosen = nullcontext(pool) if pool else _choose_pool(experiment, gaps, jobs, scheduler)
            with chosen as workers:
                for finished in _drive(workers, _cut(experiment, seed, gaps), folder):
                    done += finished
                    report(done, experiment.total_runs)
        results = Results(folder)
        if export:
            results.export()
    return results


Gap = tuple[int, int, int]
"""A setting, and the start and stop of runs that it lacks."""


def _gaps(experiment: Experiment, folder: Path) -> Iterator[Gap]:
    parts = store.list_parts(folder)
    for index in range(len(experiment.settings)):
        reached = 0
        for part in [*parts.get(index, []), store.Part(index, experiment.runs, experiment.runs)]:
            if part.start > reached:
                yield index, reached, part.start
            reached = part.stop


def _seconds(experiment: Experiment, gaps: Iterable[Gap]) -> float:
    return sum(
        guess_seconds(experiment, experiment.settings[k]) * (stop - start)
        for k, start, stop in gaps
    )


def seconds_left(experiment: Experiment, folder: Path) -> float:
    """A rough guess of the work that the folder still lacks."""
    return _seconds(experiment, _gaps(experiment, folder))


def _cut(experiment: Experiment, seed: int, gaps: list[Gap]) -> Iterator[Job]:
    """Jobs of under a second where runs allow, so that a crash loses little."""
    for index, start, end in gaps:
        setting = experiment.settings[index]
        params, compiled = setting.params, experiment.side_by_side(setting)
        seconds = guess_seconds(experiment, setting)
        while start < end:
            size = int(_JOB_SECONDS / (seconds + (start < OPTIMA) * guess_optimum_seconds(setting)))
            if experiment.series or not compiled:
                size = min(size, _JOB_VALUES // params.steps)
            size = max(WIDTH, min(size - size % WIDTH, 2**15)) if compiled else max(1, size)
            stop = min(end, start + size)
            yield Job(
                experiment.model,
                index,
                params,
                own_classes(params),
                seed,
                start,
                stop,
                compiled,
                experiment.series,
            )
            start = stop


def _choose_pool(
    experiment: Experiment, gaps: list[Gap], jobs: int | None, scheduler: str | None
) -> AbstractContextManager[pools.Pool]:
    if scheduler:
        return pools.cluster(scheduler)
    count = len(list(itertools.islice(_cut(experiment, 0, gaps), jobs or pools.cores())))
    seconds = _seconds(experiment, gaps)
    compiled = all(experiment.side_by_side(experiment.settings[index]) for index, _, _ in gaps)
    if count > 1 and seconds < _THREADS_SUFFICE and compiled:
        return pools.threads(count)
    if count > 1 and (jobs or seconds > _WORTH_PROCESSES):
        return pools.processes(count)
    return pools.serial()


def _drive(pool: pools.Pool, jobs: Iterator[Job], folder: Path) -> Iterator[int]:
    """Keep the pool busy. Yields the number of runs stored, at least twice a second."""
    running: dict[Future[Done], Job] = {}
    waiting = next(jobs, None)
    try:
        while running or waiting:
            width = pool.width()
            while waiting and len(running) < width:
                running[pool.submit(waiting)] = waiting
                waiting = next(jobs, None)
            stored = 0
            for future in wait(
                running or [Future()], timeout=0.5, return_when=FIRST_COMPLETED
            ).done:
                job = running.pop(future)
                store.save(folder, job, _result(future))
                stored += job.stop - job.start
            yield stored
    finally:
        for future in running:
            future.cancel()


def _result(future: "Future[Done]") -> Done:
    try:
        return future.result()
    except InputError:
        raise
    except Exception as error:  # A run's own failure is in its row: this is a worker's.
        raise Interrupted(
            f"A worker stopped ({type(error).__name__}: {str(error).partition(chr(10))[0]}). "
            "Finished runs are kept, and the same command goes on from here."
        ) from error
