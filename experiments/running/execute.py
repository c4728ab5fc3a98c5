"""Run what an experiment still lacks, and store each job as it finishes."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.running import pools
from coordlab.experiments.running.jobs import Job, job_size
from coordlab.experiments.running.timing import work_seconds
from coordlab.experiments.storage import defaults, manifest, replay, resume, store
from coordlab.experiments.storage.results import Results
from coordlab.experiments.storage.schema import Manifest
from coordlab.experiments.storage.store import Part, Tables
from coordlab.model import InputError
from coordlab.model.core.progress import Stopped, listener, listening, part, stage
from coordlab.model.core.randomness import fresh_seed

Progress = Callable[[int, int], None]
"""A function that is called with the runs done and the total. It may raise to stop the work."""

_log = logging.getLogger(__name__)
_WORTH_PROCESSES = 3.0  # Seconds of work.
_FEW_BATCHES = 64


def run_experiment(
    experiment: Experiment,
    out: str | Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    pool: pools.Pool | None = None,
    export: bool = True,
    force: bool = False,
) -> Results:
    """Run an `Experiment`, store its runs in the folder `out`, and return its `Results`.

    Runs that the folder already holds are kept, so the same call resumes interrupted work. If a
    default has changed since they were made, new runs get the old value too, and a warning is
    logged. A folder that holds another experiment raises InputError. With `force`, all stored runs
    are deleted, and computed again under today's defaults.

    The work uses up to `jobs` cores (all by default), or the Dask cluster at the address
    `scheduler`, or a `pool` of workers that is already running. `progress` is called often with the
    number of runs done and the total. With `export`, the folder also gets `runs.csv`, `summary.csv`
    and `curves.csv`.

    >>> from coordlab.experiments import Experiment, run_experiment
    >>> cases = {"noisy": {"noise": 50}}
    >>> experiment = Experiment.of("coordination", cases, runs=4, seed=1)
    >>> run_experiment(experiment, "results", jobs=1).runs["reward"].round(1).tolist()
    [309.9, 208.8, 180.0, 424.8]
    """
    _check_jobs(jobs)
    folder, total = Path(out), experiment.total_runs
    with store.locked(folder):
        old = manifest.read(folder) if (folder / manifest.NAME).exists() else None
        if old and experiment.with_seed:
            experiment = experiment.with_seed(old["seed"])
        if old and not force:
            experiment = defaults.continuing(old, experiment)
        work = _Work(experiment, folder, pool, jobs, scheduler)
        claimed, failed = work.claim(old, force)
        for remark in defaults.remarks(claimed["settings"]):
            _log.warning("%s: %s Use --force or a new folder to change to it.", folder, remark)
        if parts := [*failed, *_missing(experiment, store.list_parts(folder))]:
            store.delete_exports(folder, claimed)
        done = total - sum(each.runs for each in parts)
        with (
            stage(experiment.name or experiment.model.name, total),
            _calling(lambda: progress(done, total) if progress else None),
            part(done, total - done, total),
            closing(work.run(claimed, parts)) as finished,
        ):
            listener()(0)
            for each, tables in finished:
                if not resume.new_failure(folder, each, tables):
                    store.save(folder, each, tables)
                done += each.runs
        results = Results(folder)
        if export:
            with stage("Writing CSV files"):
                results.export()
    return results


@contextmanager
def _calling(function: Callable[[], None]) -> Iterator[None]:
    """Also call a function at each report. Its error ends the work, and is then raised."""
    outer = listener()

    def hear(share: float) -> None:
        outer(share)
        try:
            function()
        except Exception as error:
            raise Stopped(error) from None

    try:
        with listening(hear):
            yield
    except Stopped as stop:
        raise (stop.args[0] if stop.args else stop) from None


@dataclass
class _Work:
    """An experiment, its folder, and where its jobs may run."""

    experiment: Experiment
    folder: Path
    pool: pools.Pool | None
    jobs: int | None
    scheduler: str | None

    def claim(self, old: Manifest | None, force: bool) -> tuple[Manifest, list[Part]]:
        """Check that the folder can hold this experiment, and write its manifest.

        Returns the manifest, and the stored parts with failed runs, which are to be run again.
        """
        experiment, folder, seed = self.experiment, self.folder, self.experiment.seed
        if seed is None:
            seed = old["seed"] if old else fresh_seed()
        new = manifest.describe(experiment, int(seed), folder)
        kept: dict[Part, bool] = {}
        if old is None:
            for name in "parts", *store.exports(new):
                if (folder / name).exists() and (name == "parts" or not force):
                    raise InputError(
                        f"{folder} holds a {name} that is not ours to replace. Choose another "
                        "folder."
                    )
        elif force:
            store.delete_exports(folder, old)
            old = None
        else:
            with stage("Reading stored runs"):
                kept = resume.undamaged(folder, old)
            new = manifest.with_columns_of(old, new, experiment.model)
            if reason := self._why_not(old, new, list(kept)):
                raise InputError(
                    f"{folder} holds a different experiment: {reason}. Choose another folder, or "
                    "add --force to replace its runs."
                )
        for each in store.list_parts(folder) - kept.keys():
            each.delete(folder)
        manifest.write(folder, new, old)
        (folder / "parts").mkdir(exist_ok=True)
        for setting in experiment.cases:
            replay.store_inputs(setting.scenario, folder)
        return new, [each for each, failed in kept.items() if failed]

    def _why_not(self, old: Manifest, new: Manifest, stored: list[Part]) -> str | None:
        """Why new runs cannot be added to the stored ones, or None if they can."""
        if difference := next(manifest.differences(old, new, self.experiment), None):
            return difference[:300]
        if (reached := max((each.stop for each in stored), default=0)) > self.experiment.runs:
            raise InputError(
                f"{self.folder} already holds runs up to {reached:,}. Ask for at least that many, "
                "or choose another folder."
            )
        by_start = {(each.setting, each.start): each for each in stored}
        replays = self.run(new, list(resume.sample(stored, old, new)))
        with stage("Replaying stored runs"), closing(replays):
            for (index, start, _), tables in replays:
                if difference := resume.disagreement(self.folder, by_start[index, start], tables):
                    return (
                        f"the stored runs of [{self.experiment.cases[index].label}] {difference}. "
                        "Coordlab has corrected that result (see its changelog), or your own code "
                        "or a file that it reads has changed, or your code draws random numbers "
                        "that do not follow the seed"
                    )
        return None

    def run(self, about: Manifest, parts: list[Part]) -> Generator[tuple[Part, Tables], None, None]:
        """Compute these parts, with the seed and the columns of a manifest."""
        wanted = about["seed"], about["metrics"], about["series_names"], about["series"]
        graphs = about.get("graphs", False)
        cases = ((each, self.experiment.cases[each.setting]) for each in parts)
        jobs = (
            Job(x.scenario, each, self.experiment.in_batches(x), *wanted, graphs)
            for each, x in cases
        )
        if parts:
            where = self.jobs, self.scheduler, parts
            with nullcontext(self.pool) if self.pool else pool_for(self.experiment, *where) as pool:
                yield from pool.run(jobs, sum(each.runs for each in parts))


def pool_for(
    experiment: Experiment, jobs: int | None, scheduler: str | None, parts: Sequence[Part] = ()
) -> AbstractContextManager[pools.Pool]:
    """The workers that suit these parts of an experiment, or else all of it and its repeats."""
    _check_jobs(jobs)
    if scheduler:
        return pools.cluster(scheduler)
    parts = parts or list(_missing(experiment, []))
    if (count := min(len(parts), jobs or pools.cores())) == 1:
        return nullcontext(pools.SERIAL)
    runs: Counter[int] = Counter()
    for each in parts:
        runs[each.setting] += each.runs * experiment.repeats
    if all(experiment.in_batches(experiment.cases[index]) for index in runs):
        return pools.threads(count) if len(parts) < _FEW_BATCHES else pools.processes(count)
    worth_it = jobs or work_seconds(experiment, runs) > _WORTH_PROCESSES
    return pools.processes(count) if worth_it else nullcontext(pools.SERIAL)


def _check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= jobs <= 1024:
        raise InputError(f"jobs must be between 1 and 1,024, not {jobs}.")


def _missing(experiment: Experiment, parts: list[Part]) -> Iterator[Part]:
    """The runs that the stored `parts` lack, cut into jobs."""
    runs, stored = experiment.runs, store.by_setting(parts)
    for index, setting in enumerate(experiment.cases):
        start, in_batches = 0, experiment.in_batches(setting)
        for _, end, after in [*stored.get(index, []), (index, runs, runs)]:
            while start < end:
                size = job_size(setting.scenario, start, in_batches, experiment.series)
                yield Part(index, start, start := min(end, start + size))
            start = after
