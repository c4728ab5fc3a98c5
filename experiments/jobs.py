"""A job is a stretch of runs of one setting. It is the unit of work, of storage and of resuming."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from coordlab.agents import LEARNERS, RULES
from coordlab.agents.errors import described
from coordlab.experiments.statistics import Moments, Reals
from coordlab.model import model_type, progress, run_seeds
from coordlab.model.coordination.ensemble import play_runs
from coordlab.model.coordination.parameters import CoordinationParameters
from coordlab.model.parameters import Parameters
from coordlab.model.problems.builtin import Family
from coordlab.model.problems.exact import best_reward

OPTIMA = 2000
"""Only an ensemble's first runs get an `optimum`: finding it can cost more than the run."""


@dataclass(frozen=True)
class Job:
    """Runs `start` to `stop - 1`, with all that another process needs to do them."""

    model: str
    setting: int
    params: Parameters
    own_classes: dict[str, type]
    seed: int
    start: int
    stop: int
    compiled: bool
    series: bool


class Done(NamedTuple):
    """What a job produced."""

    columns: dict[str, Any]
    """A value for each run: its number, seed, metrics, outcomes and error."""
    curves: Moments
    """By step and series."""
    series: Reals | None
    """By run, step and series, if asked for."""


def run_job(job: Job) -> Done:
    """Do the runs. One that fails is recorded, and the rest go on."""
    for name, kind in job.own_classes.items():
        registry: dict[str, Any] = LEARNERS if name == "learner" else RULES
        registry[getattr(job.params, name)] = kind
    seeds = run_seeds(job.seed, job.start, job.stop)
    done = _on_engine(job, seeds) if job.compiled else _on_mesa(job, seeds)
    if "optimum" in done.columns:
        done.columns["optimum"][max(0, OPTIMA - job.start) :] = np.nan
    return done._replace(
        columns={"run": np.arange(job.start, job.stop), "run_seed": seeds, **done.columns}
    )


def _on_mesa(job: Job, seeds: Any) -> Done:
    kind = model_type(job.model)
    columns: dict[str, Any] = {name: np.full(len(seeds), np.nan) for name in kind.metric_names}
    columns |= {name: [""] * len(seeds) for name in (*kind.outcome_names, "error")}
    series = np.full((len(seeds), job.params.steps, len(kind.series_names)), np.nan)
    for row, seed in enumerate(seeds.tolist()):
        try:
            model = kind(job.params, run_seed=seed)
            with progress.part(row, 1, len(seeds)):
                model.run_model()
        except Exception as error:
            columns["error"][row] = described(error)[:2000] or "failed"
            continue
        for name, value in (model.metrics() | model.outcome()).items():
            columns[name][row] = value
        recorded = model.datacollector.model_vars
        series[row] = np.array([recorded[name][1:] for name in kind.series_names], np.float64).T
    return Done(columns, Moments.of(series), series if job.series else None)


def _on_engine(job: Job, seeds: Any) -> Done:
    params = job.params
    assert isinstance(params, CoordinationParameters)
    problem = params.own_problem
    lasts, series, curves = [], [], []
    for played, partners in play_runs(params, seeds):
        rewards = played.rewards if params.sign == 1 else 0.0 - played.rewards
        violations = np.zeros(len(rewards))
        if problem and problem.violated.any():
            violations += problem.violated[problem.structure.places(played.actions[:, -1])].sum(1)
        lasts.append(np.array([rewards[:, -1], partners, violations]))
        curves.append(Moments.of(rewards[:, :, None]))
        series += [rewards[:, :, None]] if job.series else []

    optima = np.full(len(seeds), np.nan)
    first = seeds[: max(0, OPTIMA - job.start)].tolist()
    if problem and first:
        optima[:] = best_reward(problem)
    elif first and _optimum(params.family, first[0]) is not None:  # Else all are too wide.
        optima[: len(first)] = [_optimum(params.family, seed) for seed in first]
    reward, partners, violations = np.concatenate(lasts, axis=1)
    columns = {"reward": reward, "optimum": optima, "partners": partners, "violations": violations}
    return Done(
        columns | {"error": [""] * len(seeds)},
        sum(curves[1:], curves[0]),
        np.concatenate(series) if series else None,
    )


@functools.lru_cache(maxsize=10 * OPTIMA)  # Settings with paired seeds face the same problems.
def _optimum(family: Family, seed: int) -> float | None:
    return best_reward(family.draw(seed))
