"""How long runs take: a rough guess for cutting jobs, and a measured one for `--dry-run`."""

import contextlib
import time

import numpy as np

from coordlab.experiments.experiment import Experiment, Setting
from coordlab.experiments.jobs import OPTIMA
from coordlab.model import progress
from coordlab.model.coordination.ensemble import play_runs
from coordlab.model.coordination.parameters import (
    CoordinationParameters,
    GraphLearningParameters,
    TeamParameters,
)
from coordlab.model.events import parse_events
from coordlab.model.problems.exact import QUICK_CELLS
from coordlab.model.tasks.parameters import NetworkParameters

_PROBED_SETTINGS = 12
_PROBE_SECONDS = 0.3


def guess_seconds(experiment: Experiment, setting: Setting) -> float:
    """One run, within a factor of ten or so. It depends on no clock, so it is repeatable."""
    params = setting.params
    if isinstance(params, NetworkParameters):
        return params.steps * (4e-5 + params.n_agents * _agent_step_seconds(params))
    if isinstance(params, GraphLearningParameters):
        plays = (params.steps * params.trial_runs + params.final_runs) * params.trial_plays
        return plays * _play_seconds(params, params.trial_plays, not setting.obstacle)
    assert isinstance(params, CoordinationParameters)
    return params.steps * _play_seconds(params, params.steps, experiment.side_by_side(setting))


def _agent_step_seconds(params: NetworkParameters) -> float:
    rates = [float(each.argument) for each in parse_events(params.events) if each.kind == "rate"]
    rate = max([params.task_rate, *rates])
    tokens = rate * (1 + params.max_subtasks) / 2
    # Past capacity, tokens wander until they expire.
    hops = 2.0 if tokens < 0.5 else params.lifetime / 2
    pairs = params.degree + params.strangers * (params.adaptation == "k-adapt")
    talks = pairs * (2e-5 + params.n_resources * params.degree * 6e-7 + params.iterations * 2e-7)
    adapts = params.adaptation not in ("static", "central", "random")
    return (
        2e-6
        + tokens * hops * (1e-5 + params.degree * 1e-6)
        + (5e-5 + talks * adapts) / params.window
    )


def _mean_partners(params: TeamParameters) -> float:
    if isinstance(params, GraphLearningParameters):
        return params.max_partners
    assert isinstance(params, CoordinationParameters)
    most = params.n_agents - 1
    if params.graph == "matched" and params.own_problem:
        return 2 * len(params.own_problem.weights) / params.n_agents or most
    matched = {"clustered": 1.2, "random-weights": most / 4}.get(params.problem, most)
    named = {"matched": matched, "independent": 0, "complete": most, "random": params.degree}
    return float(named.get(params.graph, 2 * params.graph.count(",") / params.n_agents))


def _play_seconds(params: TeamParameters, plays: int, compiled: bool) -> float:
    if params.learner == "factored":
        return 1e-3 + 8e-9 * params.n_actions**2 * params.n_agents**2 * min(plays, 1000)
    if not compiled:
        return (2.5e-5 + 6e-6 * _mean_partners(params)) * params.n_agents
    per_agent = 1.3e-9 * params.n_actions * (1 + _mean_partners(params)) * max(1.0, plays / 1000)
    return params.n_agents * per_agent + len(params.structure.scopes) * 1e-9


def guess_optimum_seconds(setting: Setting) -> float:
    """What each of the first runs spends on its optimum."""
    params = setting.params
    if not isinstance(params, CoordinationParameters) or params.own_problem:
        return 0.0
    cells = params.n_actions**params.n_agents
    return 2e-4 + 1e-8 * cells if cells <= max(QUICK_CELLS, params.family.cells) else 0.0


def measure_seconds(experiment: Experiment) -> float:
    """The whole experiment on one core, from timing the start of a run in a few settings."""
    every = -(-len(experiment.settings) // _PROBED_SETTINGS)
    probed = experiment.settings[::every]
    _probe(experiment, probed[0])  # Compiled code loads on first use.
    return sum(_probe(experiment, each) for each in probed) * len(experiment.settings) / len(probed)


class Pace:
    """Tells from the progress so far how long a piece of work will take in all."""

    def __init__(self) -> None:
        self.began = time.perf_counter()
        self._shares, self._times = [0.0], [0.0]

    @property
    def elapsed(self) -> float:
        """Seconds since the start."""
        return time.perf_counter() - self.began

    def note(self, share: float) -> None:
        """Record how much is done now."""
        if share > 1.02 * self._shares[-1]:
            self._shares.append(share)
            self._times.append(self.elapsed)

    def total(self, share: float) -> float:
        """In seconds. Work may slow as it goes: a JAL's table grows with every play."""
        elapsed = self.elapsed
        times = np.interp([share / 8, share / 4, share / 2], self._shares, self._times)
        spans = np.diff([*times, elapsed]).clip(1e-9)
        power = np.log2((spans[1:] / spans[:-1]).min()).clip(1, 2)
        return elapsed + float(spans[-1] * (share**-power - 1) / (1 - 0.5**power))


class _EnoughError(Exception):
    pass


def _probe(experiment: Experiment, setting: Setting) -> float:
    """All the runs of a setting, from the start of a few."""
    params, compiled = setting.params, experiment.side_by_side(setting)
    runs = min(experiment.runs, 16 * max(1, int(0.002 / guess_seconds(experiment, setting))))
    began = time.perf_counter()
    model = None if compiled else experiment.model_type(params, run_seed=0)
    pace, reached = Pace(), 1.0

    def hear(share: float) -> None:
        nonlocal reached
        pace.note(share)
        if share and pace.elapsed > _PROBE_SECONDS:
            reached = share
            raise _EnoughError

    with contextlib.suppress(_EnoughError), progress.listening(hear):
        if model:
            model.run_model()
        else:
            assert isinstance(params, CoordinationParameters)
            list(play_runs(params, range(runs)))
    seconds = pace.began - began + pace.total(reached)
    if model:
        return seconds * experiment.runs
    optima = guess_optimum_seconds(setting) * min(experiment.runs, OPTIMA)
    return seconds / runs * experiment.runs + optima
