"""Many coordination runs at once, on the compiled engine."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from coordlab.agents.coordination.ljal import Estimation
from coordlab.model.coordination.scenarios import CoordinationScenario, TeamScenario
from coordlab.model.core import progress
from coordlab.model.core.randomness import Seeds
from coordlab.model.engine.plan import WIDTH, Integers, Reals
from coordlab.model.engine.teams import Played, Teams, play
from coordlab.model.problems.builtin import Family
from coordlab.model.problems.exact import best_reward

OPTIMA = 2000
"""Only an ensemble's first runs get an `optimum`: finding it can cost more than the run."""
_BATCH_NUMBERS = 2**18  # A batch's tables and rewards should stay in the processor's cache.
_JOB_SIZE = 2**26


def teams(setup: TeamScenario[Any], payoffs: Reals, partners: Integers) -> Teams:
    """What the engine needs to know."""
    rule, noise = Estimation.of(setup.options("learner")), setup.params.noise
    return Teams(
        setup.structure, payoffs, partners, rule, setup.temperatures(), noise, *setup.scale
    )


def batches(seeds: Seeds, numbers_per_run: int) -> Iterator[tuple[int, Seeds]]:
    """Slices of the seeds, each with its start. Memory does not grow with their count."""
    size = max(1, _BATCH_NUMBERS // numbers_per_run // WIDTH) * WIDTH
    size = min(size, max(1, 2**25 // numbers_per_run))
    return ((start, seeds[start : start + size]) for start in range(0, len(seeds), size))


def play_runs(
    setup: CoordinationScenario, seeds: Seeds, *, all_actions: bool = False
) -> Iterator[tuple[Played, Reals]]:
    """Batch by batch, the outcome of each seed's run and its mean number of partners."""
    problem, n = setup.own_problem, setup.agents
    drawn = (0 if problem else setup.cells) + (n * n if setup.params.graph == "random" else n)
    for start, batch in batches(seeds, setup.params.steps + drawn):
        payoffs = problem.payoffs[None] if problem else setup.family.payoffs(batch)
        partners = setup.draw_graphs(batch)
        with progress.part(start, len(batch), len(seeds)):
            played = play(teams(setup, payoffs, partners), batch, all_actions=all_actions)
        yield played, np.broadcast_to((partners >= 0).sum((1, 2)) / n, len(batch))


def measure_runs(
    setup: CoordinationScenario, seeds: Seeds, first: int
) -> Iterator[tuple[dict[str, Reals], Reals]]:
    """Batch by batch, the model's metrics and its series. The first seed is that of run `first`."""
    problem, done = setup.own_problem, 0
    shared = best_reward(problem) if problem and first < OPTIMA else None
    for played, partners in play_runs(setup, seeds):
        rewards = 0.0 - played.rewards if setup.minimise else played.rewards
        optima, violations = np.full(len(rewards), np.nan), np.zeros(len(rewards))
        wanted = seeds[done : min(done + len(rewards), max(0, OPTIMA - first))]
        if problem:
            optima[: len(wanted)] = shared
            violations += problem.violated[problem.structure.places(played.actions[:, -1])].sum(1)
        elif len(wanted) and _optimum(setup.family, int(wanted[0])) is not None:  # Else too wide.
            optima[: len(wanted)] = [_optimum(setup.family, int(seed)) for seed in wanted]
        last, done = rewards[:, -1].copy(), done + len(rewards)
        metrics = {
            "reward": last,
            "optimum": optima,
            "partners": partners,
            "violations": violations,
        }
        yield metrics, rewards[:, :, None]


def job_size(setup: CoordinationScenario, first: int) -> int:
    """How many runs make one job, in whole blocks. Runs that get an optimum take longer."""
    most = 256 if first < OPTIMA and not setup.own_problem else 2**15
    return max(WIDTH, min(most, _JOB_SIZE // setup.size // WIDTH * WIDTH))


@functools.lru_cache(maxsize=10 * OPTIMA)  # Settings with paired seeds face the same problems.
def _optimum(family: Family, seed: int) -> float | None:
    return best_reward(family.draw(seed))
