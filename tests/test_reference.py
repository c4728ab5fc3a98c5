"""Quick runs against the figures of separate implementations, within sampling error."""

import math

import numpy as np
import pytest

from coordlab.experiments import Experiment, run_experiment
from coordlab.experiments.statistics import Estimate
from coordlab.model import run_seeds
from coordlab.model.coordination.ensemble import play_runs
from coordlab.model.coordination.parameters import CoordinationParameters


def assert_agrees(ours, reference, its_ci95):
    # One and a half 95% intervals: about three standard errors, as there are many comparisons.
    assert abs(ours.mean - reference) < 1.5 * math.hypot(ours.ci95, its_ci95)


def measured(tmp_path, model, values, metric, runs):
    results = run_experiment(
        Experiment.of(model, {"": values}, runs=runs, seed=1), tmp_path, jobs=1, export=False
    )
    return Estimate.of(results.column("", metric))


@pytest.mark.parametrize(
    ("problem", "graph", "skip", "zero", "ci95"),
    [
        ("bandit", "independent", 78.4, 78.4, 0.5),
        ("bandit", "random", 85.0, 83.3, 0.5),
        ("bandit", "complete", 101.7, 95.6, 0.5),
        ("clustered", "independent", 276.5, 276.5, 1.2),
        ("clustered", "random", 303.3, 293.0, 1.2),
        ("clustered", "matched", 307.9, 302.5, 1.2),
        ("clustered", "complete", 330.6, 277.9, 1.2),
        ("random-weights", "independent", 425.1, 425.1, 1.8),
        ("random-weights", "matched", 466.1, 451.0, 1.8),
        ("random-weights", "complete", 513.5, 434.7, 1.8),
    ],
)
def test_ljal(problem, graph, skip, zero, ci95):
    for unseen, reference in ("skip", skip), ("zero", zero):
        params = CoordinationParameters.parse(
            {"problem": problem, "graph": graph, "unseen": unseen}
        )
        rewards = [played.rewards[:, -1] for played, _ in play_runs(params, run_seeds(1, 0, 3000))]
        assert_agrees(Estimate.of(np.concatenate(rewards)), reference, ci95)


@pytest.mark.parametrize(
    ("problem", "optimum"), [("bandit", 162.5), ("clustered", 399.3), ("random-weights", 642)]
)
def test_mean_optimum(tmp_path, problem, optimum):
    assert_agrees(
        measured(tmp_path, "coordination", {"problem": problem}, "optimum", 1000), optimum, 2
    )


@pytest.mark.parametrize(
    ("adaptation", "share"),
    [("static", 0.725), ("random", 0.733), ("k-adapt", 0.849), ("learn-adapt", 0.851)],
)
def test_task_network(tmp_path, adaptation, share):
    assert_agrees(
        measured(tmp_path, "task-network", {"adaptation": adaptation}, "profit_ratio", 4),
        share,
        0.008,
    )


def test_workshop(tmp_path):
    assert_agrees(measured(tmp_path, "workshop", {}, "profit_share", 6), 0.812, 0.013)
