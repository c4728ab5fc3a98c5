"""Our self-wiring learner at its defaults, which were tuned on seeds from 9000."""

from typing import Any

import numpy as np

from coordlab.experiments.papers.findings import Finding, Found, Runner, Table
from coordlab.experiments.papers.networks import points
from coordlab.experiments.statistics import Estimate, Reals
from coordlab.experiments.storage.results import Results
from coordlab.model import CoordinationModel
from coordlab.model.problems.best_known import best_known

_OURS = "self-wiring"
_PAIRWISE: dict[str, Any] = {"problem": "pairwise"}
_LARGE = _PAIRWISE | {"n_agents": 100, "steps": 5000}
_WORLDS: dict[str, tuple[dict[str, Any], tuple[int, int], float]] = {
    # The parameters, the quick and the full number of runs, and the percentage that we aimed for.
    "clustered, 7 agents, 200 plays": ({}, (10, 100), 97),
    "pairwise, 30 agents, 1,000 plays": (_PAIRWISE, (3, 20), 99),
    "pairwise, 30 agents, 1,500 plays, noise 2": (
        _PAIRWISE | {"steps": 1500, "noise": 2},
        (3, 20),
        97,
    ),
    "pairwise, 100 agents, 5,000 plays": (_LARGE, (2, 4), 99),
    "pairwise, 100 agents, 5,000 plays, noise 3": (_LARGE | {"noise": 3}, (2, 4), 97),
}
_CHANNELS: dict[str, dict[str, Any]] = {
    "loss 0.2": {"loss": 0.2},
    "loss 0.5": {"loss": 0.5},
    "delay 1": {"delay": 1},
}
_SHIFT_AT, _STRETCH = 1500, 20


def _share(results: Results, label: str, best: Reals | None = None) -> Estimate:
    """The last play's reward, in percent of `best`, which is by default the optimum."""
    whole = results.column(label, "optimum") if best is None else best
    return Estimate.percent(results.column(label, "reward"), whole)


def messages(results: Results, label: str) -> Estimate:
    """The numbers that the team passed in a play."""
    steps = results.settings[0]["parameters"]["steps"]
    return Estimate.of(results.column(label, "messages") / steps)


def _last_plays(run: Runner) -> Found:
    yield Table("wiring", "The last play's reward, edges and messages", "At the defaults.")
    for k, (world, (values, runs, aim)) in enumerate(_WORLDS.items(), 1):
        ours = {_OURS: values | {"learner": _OURS}}
        results = run(f"wiring-{k}", "coordination", ours, run.runs(*runs))
        scenario, seeds = CoordinationModel.prepare(values), results.column(_OURS, "run_seed")
        best = np.array([best_known(scenario.draw_problem(int(seed))) for seed in seeds])
        share, found = _share(results, _OURS, best), points(results, _OURS, "edges_found")
        yield {
            "problem": world,
            "% of best known": share,
            "edges found, %": Estimate.of(found),
            "false edges": Estimate.of(results.column(_OURS, "false_edges")),
            "messages a play": messages(results, _OURS),
            "runs": share.runs,
        }
        yield Finding(f"It reaches {aim}% of the best known", world, {"percent": share}, aim)
        if values:
            yield Finding("It finds nine in ten edges", world, {"percent": Estimate.of(found)}, 90)


def _plays_to_97_percent(rewards: Reals, optimum: Reals) -> int:
    """How many plays pass before a stretch of them earns 97% of the optimum; all, if none does."""
    means = np.convolve(rewards / optimum, np.full(_STRETCH, 1 / _STRETCH), "valid")
    return int(np.argmax(means >= 0.97)) if means.max() >= 0.97 else len(rewards)


def _over_time(run: Runner) -> Found:
    long, runs = _PAIRWISE | {"steps": 2 * _SHIFT_AT}, run.runs(3, 10)
    ours = long | {"learner": _OURS}
    shifted = {_OURS: ours | {"events": f"{_SHIFT_AT}:shift 0.3"}}
    series, needed = run("wiring-shift", "coordination", shifted, runs, series=True).series, []
    for _, rows in series.groupby("run"):
        rewards = rows["reward"].to_numpy()
        optimum = rewards + np.diff(rows["regret"].to_numpy(), prepend=0)
        needed.append(list(map(_plays_to_97_percent, np.split(rewards, 2), np.split(optimum, 2))))
    first, again = np.transpose(needed)
    sooner = Estimate.of(first - again)
    note = f"30 agents and {2 * _SHIFT_AT:,} plays. 97% of the optimum is a mean of 20 plays."
    yield Table("wiring-time", "Recovery from a shift", note, digits=0)
    yield {
        "plays to 97%": Estimate.of(first),
        "again after shift 0.3": Estimate.of(again),
        "plays sooner": sooner,
        "runs": runs,
    }
    yield Finding("It recovers within the plays that it first needed", "", {"plays": sooner})


def _channels(run: Runner) -> Found:
    ours = _PAIRWISE | {"learner": _OURS}
    settings = {name: ours | values for name, values in _CHANNELS.items()}
    results = run("wiring-channels", "coordination", settings, run.runs(2, 6))
    yield Table("wiring-channels", "Lost and late messages", "30 agents, 1,000 plays.")
    for name in settings:
        share, found = _share(results, name), Estimate.of(points(results, name, "edges_found"))
        yield {"channel": name, "% of optimum": share, "edges found, %": found, "runs": share.runs}


def _wiring(run: Runner) -> Found:
    yield "Ours: a team that wires itself"
    for part in _last_plays, _over_time, _channels:
        yield from part(run)


STUDIES = {"wiring": _wiring}
