"""Many coordination runs at once, on the compiled engine."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from coordlab.agents.coordination.ljal import Estimation
from coordlab.model.coordination.groups import shown_groups
from coordlab.model.coordination.regret import shortfall
from coordlab.model.coordination.scenarios import CoordinationScenario, TeamScenario
from coordlab.model.core import progress
from coordlab.model.core.randomness import Seeds
from coordlab.model.engine.draws import CERTAIN
from coordlab.model.engine.plan import WIDTH, Integers, Reals
from coordlab.model.engine.planners import play_planner
from coordlab.model.engine.teams import Played, Teams, play
from coordlab.model.problems.builtin import GAMES, Family
from coordlab.model.problems.exact import best_reward

OPTIMA = 2000
"""Only this many runs of an ensemble get an `optimum`, which can cost more than the run itself."""
_BATCH_NUMBERS = 2**18  # A batch's tables and rewards should stay in the processor's cache.
_JOB_SIZE = 2**26


def teams(setup: TeamScenario[Any], payoffs: Reals, partners: Integers) -> Teams:
    """Gather a scenario's settings, payoff tables and graphs as the compiled engine takes them."""
    rule, noise = Estimation.of(setup.options("learner")), setup.params.noise
    laws, temperatures = setup.problem.laws if setup.problem else CERTAIN, setup.temperatures()
    return Teams(setup.structure, payoffs, partners, rule, temperatures, noise, *setup.scale, laws)


def batches(seeds: Seeds, numbers_per_run: int) -> Iterator[tuple[int, Seeds]]:
    """Split the seeds into batches of bounded memory. Yields each batch with its first index."""
    size = max(1, _BATCH_NUMBERS // numbers_per_run // WIDTH) * WIDTH
    size = min(size, max(1, 2**25 // numbers_per_run))
    return ((start, seeds[start : start + size]) for start in range(0, len(seeds), size))


def _on_lanes(
    setup: CoordinationScenario, seeds: Seeds, partners: Integers, all_actions: bool
) -> Played:
    payoffs = setup.problem.payoffs[None] if setup.problem else setup.family.payoffs(seeds)
    return play(teams(setup, payoffs, partners), seeds, all_actions=all_actions)


def _by_planner(
    setup: CoordinationScenario, seeds: Seeds, _: Integers, all_actions: bool
) -> Played:
    kind: Any = setup.learner
    runs, groups = [], None
    for done, seed in enumerate(map(int, seeds)):
        problem = setup.draw_problem(seed)
        if not (groups and setup.problem):
            groups = shown_groups(problem, kind.sees, setup.scale, 0.0)
        plan, book = kind.open_book(problem.structure.sizes, groups, setup.options("learner"))
        with progress.part(done, 1, len(seeds)):
            runs.append(
                play_planner(kind, plan, book, problem, setup.params.steps, seed, all_actions)
            )
    return Played(*map(np.concatenate, zip(*runs, strict=True)))


_ENGINES = {"lanes": _on_lanes, "planner": _by_planner}


def play_runs(
    setup: CoordinationScenario, seeds: Seeds, *, all_actions: bool = False
) -> Iterator[tuple[Played, Reals]]:
    """Batch by batch, the outcome of each seed's run and its mean number of partners."""
    n = setup.agents
    drawn = (0 if setup.problem else setup.cells) + (n * n if setup.params.graph == "random" else n)
    # For problems whose shape differs from run to run.
    alone = ((k, seeds[k : k + 1]) for k in range(len(seeds)))
    for start, batch in alone if setup.redrawn else batches(seeds, setup.params.steps + drawn):
        own = setup.for_run(int(batch[0]))
        partners = own.draw_graphs(batch)
        with progress.part(start, len(batch), len(seeds)):
            played = _ENGINES[setup.learner.engine](own, batch, partners, all_actions)
        yield played, np.broadcast_to((partners >= 0).sum((1, 2)) / own.agents, len(batch))


def first_runs_only(setup: CoordinationScenario) -> Mapping[str, int]:
    """The metrics that only the first `OPTIMA` runs get, each with that number.

    Regret needs the optimum. So it is limited too if each run draws its own tables, whose optimum
    must be found anew.
    """
    costly = not setup.problem and setup.params.problem not in GAMES
    return dict.fromkeys(["optimum", *["regret", "optimal"] * costly], OPTIMA)


def measure_runs(
    setup: CoordinationScenario, seeds: Seeds, first: int
) -> Iterator[tuple[dict[str, Reals], Reals]]:
    """Batch by batch, the model's metrics and its series. The first seed is that of run `first`."""
    done, limit = 0, first_runs_only(setup).get("regret")
    for played, partners in play_runs(setup, seeds):
        count, own = len(partners), setup.for_run(int(seeds[done]))
        optima, violations = np.full(count, np.nan), np.zeros(count)
        wanted = [] if limit is None else seeds[done : min(done + count, max(0, limit - first))]
        if problem := own.problem:
            violations += problem.violated[problem.structure.places(played.actions[:, -1])].sum(1)
        if limit is None:
            optima[:] = _known_optimum(problem) if problem else _optimum(setup.family, 0)
        elif len(wanted) and _optimum(setup.family, int(wanted[0])) is not None:  # Else too costly.
            optima[: len(wanted)] = [_optimum(setup.family, int(seed)) for seed in wanted]
        series, known = np.full((3, count, setup.params.steps), np.nan), ~np.isnan(optima)
        series[0] = 0.0 - played.rewards if setup.minimise else played.rewards
        missed = shortfall(optima[known, None], series[0, known], (-1) ** setup.minimise, own.tie)
        series[1, known], series[2, known] = missed.cumsum(1), missed == 0
        metrics = dict(zip(("reward", "regret", "optimal"), series[:, :, -1].copy(), strict=True))
        metrics |= {"optimum": optima, "partners": partners, "violations": violations}
        done += count
        yield metrics, series.transpose(1, 2, 0)


def job_size(setup: CoordinationScenario, first: int) -> int:
    """How many runs make one job: a multiple of `WIDTH`, and fewer if each needs an optimum."""
    most = 256 if first < OPTIMA and not setup.own_problem else 2**15
    slower = 64 if setup.redrawn or setup.learner.engine != "lanes" else 1
    return max(WIDTH, min(most, _JOB_SIZE // slower // setup.size // WIDTH * WIDTH))


_known_optimum = functools.lru_cache(maxsize=4)(best_reward)


@functools.lru_cache(maxsize=10 * OPTIMA)  # Settings with paired seeds face the same problems.
def _optimum(family: Family, seed: int) -> float | None:
    return best_reward(family.draw(seed))
