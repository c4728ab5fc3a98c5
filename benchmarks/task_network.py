"""The task network's cost for each agent and step, and how its memory grows."""

import gc
import time
import tracemalloc

from coordlab.experiments.statistics import Estimate
from coordlab.model import TaskNetworkModel

STEPS = 500


def microseconds(agents: int, seed: int) -> float:
    """For each agent and step, building included."""
    began = time.perf_counter()
    TaskNetworkModel(n_agents=agents, steps=STEPS, run_seed=seed).run_model()
    return (time.perf_counter() - began) * 1e6 / agents / STEPS


def growth() -> None:
    """Print the bytes that a step adds: in all, and in the DataCollector."""
    tracemalloc.start()
    model, sizes = TaskNetworkModel(n_agents=30, steps=6000, run_seed=1), []
    for _ in range(2):
        for _ in range(3000):
            model.step()
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    model.datacollector = None
    gc.collect()
    collected = (sizes[1] - tracemalloc.get_traced_memory()[0]) / 6000
    print(
        f"bytes a step: {(sizes[1] - sizes[0]) / 3000:.0f} in all, {collected:.0f} in the "
        "DataCollector"
    )


if __name__ == "__main__":
    microseconds(20, 0)
    small, large = zip(
        *[(microseconds(200, seed), microseconds(2000, seed)) for seed in range(3)], strict=True
    )
    print(
        f"µs an agent-step, 3 seeds: {Estimate.of(small).text()} at 200 agents, "
        f"{Estimate.of(large).text()} at 2,000"
    )
    print(f"2,000 / 200: {Estimate.of([b / a for a, b in zip(small, large, strict=True)]).text(2)}")
    growth()
