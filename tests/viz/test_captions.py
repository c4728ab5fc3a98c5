"""A side's caption says what it really sees and what is done to it."""

import json

import pytest

from coordlab.experiments import sweep
from coordlab.experiments.conclusion import who_saw_what
from coordlab.model import CoordinationModel, Problem, model_type
from coordlab.viz.dashboard.runs.messages import Request, Screen
from coordlab.viz.dashboard.runs.run import Run
from coordlab.viz.dashboard.server.limits import ALONE


def captions(model, a, b):
    info = Run([model_type(model).prepare(x) for x in (a, a | b)], 1, ALONE).describe()
    return info.caption(0), info.caption(1)


@pytest.mark.parametrize("alone", [{"graph": "independent"}, {"graph": "random", "degree": 0}])
def test_agents_without_partners_see_no_partners_actions(alone):
    a, b = captions("coordination", alone, {"events": "5:link 1>2"})
    assert a.endswith("sees the team's reward · no interventions")
    assert b == "sees the team's reward, partners' actions · link 1>2 at play 5"


def test_a_caption_has_the_words_of_the_menus():
    a, b = captions("coordination", {"graph": "complete"}, {"learner": "factored", "noise": 2})
    assert a.startswith("seed 1 · learner: Local joint action (LJAL) · noise: 0")
    assert b.startswith("learner: Factored (ours) · noise: 2")


def test_a_frame_lists_the_interventions_that_were_skipped():
    scenario = CoordinationModel.prepare({"graph": "independent", "events": "2:cut 1-2"})
    reply = Run([scenario], 1, ALONE).answer(Request(steps=[1]))
    later = Run([scenario], 1, ALONE).answer(Request(steps=[2]))
    skipped = [json.loads(x)["frames"][0]["about"]["skipped"] for x in (reply, later)]
    assert skipped == [[[]], [[2]]]


def test_the_inspector_says_how_costs_become_rewards():
    problem = Problem.from_function({"x": [0, 1]}, lambda v: v["x"], objective="min")
    costs, plain = (CoordinationModel(problem=x, run_seed=1) for x in (problem, "clustered"))
    rows = [dict(x.inspect("agent", [1])["panels"][0]["rows"]) for x in (costs, plain)]
    assert [x.get("Its reward is") for x in rows] == ["minus the cost, rescaled", None]
    assert ["shift" in x.example_interventions() for x in (costs, plain)] == [False, True]


def test_a_shift_of_demand_counts_wherever_it_comes_from():
    values = {"n_agents": 8, "demand": "shifting", "steps": 40}
    assert captions("task-network", values, {"events": "5:shift; 9:shift; 9:add"}) == (
        "seed 1 · shift at step 20",
        "shift 3 times, add once",
    )


def test_the_timeline_marks_a_shift_that_a_parameter_makes():
    values = {"n_agents": 8, "demand": "shifting", "steps": 40, "events": "5:add"}
    info = Run([model_type("task-network").prepare(values)], 1, ALONE).describe()
    assert info.for_player(Screen(info.usual, 1))["marks"] == [5, 20]


def test_a_conclusion_tells_lone_learners_from_watching_ones(tmp_path):
    cases = [{"graph": "independent"}, {"graph": "complete"}, {"learner": "hysteretic"}]
    plan = {"model": "coordination", "runs": 2, "steps": 5, "cases": cases}
    assert who_saw_what(sweep(plan, tmp_path / "r")) == [
        "ljal without partners, hysteretic saw the team's reward.",
        "ljal saw the team's reward, partners' actions.",
    ]


def test_the_legend_says_when_constraints_are_left_out():
    few, many = (CoordinationModel(n_agents=n, run_seed=1) for n in (35, 36))
    assert (len(few.constraints()), len(many.constraints())) == (595, 600)
    assert "600" not in few.legend()["constraint"]
    assert "the 600 strongest" in many.legend()["constraint"]
