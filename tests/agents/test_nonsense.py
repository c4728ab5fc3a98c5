"""Nonsense fails loudly, and names the learner, file or option."""

import random

import numpy as np
import pytest

from coordlab.agents import LEARNERS, Learner, PairRule, register_learner, register_rule
from coordlab.experiments import load_sweep, solve
from coordlab.model import MODELS, CoordinationModel, InputError, Problem, load_plugins

MINE = (
    "from coordlab.agents import Learner, register_learner\n"
    "@register_learner('mine')\nclass Mine(Learner):\n    mark = {}\n"
)


class Idle(Learner):
    def forget(self): ...
    def learn(self, *_): ...
    def values(self):
        return np.zeros(self.n_actions)


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("values", [0, np.nan, 0, 0], "must be finite"),
        ("values", [0, np.inf, 0, 0], "must be finite"),
        ("values", [-np.inf] * 4, "must be finite"),
        ("values", [1, 2], "must return 4 numbers"),
        ("values", None, "must return 4 numbers"),
        ("probabilities", [100, 19, 0, 0], "add up to 1"),
        ("probabilities", [2, -1, 0, 0], "at least 0"),
        ("probabilities", [np.nan] * 4, "add up to 1"),
        ("choose", -1, "from 0 to 3"),
    ],
)
def test_a_learners_nonsense_gets_no_score(tab, method, answer, message):
    register_learner("odd")(type("Odd", (Idle,), {method: lambda *_: answer}))
    with pytest.raises(InputError, match=f"The learner 'odd', agent 1: .*{message}"):
        CoordinationModel(learner="odd").step()
    assert "The learner 'odd'" in tab("/coordination?learner=odd").frames(1)


def test_a_rules_nonsense_gets_no_score():
    methods = {"candidates": lambda _, agent: list(agent.neighbours), "decide": lambda *_: None}
    register_rule("odd")(type("Odd", (PairRule,), methods))
    with pytest.raises(InputError, match="The rule 'odd': decide"):
        MODELS["task-network"](adaptation="odd", window=1, steps=2).run_model()


def test_one_name_in_two_files_or_twice_in_one_is_refused(tmp_path):
    for name in "ann", "bo":
        (tmp_path / f"{name}.py").write_text(MINE.format(repr(name)))
    with pytest.raises(InputError, match=r"bo\.py, line 2: .*'mine' belongs to Mine in .*ann\.py"):
        load_plugins([tmp_path / "ann.py", tmp_path / "bo.py"])
    (tmp_path / "ann.py").write_text(MINE.format(1) + MINE.format(2))
    with pytest.raises(InputError, match="'mine' belongs to"):
        load_plugins([tmp_path / "ann.py"])
    assert LEARNERS["mine"].mark == "ann"


def test_a_plugin_is_always_its_latest_text(tmp_path):
    for mark in 1, 2, 1:
        (tmp_path / "mine.py").write_text(MINE.format(mark))
        load_plugins([tmp_path / "mine.py"])
        assert LEARNERS["mine"].mark == mark


@pytest.mark.parametrize(
    ("model", "method", "option"),
    [
        ("coordination", {"learner": "factored"}, {"temperature": 5}),
        ("coordination", {"learner": "factored"}, {"unseen": "zero"}),
        ("coordination", {"learner": "factored"}, {"step_size": 0.5}),
        ("graph-learning", {"method": "discover"}, {"meta_cooling": 0.5}),
        ("graph-learning", {"method": "bandit"}, {"probes": 5}),
        ("task-network", {"adaptation": "greedy"}, {"epsilon": 0.1}),
        ("task-network", {"adaptation": "learn-adapt"}, {"strangers": 3}),
        ("workshop", {"learning": "independent"}, {"max_partners": 3}),
    ],
)
def test_an_option_that_the_method_ignores_is_refused(model, method, option):
    ((slot, name),), (ignored,) = method.items(), option
    with pytest.raises(InputError, match=f"{slot}={name} does not use {ignored}"):
        MODELS[model](**method, **option)
    with pytest.raises(InputError, match=f"does not use {ignored}"):
        load_sweep({"model": model, "parameters": method | option})


def test_a_comparison_may_set_an_option_for_those_who_use_it(
    tab,
):
    grid = {"learner": ["ljal", "factored"], "temperature": 5}
    settings = load_sweep({"model": "coordination", "parameters": grid}).cases
    assert ["temperature" in each.scenario.chosen() for each in settings] == [True, False]
    viewer = tab("/coordination?learner=factored&temperature=5")
    assert viewer.message == "learner=factored does not use temperature."


def test_exact_takes_no_options_of_learning(root):
    with pytest.raises(InputError, match="does not use teams"):
        solve(root / "examples/problems/meetings.yaml", exact=True, teams=3)


def test_a_reward_function_that_is_not_repeatable_is_refused():
    noisy = Problem.from_function({"x": range(99), "y": range(99)}, lambda _: random.random())
    with pytest.raises(InputError, match="'function' is not repeatable"):
        CoordinationModel(problem=noisy)

    calls = iter(range(10**6))
    late = Problem.from_function({"x": range(2)}, lambda v: v["x"] + (next(calls) > 250))
    with pytest.raises(InputError, match="not repeatable"):
        CoordinationModel(problem=late, run_seed=1).run_model()
