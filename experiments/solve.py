"""Solve a user's problem from its global reward alone."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coordlab.model import CoordinationModel, InputError, Problem, run_seeds
from coordlab.model.coordination.ensemble import play_runs
from coordlab.model.coordination.scenarios import CoordinationScenario
from coordlab.model.core import progress
from coordlab.model.core.parameters import checked_seed
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.core.scenario import check_used
from coordlab.model.problems.exact import Proof, prove

TEAMS = 32
_POLISH_WORK = 10**8  # Table look-ups; more teams are polished while it lasts.


@dataclass(frozen=True)
class Solution:
    """An assignment in the problem's own names and sense."""

    problem: Problem
    actions: Sequence[int] | None
    proof: Proof
    seed: int | None = None
    plays: int = 0
    learned: Sequence[int] | None = None
    """What the teams reached before the polish."""
    notes: Sequence[str] = ()
    """What the learner said of itself."""

    @property
    def learned_value(self) -> float | None:
        """The value before the polish, without any hard constraints that were broken then."""
        return None if self.learned is None else self.problem.value(self.learned)

    def plain(self) -> dict[str, Any]:
        """As `solve --json` prints it. `value` leaves out violated hard constraints."""
        problem, actions, optimum = self.problem, self.actions, self.proof.optimum
        value = None if actions is None else problem.value(actions)
        gap = None
        if (
            actions is not None
            and value is not None
            and optimum is not None
            and problem.allows(actions)
        ):
            gap = problem.sign * (optimum - value) + 0.0  # Below 0, it would expose a false proof.
        return {
            "value": value,
            "assignment": None if actions is None else problem.assignment(actions),
            "violations": None if actions is None else problem.violations(actions),
            "optimum": optimum,
            "gap": gap,
            "proof": self.proof.status,
            "objective": problem.objective,
            "plays": self.plays,
            "learned_value": self.learned_value,
            "learned_violations": self.learned and problem.violations(self.learned),
            "seed": self.seed,
        }


def solve(
    problem: Any,
    *,
    seed: int | None = None,
    exact: bool = False,
    teams: int | None = None,
    polish: bool = True,
    time_limit: float = 20.0,
    parameters: Mapping[str, Any] | None = None,
) -> Solution:
    """Let teams learn a problem or a problem file, and return the best assignment they played.

    By default the agents are independent learners, who do not even see who shares a constraint.
    The optimum is sought separately, for `time_limit` seconds, and only to report the distance.
    """
    setup = solving_scenario({**(parameters or {}), "problem": problem})
    own = own_problem(setup, teams)
    if exact:
        unused = [name for name in parameters or {} if name not in ("colours", "objective")]
        if unused := unused + ["teams"] * (teams is not None) + ["no-polish"] * (not polish):
            raise InputError(f"exact does no learning, so it does not use {unused[0]}.")
        proof = proved(own, time_limit)
        return Solution(own, proof.actions, proof)
    seed = fresh_seed() if seed is None else checked_seed(seed)
    with progress.stage("Learning"):
        found, plays = best_plays(setup, seed, teams)
    best = (found := ranked(own, found))[0]
    if polish and not setup.params.noise:  # One noisy play cannot tell which action is better.
        best, tries = polished(own, found)
        plays += tries
    return Solution(own, best, proved(own, time_limit), seed, plays, found[0], setup.notes)


def own_problem(setup: CoordinationScenario, teams: int | None) -> Problem:
    """The problem to solve. Bad settings are refused."""
    if setup.own_problem is None:
        raise InputError("solve takes a problem file. For a built-in problem use 'coordlab run'.")
    if setup.own_problem.sampler or len(setup.own_problem.laws.kinds):
        raise InputError(
            "solve keeps the best play, which random rewards hide. Run the model instead."
        )
    if teams is not None and not 1 <= teams <= 10_000:
        raise InputError(f"teams must be between 1 and 10,000, not {teams}.")
    return setup.own_problem


def ranked(problem: Problem, found: Iterable[list[int]]) -> list[list[int]]:
    """The best first."""

    def rank(actions: Sequence[int]) -> tuple[bool, float]:
        # Rounded, so that rescaling the costs breaks no tie differently.
        above = problem.reward(actions) - problem.scale[0]
        return problem.allows(actions), round(above / problem.resolution)

    return sorted(found, key=rank, reverse=True)


def polished(problem: Problem, starts: Sequence[list[int]]) -> tuple[list[int], int]:
    """The best result of polishing the starts while the work lasts, and the plays spent."""
    found, tries = list(starts), 0
    most = _POLISH_WORK / max(100, len(problem.structure.scopes))
    with progress.stage("Polishing"):
        for done, actions in enumerate(starts):
            if tries < most:
                size = max(1 / len(starts), tries / max(done, 1) / most)
                with progress.part(done * size, min(size, 1 - done * size), 1):
                    better, spent = take_turns(problem, actions)
                found.append(better)
                tries += spent
    return ranked(problem, found)[0], tries


def proved(problem: Problem, seconds: float) -> Proof:
    """The optimum, as a stage of the work."""
    with progress.stage("Seeking the optimum"):
        return prove(problem, seconds)


def solving_scenario(values: dict[str, Any]) -> CoordinationScenario:
    """Where the user is silent, the settings that suit solving."""
    setup: CoordinationScenario = CoordinationModel.prepare(values)
    check_used([setup])
    if (
        setup.own_problem
        and setup.learner.engine
        and not setup.learner.forced_graph()
        and "graph" not in values
    ):
        # Plays are cheap in the engine, and cheapest for independent learners.
        longer = {} if setup.obstacle else {"steps": min(50_000, max(2_000, 200 * setup.agents))}
        values = {"graph": "independent"} | longer | values | {"problem": setup.own_problem}
        setup = CoordinationModel.prepare(values)
    return setup


def best_plays(
    setup: CoordinationScenario, seed: int, teams: int | None, seconds: float = math.inf
) -> tuple[list[list[int]], int]:
    """From each team the joint action with the highest observed reward, and the plays spent.

    Mesa agents stop after `seconds`.
    """
    if not setup.obstacle:
        batches = play_runs(setup, run_seeds(seed, 0, teams or TEAMS))
        found = [best for played, _ in batches for best in played.best_actions.tolist()]
        return found, len(found) * setup.params.steps
    found, plays, steps = [], 0, setup.params.steps
    seeds, deadline = run_seeds(seed, 0, teams or 4).tolist(), time.monotonic() + seconds
    for run_seed in seeds:
        model = CoordinationModel(setup=setup, run_seed=run_seed)
        while model.running and not (plays and time.monotonic() > deadline):
            model.step()
            progress.report((plays := plays + 1) / (len(seeds) * steps))
        found += [list(max(model.log, key=lambda play: play[1])[0])] if model.log else []
    return found, plays


def take_turns(problem: Problem, start: Sequence[int]) -> tuple[list[int], int]:
    """Ours: each agent in turn tries its other actions while the rest hold still.

    It keeps an action if the global reward rises. Returns the result and the plays spent.
    """
    actions, sizes = np.array(start), problem.structure.sizes
    best, plays, unchanged, agent = problem.reward(start), 1, 0, 0
    margin = problem.resolution
    while unchanged < len(sizes):
        kept = before = int(actions[agent])
        for action in range(sizes[agent]):
            if action != before:
                actions[agent], plays = action, plays + 1
                if (reward := problem.reward(actions)) > best + margin:
                    best, kept = reward, action
        actions[agent] = kept
        unchanged = unchanged + 1 if kept == before else 1
        agent = (agent + 1) % len(sizes)
        progress.report(plays / (plays + (len(sizes) - unchanged + 1) * max(sizes)))
    return actions.tolist(), plays
