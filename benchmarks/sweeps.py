"""A sweep's overhead over a bare loop of the same runs, and its gain from a second core."""

import tempfile
import time
from collections.abc import Callable

import numpy as np

from coordlab.experiments import sweep
from coordlab.experiments.statistics import Estimate
from coordlab.model import TaskNetworkModel, run_seeds

RUNS, ROUNDS = 70, 1


def seconds(work: Callable[[], object]) -> float:
    """The wall-clock seconds that `work` takes."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def bare_loop() -> None:
    """Do the runs in a plain loop, without storing or summarising them."""
    for seed in run_seeds(1, 0, RUNS):
        TaskNetworkModel(run_seed=seed).run_model()


def swept(jobs: int) -> None:
    """Do the runs as a sweep, which includes starting workers, storing and exporting."""
    with tempfile.TemporaryDirectory() as folder:
        sweep({"model": "task-network", "runs": RUNS, "seed": 1}, folder, jobs=jobs)


if __name__ == "__main__":
    TaskNetworkModel(steps=101).run_model()
    rounds = [
        [seconds(bare_loop), seconds(lambda: swept(1)), seconds(lambda: swept(2))]
        for _ in range(ROUNDS)
    ]
    bare, one, two = np.transpose(rounds)
    print(
        f"{RUNS} default task-network runs, {ROUNDS} rounds; a bare loop takes "
        f"{Estimate.of(bare).text()} s"
    )
    print(f"overhead on one core: {Estimate.of(100 * (one / bare - 1)).text()}%")
    print(f"two cores / one: {Estimate.of(one / two).text(2)}")
