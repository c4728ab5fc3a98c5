"""Solve a user's problem from its global reward alone."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from coordlab.agents.errors import quoted
from coordlab.experiments.black_box import Search
from coordlab.experiments.calls import Call, Calls, Joint
from coordlab.experiments.experiment import is_small
from coordlab.model import CoordinationModel, InputError, Problem, run_seeds
from coordlab.model.coordination.ensemble import play_runs
from coordlab.model.coordination.scenarios import CoordinationScenario
from coordlab.model.core import progress
from coordlab.model.core.parameters import checked_seed
from coordlab.model.core.randomness import fresh_seed, key
from coordlab.model.core.scenario import check_used
from coordlab.model.problems.exact import Proof, prove
from coordlab.model.problems.game import Game
from coordlab.model.problems.problem import Objective

TEAMS = 32
# A budget of table look-ups. No further team's result is polished once it is spent.
_POLISH_WORK = 10**8


class Measured(NamedTuple):
    """The value of a solution that was found within a budget."""

    value: float
    ci95: float | None
    """The half-width of its 95% interval, or None if the calls do not give one."""
    basis: str
    """How the value was estimated."""


@dataclass(frozen=True)
class Solution:
    """The result of `solve`: a joint action for a problem, and what is known of the optimum.

    `actions` holds the index of each variable's value. It is None if an exact search found no
    assignment. `proof` has a `status` ("optimal", "infeasible" or "not proved") and the `optimum`.
    `seed` repeats the search, and `plays` counts the joint actions tried. Call `plain` to get the
    result in the problem's own names.
    """

    problem: Problem
    actions: Sequence[int] | None
    proof: Proof
    seed: int | None = None
    plays: int = 0
    learned: Sequence[int] | None = None
    """The best joint action that the teams played, before the polish (a local search)."""
    notes: Sequence[str] = ()
    """The learner's notes on how it treated the problem."""
    measured: Measured | None = None
    """With a budget: the `value`, the half-width `ci95` of its interval, and its `basis`."""
    interactions: Sequence[tuple[str, str, float]] = ()
    """With a budget: the pairs of variables shown to interact, strongest first. The number is the
    standard deviation of their joint effect, in the function's units.
    """
    calls: Sequence[Call] = field(default=(), repr=False)
    """With a budget: each call's joint action and reward. `history` has them in your own terms."""
    stopped: BaseException | None = None
    """With a budget: the error or the Ctrl-C that ended the search early."""

    @property
    def history(self) -> list[tuple[dict[str, Any], float]]:
        """With a budget: each call's assignment, and what the function returned."""
        problem = self.problem
        return [(problem.assignment(x), problem.sign * reward + 0.0) for x, reward in self.calls]

    @property
    def learned_value(self) -> float | None:
        """The total of `learned`, leaving out any hard constraints that it breaks."""
        return None if self.learned is None else self.problem.value(self.learned)

    def plain(self) -> dict[str, Any]:
        """Return the solution as a dict, as `coordlab solve --json` prints it.

        `assignment` maps each variable to its value. `value` is the total, leaving out the broken
        hard constraints, which `violations` names. `gap` is the distance from the `optimum`, or
        None if the optimum is unknown or the assignment is forbidden. With a budget there are also
        `value_ci95`, `value_basis` and `interactions`.
        """
        problem, actions, optimum = self.problem, self.actions, self.proof.optimum
        value = gap = None
        if actions is not None:
            value = self.measured.value if self.measured else problem.value(actions)
            if optimum is not None and problem.allows(actions):
                # Not clipped at 0, because a negative gap would reveal a wrong proof.
                gap = problem.sign * (optimum - value) + 0.0
        found: dict[str, Any] = {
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
        if self.measured:
            found |= {"value_ci95": self.measured.ci95, "value_basis": self.measured.basis}
            found["interactions"] = [list(each) for each in self.interactions]
        return found


def solve(
    problem: Any,
    domains: Mapping[str, Sequence[Any]] | None = None,
    *,
    budget: int | None = None,
    objective: Objective | None = None,
    resume: Solution | None = None,
    seed: int | None = None,
    exact: bool = False,
    teams: int | None = None,
    polish: bool = True,
    time_limit: float = 20.0,
    parameters: Mapping[str, Any] | None = None,
) -> Solution:
    """Let teams learn a problem, and return a `Solution` with the best assignment found.

    `problem` is a `Problem`, or the path of a problem file. `teams` teams learn it separately: by
    default 32, or 4 if the compiled engine cannot be used. Unless `parameters` for the coordination
    model say otherwise, the agents are independent learners, which see only
    the team's reward. With `polish`, and no noise, a local search then improves each team's best
    play. `seed` makes the result repeatable.

    The optimum is sought separately, and only to report the gap. `time_limit` is the most seconds
    that the solver toulbar2 may spend on that. With `exact`, nothing is learned, and the solution
    is the proved optimum.

    With a `budget`, the problem is evaluated at most that many times in all, by one team that suits
    its size and by local search. `problem` may then be a costly or noisy function. It takes a dict
    with a value for each variable in `domains`, and `objective` is "max" (the default) or "min". If
    it raises an error, or you press Ctrl-C, `solve` warns and returns what it has. Pass that
    solution as `resume` to go on without repeating its calls.

    >>> from coordlab.experiments import solve
    >>> from coordlab.model import Constraint, Problem
    >>> meet = Constraint("meet", ["ann", "bob"], [[1, 0], [0, 2]])
    >>> problem = Problem.from_tables({"ann": ["Mon", "Tue"], "bob": ["Mon", "Tue"]}, [meet])
    >>> found = solve(problem, seed=1).plain()
    >>> found["assignment"], found["value"], found["gap"]
    ({'ann': 'Tue', 'bob': 'Tue'}, 2.0, 0.0)
    >>> def cost(chosen):
    ...     return (chosen["x"] - chosen["y"]) ** 2 + abs(chosen["z"] - 2) + chosen["x"]
    >>> found = solve(cost, dict.fromkeys("xyz", range(4)), budget=50, objective="min", seed=1)
    >>> found.plain()["assignment"]
    {'x': 0, 'y': 0, 'z': 2}
    """
    if callable(problem) and domains is not None and budget is not None:
        problem = Problem.from_function(domains, problem, objective or "max")
    elif domains is not None or objective is not None:
        raise InputError("domains and objective need a function and a budget of calls.")
    of_teams = [name for name in parameters or {} if name not in ("colours", "objective")]
    of_teams += ["teams"] * (teams is not None) + ["no-polish"] * (not polish)
    if budget is not None:
        if unused := of_teams + ["exact"] * exact:
            raise InputError(f"With a budget, solve does not use {unused[0]}.")
        return _within_budget(_uncalled(problem, parameters), budget, seed, resume, time_limit)
    if resume:
        raise InputError("resume needs the same budget as before.")
    scenario = solving_scenario({**(parameters or {}), "problem": problem})
    own = own_problem(scenario, teams)
    if exact:
        if of_teams:
            raise InputError(f"exact does no learning, so it does not use {of_teams[0]}.")
        proof = proved(own, time_limit)
        return Solution(own, proof.actions, proof)
    seed = fresh_seed() if seed is None else checked_seed(seed)
    with progress.stage("Learning"):
        found, plays = best_plays(scenario, seed, teams)
    best = (found := ranked(own, found))[0]
    if polish and not scenario.params.noise:  # One noisy play cannot tell which action is better.
        best, tries = polished(own, found)
        plays += tries
    return Solution(own, best, proved(own, time_limit), seed, plays, found[0], scenario.notes)


def _uncalled(problem: Any, parameters: Mapping[str, Any] | None) -> Problem:
    """The problem. One from a function gets no scenario, which would call it to find its scale."""
    if isinstance(problem, Problem) and not parameters:
        return problem
    if isinstance(problem, Problem) or callable(problem):
        raise InputError("With a budget, give a function with domains, or a Problem alone.")
    return own_problem(CoordinationModel.prepare({**(parameters or {}), "problem": problem}), None)


def _within_budget(
    problem: Problem, budget: int, seed: int | None, resume: Solution | None, time_limit: float
) -> Solution:
    if isinstance(budget, bool) or not isinstance(budget, Integral) or budget < 1:
        raise InputError(f"budget must be a whole number of calls from 1, not {quoted(budget)}.")
    if resume and _question(resume.problem) != _question(problem):
        raise InputError("To resume, give the same problem, domains and objective as before.")
    seed = resume.seed if resume and seed is None else seed
    seed = fresh_seed() if seed is None else checked_seed(seed)
    calls = Calls(_one_call(problem, seed), int(budget), resume.calls if resume else ())
    search = Search(problem.structure.sizes, calls, np.random.default_rng(key(seed, "learner")))
    stopped = None
    try:
        with progress.stage("Searching"):
            search.run()
    except (Exception, KeyboardInterrupt) as error:
        if len(calls.made) < max(1, len(resume.calls) if resume else 0):
            raise  # Nothing is lost.
        stopped = error
        warnings.warn(f"solve stopped after {len(calls.made):,} calls: {error!r}", stacklevel=3)
    best = search.winner or calls.ranked()[0]
    if problem.function:
        reward, ci95, basis = search.estimate(best)
        measured = Measured(problem.sign * reward + 0.0, ci95, basis)
    else:
        measured = Measured(problem.value(best), 0.0, "the problem's tables")
    names, pairs = problem.variables, search.pairs
    return Solution(
        problem,
        list(best),
        Proof("not proved", reason="stopped early") if stopped else proved(problem, time_limit),
        seed,
        len(calls.made),
        notes=[f"Searched by {', then '.join(search.stages)}."] if search.stages else [],
        measured=measured,
        interactions=[(names[i], names[j], strength) for (i, j), strength in pairs.items()],
        calls=calls.made,
        stopped=stopped,
    )


def _question(problem: Problem) -> tuple[object, ...]:
    """All that stored calls rest on, as far as it can be told without calling a function."""
    tables = "" if problem.function else problem.fingerprint
    return problem.variables, problem.domains, problem.objective, tables


def _one_call(problem: Problem, seed: int) -> Callable[[Joint], float]:
    """Gives a joint action's reward, with exactly one call if the problem has a function."""
    if sampler := problem.sampler:
        rng = np.random.default_rng(key(seed, "rewards"))
        return lambda x: problem.sign * float(sampler.draw(problem.assignment(x), rng).sum())
    if problem.function:
        return problem.reward
    game = Game(problem, 0.0, seed)
    return lambda actions: game.play(actions).reward


def own_problem(scenario: CoordinationScenario, teams: int | None) -> Problem:
    """The problem to solve. Bad settings are refused."""
    if scenario.own_problem is None:
        raise InputError("solve takes a problem file. For a built-in problem use 'coordlab run'.")
    if scenario.own_problem.sampler or len(scenario.own_problem.laws.kinds):
        raise InputError(
            "solve keeps the play with the highest reward, but with random rewards that play may "
            "only have been lucky. Run the model instead."
        )
    if teams is not None and not 1 <= teams <= 10_000:
        raise InputError(f"teams must be between 1 and 10,000, not {teams}.")
    return scenario.own_problem


def ranked(problem: Problem, found: Iterable[list[int]]) -> list[list[int]]:
    """Sort joint actions, best first. Any that break a hard constraint come last."""

    def rank(actions: Sequence[int]) -> tuple[bool, float]:
        # Rounded, so that rescaling the costs breaks no tie differently.
        above = problem.reward(actions) - problem.scale[0]
        return problem.allows(actions), round(above / problem.resolution)

    return sorted(found, key=rank, reverse=True)


def polished(problem: Problem, starts: Sequence[list[int]]) -> tuple[list[int], int]:
    """Improve each start by `take_turns` until the budget is spent.

    Returns the best joint action and the number of plays used.
    """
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
    """Try to prove the optimum, with a progress bar of its own."""
    with progress.stage("Seeking the optimum"):
        return prove(problem, seconds)


def solving_scenario(values: dict[str, Any]) -> CoordinationScenario:
    """The scenario for `values`, with defaults that suit solving: many plays and no partners."""
    scenario: CoordinationScenario = CoordinationModel.prepare(values)
    check_used([scenario])
    if (
        scenario.own_problem
        and scenario.learner.engine
        and not scenario.learner.forced_graph()
        and "graph" not in values
    ):
        # Plays are cheap in the engine, and cheapest for independent learners.
        longer = (
            {} if scenario.obstacle else {"steps": min(50_000, max(2_000, 200 * scenario.agents))}
        )
        values = {"graph": "independent"} | longer | values | {"problem": scenario.own_problem}
        scenario = CoordinationModel.prepare(values)
    return scenario


def compiles(scenario: CoordinationScenario, teams: int | None) -> bool:
    """Whether the teams play on the compiled engine."""
    return not (scenario.obstacle or is_small([scenario], teams or TEAMS))


def best_plays(
    scenario: CoordinationScenario, seed: int, teams: int | None
) -> tuple[list[list[int]], int]:
    """From each team the joint action with the highest observed reward, and the plays spent.

    Under a `progress.time_limit`, teams stop early, and those that made no play are left out.
    """
    found, plays = [], 0
    seeds = run_seeds(seed, 0, teams or (4 if scenario.obstacle else TEAMS))
    if compiles(scenario, teams):
        for played, _ in play_runs(scenario, seeds):
            made = (~np.isnan(played.rewards)).sum(1)
            found += played.best_actions[made > 0].tolist()
            plays += int(made.sum())
            if not made.all():
                break
        return found, plays
    for done, run_seed in enumerate(map(int, seeds)):
        model = CoordinationModel(setup=scenario, run_seed=run_seed)
        while model.running and not progress.time_is_up():
            model.step()
            progress.report((done + model.steps / scenario.params.steps) / len(seeds))
        if not model.steps:
            break
        found.append(list(max(model.log, key=lambda play: play[1])[0]))
        plays += model.steps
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
