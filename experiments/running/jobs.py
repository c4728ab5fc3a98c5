"""A job is a stretch of runs of one case. It is the unit of work, of storage and of resuming."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from coordlab.agents.errors import InputError, described
from coordlab.experiments.statistics import Moments, Reals
from coordlab.model import run_seeds
from coordlab.model.core import progress
from coordlab.model.core.scenario import Scenario

_JOB_SIZE, _JOB_RUNS, _JOB_VALUES = 20_000, 32, 500_000


@dataclass(frozen=True)
class Job:
    """Runs `start` to `stop - 1`, with all that another process needs to do them."""

    scenario: Scenario[Any]
    case: int
    seed: int
    start: int
    stop: int
    in_batches: bool
    series: bool


class Done(NamedTuple):
    """What a job produced."""

    columns: dict[str, Any]
    """A value for each run: its number, seed, metrics, outcomes and error."""
    curves: Moments
    """By step and series."""
    series: Reals | None
    """By run, step and series, if asked for."""


def job_size(scenario: Scenario[Any], start: int, in_batches: bool, series: bool) -> int:
    """How many runs make one job: few enough that a crash loses little.

    The size never depends on timing, so results are always summed in the same order.
    """
    if not in_batches:
        return max(1, min(_JOB_RUNS, _JOB_SIZE // scenario.size))
    size: int = scenario.model.batch.job_size(scenario, start)
    return max(1, min(size, _JOB_VALUES // scenario.params.steps)) if series else size


def first_runs_only(scenario: Scenario[Any]) -> dict[str, int]:
    """The costly metrics that only the first runs get, each with the number of those runs."""
    return dict(scenario.model.batch.first_runs_only(scenario)) if scenario.model.batch else {}


def run_job(job: Job) -> Done:
    """Do the runs. One that fails is recorded, and the rest go on."""
    kind, seeds = job.scenario.model, run_seeds(job.seed, job.start, job.stop)
    play = kind.batch.play if job.in_batches else _on_mesa
    rows, curves, series, run = [], [], [], job.start
    for values, by_step in play(job.scenario, seeds, job.start):
        for name, count in first_runs_only(job.scenario).items():
            values[name][max(0, count - run) :] = np.nan
            if name in kind.series_names:
                by_step[max(0, count - run) :, :, kind.series_names.index(name)] = np.nan
        run += len(by_step)
        rows.append({"error": [""] * len(by_step), **values})
        curves.append(Moments.of(by_step))
        series += [by_step] if job.series else []
    columns: dict[str, Any] = {"run": np.arange(job.start, job.stop), "run_seed": seeds}
    for name in *kind.metric_names, *kind.outcome_names, "error":
        columns[name] = np.concatenate([row[name] for row in rows])
    return Done(columns, sum(curves[1:], curves[0]), np.concatenate(series) if series else None)


def _on_mesa(
    scenario: Scenario[Any], seeds: Any, _first: int
) -> Iterator[tuple[dict[str, Any], Reals]]:
    kind = scenario.model
    columns: dict[str, Any] = {name: np.full(len(seeds), np.nan) for name in kind.metric_names}
    columns |= {name: [""] * len(seeds) for name in (*kind.outcome_names, "error")}
    series = np.full((len(seeds), scenario.params.steps, len(kind.series_names)), np.nan)
    for row, seed in enumerate(seeds.tolist()):
        try:
            model = kind(setup=scenario, run_seed=seed)
            with progress.part(row, 1, len(seeds)):
                model.run_model()
            metrics = np.array(list(model.metrics().values()), np.float64)
            if np.isinf(metrics).any():
                name = kind.metric_names[np.isinf(metrics).argmax()]
                raise InputError(f"The metric {name} is infinite. Give None if it has no value.")
            series[row] = model.series()
        except Exception as error:
            columns["error"][row] = described(error)[:2000] or "failed"
            continue
        for name, value in zip(kind.metric_names, metrics, strict=True):
            columns[name][row] = value
        for name in kind.outcome_names:
            columns[name][row] = str(getattr(model, name))
    yield columns, series
