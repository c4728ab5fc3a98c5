"""Quick runs against the figures of separate implementations.

Each tolerance is fixed, at about three standard errors of the right method at this number of runs.
Each check is also given wrong methods, which must fail it.
"""

import numpy as np
import pytest

from coordlab.experiments import Experiment, run_experiment

LJAL = {  # The tolerance, and the last play's reward with unseen=skip and unseen=zero.
    "bandit": (1.0, {"independent": (78.4, 78.4), "random": (85, 83.3), "complete": (101.7, 95.6)}),
    "clustered": (
        2.6,
        {
            "independent": (276.5, 276.5),
            "random": (303.3, 293.0),
            "matched": (307.9, 302.5),
            "complete": (330.6, 277.9),
        },
    ),
    "random-weights": (
        3.6,
        {"independent": (425.1, 425.1), "matched": (466.1, 451.0), "complete": (513.5, 434.7)},
    ),
}


def means(folder, model, cases, runs):
    experiment = Experiment.of(model, cases, runs=runs, seed=1)
    return run_experiment(experiment, folder, jobs=1, export=False).summary.set_index("setting")


@pytest.mark.parametrize("problem", LJAL)
@pytest.mark.slow
def test_each_graph_gives_its_own_figures_and_no_other_does(tmp_path, problem):
    tolerance, figures = LJAL[problem]
    cases = {
        f"{graph} {unseen}": {"problem": problem, "graph": graph, "unseen": unseen}
        for graph in figures
        for unseen in ("skip", "zero")
    }
    rewards = means(tmp_path, "coordination", cases, 20_000)["reward"].to_numpy().reshape(-1, 2)
    errors = np.abs(rewards[:, None] - list(figures.values())).max(2)
    assert (errors < tolerance).tolist() == np.eye(len(figures), dtype=bool).tolist()


@pytest.mark.parametrize(
    ("problem", "optimum", "tolerance"),
    [("bandit", 162.5, 3), ("clustered", 399.3, 7), ("random-weights", 642, 10)],
)
def test_the_mean_optimum_is_right_and_a_good_guess_is_not(tmp_path, problem, optimum, tolerance):
    row = means(tmp_path, "coordination", {"": {"problem": problem}}, 2000).iloc[0]
    assert row["optimum"] == pytest.approx(optimum, abs=tolerance)
    assert row["reward"] != pytest.approx(optimum, abs=tolerance)


@pytest.mark.slow
def test_each_rule_gives_its_own_figures_and_no_other_does(tmp_path):
    """Profit cannot tell static from random, or K-Adapt from Learn-Adapt. Their effort can."""
    trades = 50 * 19 * 0.1  # Agents, rounds and the chance to trade a link, at two changes each.
    asked = 50 * 19 * 10  # K-Adapt asks ten strangers a turn, besides the neighbours.
    figures = {
        "static": {"profit_ratio": (0.725, 0.035), "hops": (2.12, 0.25), "changes": (0, 0)},
        "random": {"profit_ratio": (0.733, 0.035), "changes": (2 * trades, 25)},
        "k-adapt": {"profit_ratio": (0.849, 0.02), "pairs_evaluated": (1.5 * asked, 0.5 * asked)},
        "learn-adapt": {
            "profit_ratio": (0.851, 0.02),
            "hops": (1.28, 0.1),
            "pairs_evaluated": (0.5 * asked, 0.25 * asked),
        },
    }
    rows = means(tmp_path, "task-network", {name: {"adaptation": name} for name in figures}, 6)
    for name, expected in figures.items():
        passing = [
            rule
            for rule, row in rows.iterrows()
            if all(abs(row[metric] - value) <= room for metric, (value, room) in expected.items())
        ]
        assert passing == [name]


@pytest.mark.slow
def test_the_workshop_gives_its_figure_only_if_it_learns(tmp_path):
    cases = {way: {"learning": way} for way in ("ljal", "none")}
    shares = means(tmp_path, "workshop", cases, 6)["profit_share"]
    assert ((shares - 0.812).abs() < 0.06).tolist() == [True, False]
