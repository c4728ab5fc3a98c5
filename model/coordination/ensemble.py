"""Many coordination runs at once, on the compiled engine."""

from collections.abc import Iterator

import numpy as np

from coordlab.model import progress
from coordlab.model.coordination.graphs import draw_graphs
from coordlab.model.coordination.parameters import CoordinationParameters, TeamParameters
from coordlab.model.engine.lanes import WIDTH
from coordlab.model.engine.plan import Integers, Reals, bytes_needed
from coordlab.model.engine.teams import Played, Teams, plan_tables, play
from coordlab.model.randomness import Seeds

_BATCH_NUMBERS = 2**18  # A batch's tables and rewards should stay in the processor's cache.
_MOST_BYTES = 4 * 10**9


def engine_obstacle(params: TeamParameters) -> str | None:
    """Why the compiled engine cannot play these teams, if it cannot."""
    if params.learner != "ljal":
        return f"the compiled engine has no learner {params.learner!r}"
    if params.own_problem and params.own_problem.function:
        return "the compiled engine cannot call a reward function"
    if params.events:
        return "the compiled engine makes no interventions"
    if isinstance(params, CoordinationParameters):
        graphs = draw_graphs(params, [0, 1])
        layout = plan_tables(graphs, params.structure.sizes, params.steps, params.frequency_prior)
        if bytes_needed(layout) > _MOST_BYTES:
            return "the compiled engine could need more than 4 GB for tables of this size"
    return None


def teams(params: TeamParameters, payoffs: Reals, partners: Integers) -> Teams:
    """What the engine needs to know."""
    return Teams(
        params.structure,
        payoffs,
        partners,
        params.rule,
        params.temperatures(),
        params.noise,
        *params.scale,
    )


def batches(seeds: Seeds, numbers_per_run: int) -> Iterator[tuple[int, Seeds]]:
    """Slices of the seeds, each with its start. Memory does not grow with their count."""
    size = max(1, _BATCH_NUMBERS // numbers_per_run // WIDTH) * WIDTH
    size = min(size, max(1, 2**25 // numbers_per_run))
    return ((start, seeds[start : start + size]) for start in range(0, len(seeds), size))


def play_runs(
    params: CoordinationParameters, seeds: Seeds, *, all_actions: bool = False
) -> Iterator[tuple[Played, Reals]]:
    """Batch by batch, the outcome of each seed's run and its mean number of partners."""
    problem, n = params.own_problem, params.n_agents
    family = None if problem else params.family
    per_run = (
        params.steps + (family.cells if family else 0) + (n * n if params.graph == "random" else n)
    )
    for start, batch in batches(seeds, per_run):
        payoffs = family.payoffs(batch) if family else params.problem.payoffs[None]
        partners = draw_graphs(params, batch)
        with progress.part(start, len(batch), len(seeds)):
            played = play(teams(params, payoffs, partners), batch, all_actions=all_actions)
        yield played, np.broadcast_to((partners >= 0).sum((1, 2)) / n, len(batch))
