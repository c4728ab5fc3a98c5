"""`solve` with a budget: every call counts, none is lost, and luck is not reported as fact."""

import itertools
import json

import numpy as np
import pytest

from coordlab.experiments import solve
from coordlab.experiments.black_box import learner_for
from coordlab.experiments.interactions import interacting
from coordlab.model import InputError, Problem

DOMAINS = dict.fromkeys("abcde", range(3))


class Cost:
    """The lowest cost is 0. Only a with b, and less strongly c with d, interact."""

    def __init__(self, noise=0.0, fails_at=None, error=None):
        self.noise, self.rng, self.calls = noise, np.random.default_rng(0), []
        self.fails_at, self.error = fails_at, error

    def true(self, v):
        return 6 * (v["a"] != v["b"]) + 3 * (v["c"] != v["d"]) + v["a"] + v["c"] + v["e"]

    def __call__(self, v):
        if len(self.calls) == self.fails_at:
            self.fails_at = None
            raise self.error
        self.calls.append((v, self.true(v) + self.rng.normal(0, self.noise)))
        return self.calls[-1][1]


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("budget", [1, 2, 3, 4, 7, 10, 11, 13, 37, 101])
def test_every_call_counts_against_the_budget(budget, noise):
    cost = Cost(noise)
    found = solve(Problem.from_function(DOMAINS, cost, "min"), budget=budget, seed=1)
    json.dumps(found.plain(), allow_nan=False)
    assert found.history == cost.calls
    assert found.plays == len(cost.calls) <= budget
    assert found.stopped is None


def test_the_best_assignment_and_the_pairs_are_found():
    found = solve(Cost(), DOMAINS, budget=150, objective="min", seed=1)
    assert found.plain()["assignment"] == dict.fromkeys(DOMAINS, 0)
    assert found.measured[:2] == (0, 0)
    spread = np.eye(3).std()
    assert found.interactions == [
        ("a", "b", pytest.approx(6 * spread)),
        ("c", "d", pytest.approx(3 * spread)),
    ]


def test_a_long_noisy_search_is_by_self_wiring_and_keeps_its_budget():
    cost = Cost(1)
    found = solve(cost, DOMAINS, budget=501, objective="min", seed=1)
    assert "self-wiring" in found.notes[0]
    assert (len(cost.calls), cost.true(found.plain()["assignment"])) == (501, 0)
    assert [pair[:2] for pair in found.interactions] == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("sizes", [(1,), (5,), (1, 2, 1), (2, 3, 2), (30, 2)])
def test_a_small_space_is_searched_whole_whatever_the_function(sizes):
    table = np.random.default_rng(0).normal(size=sizes)
    domains = {str(i): range(size) for i, size in enumerate(sizes)}
    found = solve(lambda v: table[tuple(v.values())], domains, budget=90, seed=1)
    assert found.plain()["value"] == table.max()
    assert found.plays <= table.size + 3


def test_the_value_of_pure_noise_is_not_its_luckiest_draw():
    rng, domains = np.random.default_rng(0), dict.fromkeys("abcd", range(30))
    found = [solve(lambda v: rng.normal(), domains, budget=100, seed=k).measured for k in range(40)]
    assert abs(np.mean([each.value for each in found])) < 0.25  # The luckiest is about 2.5.
    assert sum(abs(each.value) < each.ci95 for each in found) >= 35
    assert "after the assignment was chosen" in found[0].basis


def test_chance_pairs_are_not_listed():
    rng, listed = np.random.default_rng(0), 0
    for _ in range(30):
        actions = rng.integers(0, 3, (200, 12))
        rewards = actions.sum(1) + rng.normal(size=200)
        calls = list(zip(map(tuple, actions.tolist()), rewards, strict=True))
        listed += len(interacting([3] * 12, calls))
    assert listed <= 1  # Tests at 5% each would list 99.


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError("the rig is off")])
def test_a_stopped_search_keeps_its_calls_and_resumes(error):
    settings = {"budget": 60, "objective": "min"}
    whole = solve(Cost(1), DOMAINS, seed=1, **settings)
    cost = Cost(1, 31, error)
    with pytest.warns(UserWarning, match="stopped after 31 calls"):
        part = solve(cost, DOMAINS, seed=1, **settings)
    assert (part.stopped, part.history) == (error, whole.history[:31])
    assert "may be lucky" in part.measured.basis
    with pytest.raises(InputError, match="same problem, budget and seed"):
        solve(cost, DOMAINS, seed=2, resume=part, **settings)
    for domains, objective in (DOMAINS, "max"), (dict(reversed(DOMAINS.items())), "min"):
        with pytest.raises(InputError, match="same problem, domains and objective"):
            solve(cost, domains, resume=part, **settings | {"objective": objective})
    assert solve(cost, DOMAINS, resume=part, **settings).plain() == whole.plain()
    assert cost.calls == whole.history


def test_an_error_in_the_first_call_is_raised():
    with pytest.raises(KeyError):
        solve(lambda v: v["typo"], DOMAINS, budget=10)


def test_a_random_function_is_drawn_once_for_each_call():
    count = itertools.count()
    problem = Problem.from_random_function(
        {"x": [0, 9]}, lambda v, rng: rng.normal(v["x"]) + 0 * next(count), "min"
    )
    assert (before := next(count)) == 0
    assert solve(problem, budget=21, seed=1).plain()["assignment"] == {"x": 0}
    assert next(count) - before - 1 == 21


def test_the_method_follows_the_size_and_the_budget():
    def name(*given):
        return getattr(learner_for(*given), "name", None)

    assert name([4] * 7, 200, False) == "factored"
    assert name([4] * 30, 1000, False) == name([4] * 30, 1500, True) == "self-wiring"
    assert name([4] * 30, 200, False) is name([50] * 3, 10**5, False) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budget": 0}, "whole number"),
        ({"budget": 2.5}, "whole number"),
        ({}, "need a function and a budget"),
        ({"budget": 9, "domains": None}, "function with domains"),
        ({"budget": 9, "teams": 2}, "does not use teams"),
        ({"budget": 9, "parameters": {"noise": 1}}, "does not use noise"),
        ({"budget": 9, "objective": "least"}, "objective"),
    ],
)
def test_bad_settings_are_refused_before_any_call(settings, message):
    with pytest.raises(InputError, match=message):
        solve(cost := Cost(), **{"domains": DOMAINS} | settings)
    assert not cost.calls


def test_the_command_takes_a_budget(in_process, root):
    words = "solve", str(root / "examples/problems/meetings.yaml"), "--budget", "41", "--seed", "1"
    found = json.loads(in_process(*words, "--json").stdout)
    assert found["plays"] <= 41
    assert found["gap"] == abs(found["value"] - found["optimum"])
    assert "interact" in in_process(*words).stdout
