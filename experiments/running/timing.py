"""Estimate how long work will take, by timing its first part."""

import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from coordlab.experiments.experiment import Experiment, Setting
from coordlab.experiments.running.jobs import Job, job_size, run_job
from coordlab.experiments.storage.store import Part
from coordlab.model.core import progress
from coordlab.model.core.gc_pause import gc_paused
from coordlab.model.core.scenario import Scenario


@gc_paused()  # A full garbage collection can take ten times as long as a trial.
def _time(job: Job, budget: float) -> float:
    began, times, shares = time.thread_time(), list[float](), list[float]()

    def hear(share: float) -> None:
        times.append(time.thread_time())
        shares.append(share)
        if share > shares[0] and times[-1] - times[0] > budget:
            raise progress.Stopped

    with contextlib.suppress(progress.Stopped), progress.listening(hear):
        run_job(job)
        return time.thread_time() - began
    # Building the model, which comes before the first report, happens only once.
    return times[0] - began + (times[-1] - times[0]) / (shares[-1] - shares[0])


def run_seconds(
    scenario: Scenario[Any], in_batches: bool = False, budget: float = 0.03, start: int = 0
) -> float:
    """The processor time of one run, from watching some for about `budget` seconds."""
    runs = min(256, job_size(scenario, start, True, False)) if in_batches else 1
    job = Job(scenario, Part(0, start, start + runs), in_batches)
    _time(job, budget / 10)  # Compiled code loads on first use.
    return _time(job, budget) / runs


def work_seconds(experiment: Experiment, runs: Mapping[int, int], careful: bool = False) -> float:
    """The seconds that one core needs for `runs`, a number of runs for each setting's index.

    Only a few settings are timed, and the others are assumed to be like them.
    """
    start = experiment.runs // 2  # The first runs may have metrics that the rest lack.
    seconds, budget = 0.0, 0.3 if careful else 0.03
    for setting, others in alike(experiment, runs, 12 if careful else 3):
        each = run_seconds(setting.scenario, experiment.in_batches(setting), budget, start)
        seconds += each * sum(runs[index] for index in others)
    return seconds


def alike(
    experiment: Experiment, indices: Iterable[int], count: int
) -> Iterator[tuple[Setting, list[int]]]:
    """About `count` groups of settings, each with the one of middling size that stands for it.

    Methods differ most in speed, so no group mixes two.
    """
    cases, kinds = experiment.cases, defaultdict(list)
    for index in sorted(indices, key=lambda index: cases[index].scenario.size):
        methods = cases[index].scenario.methods.values()
        kinds[*methods, experiment.in_batches(cases[index])].append(index)
    for own in kinds.values():
        for group in np.array_split(own, min(len(own), math.ceil(count / len(kinds)))):
            yield cases[group[len(group) // 2]], group.tolist()
