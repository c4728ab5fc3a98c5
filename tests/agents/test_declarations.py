"""A method declares its options and what it sees, and is given just that."""

import math

import numpy as np
import pandas as pd
import pytest

from coordlab.agents import (
    LEARNERS,
    RULES,
    Learner,
    Option,
    Sight,
    panels,
    register_learner,
    register_rule,
)
from coordlab.experiments import sweep
from coordlab.model import (
    CoordinationModel,
    GraphLearningModel,
    InputError,
    TaskNetworkModel,
    WorkshopModel,
    load_plugins,
)
from coordlab.model.coordination.channel import numbers_in


class Witness(Learner):
    def forget(self):
        self.seen, self.post = [], []

    def values(self):
        return np.zeros(self.n_actions)

    def observe(self, seen):
        self.seen.append(seen)

    def receive(self, messages):
        self.post.append(messages)


def played(kind=CoordinationModel, **values):
    model = kind(run_seed=1, **values)
    model.run_model()
    return model


def witness(**declared):
    return type("Witness", (Witness,), declared)


@pytest.fixture
def meetings(root):
    return root / "examples/problems/meetings.yaml"


def test_by_default_a_learner_sees_its_partners_and_the_team_reward_alone():
    model = played(learner=Witness, graph="1>3", steps=1)
    ((actions, reward),) = model.log
    assert model.learners[0].seen == [(actions[0], (actions[2],), reward, ())]
    assert model.learners[0].groups == ()


def test_group_rewards_add_up_to_the_teams(meetings):
    model = played(learner=witness(sees=Sight.GROUP_REWARDS), problem=meetings, noise=3, steps=1)
    parts = {}
    for learner in model.learners:
        (seen,) = learner.seen
        assert math.isnan(seen.reward)
        assert seen.partner_actions == ()
        assert all(learner.index in x.agents and x.table is None for x in learner.groups)
        parts |= {
            x: group.agents for group, x in zip(learner.groups, seen.group_rewards, strict=True)
        }
    assert sorted(parts.values()) == sorted(model.game.groups)
    assert sum(parts) == pytest.approx(model.log[0][1])


def test_a_learner_may_ask_for_tables_and_unscaled_rewards(meetings):
    kind = witness(sees=Sight.TEAM_REWARD | Sight.TABLES, scaled=False)
    model = played(learner=kind, problem=meetings, steps=1)
    planning = model.learners[0]
    assert planning.groups[0].table.tolist() == [0, -2, -4, -6]  # Minus 2 * (planning - 9).
    assert planning.seen[0].reward == -model.reward


def test_messages_go_to_partners_in_rounds():
    def send(self):
        return dict.fromkeys(self.partners, len(self.post))

    model = played(learner=witness(rounds=2, send=send), graph="1>2,3>2", steps=1)
    assert model.learners[1].post == [{0: 0, 2: 0}, {0: 1, 2: 1}]
    assert model.learners[0].post == [{}, {}]
    with pytest.raises(InputError, match="only to its partners"):
        played(learner=witness(rounds=1, send=lambda _: {6: 0}))
    assert WorkshopModel(learning=witness(rounds=1)).team.learners[0].post == [{}]
    with pytest.raises(InputError, match="only the team's reward"):
        WorkshopModel(learning="mgm")


@pytest.mark.parametrize(
    ("kind", "slot", "name"),
    [
        *((CoordinationModel, "learner", name) for name in LEARNERS),
        *(
            (WorkshopModel, "learning", name)
            for name in WorkshopModel.parameters_type.choices("learning")
            if name in LEARNERS
        ),
        *((TaskNetworkModel, "adaptation", name) for name in RULES),
    ],
)
def test_an_unchanged_subclass_runs_as_its_parent(kind, slot, name):
    registry = kind.parameters_type.slots[slot]
    values = {"steps": 60, "n_agents": 8} | ({} if slot == "learner" else {"window": 20})
    twin = played(kind, **values, **{slot: type("Twin", (registry[name],), {})})
    assert twin.row == played(kind, **values, **{slot: name}).row


@pytest.mark.parametrize(
    ("kind", "values", "option"),
    [
        (
            CoordinationModel,
            {"learner": "factored", "steps": 30, "n_agents": 5},
            {"random_plays": 3},
        ),
        (CoordinationModel, {"learner": "factored", "steps": 30, "n_agents": 5}, {"settling": 0.9}),
        (
            CoordinationModel,
            {"learner": "factored", "steps": 30, "n_agents": 5},
            {"refit_every": 100},
        ),
        (TaskNetworkModel, {"adaptation": "load-aware", "task_rate": 0.4}, {"overload": 1}),
        (TaskNetworkModel, {"adaptation": "load-aware", "task_rate": 0.4}, {"belief": 1}),
        (TaskNetworkModel, {"adaptation": "load-aware", "task_rate": 0.4}, {"overflow_weight": 99}),
    ],
)
def test_our_own_methods_constants_are_options(kind, values, option):
    values = {"steps": 120, "n_agents": 20} | values
    runs = [played(kind, **values, **more).datacollector.model_vars for more in ({}, option)]
    assert runs[0] != runs[1]


def test_a_plugins_option_works_everywhere(tab, root, tmp_path):
    load_plugins([root / "examples/frequency_maximum.py"])
    grid = {"problem": "climbing", "learner": ["ljal", "fmq"], "optimism": [0, 10]}
    results = sweep({"model": "coordination", "runs": 8, "seed": 1, "parameters": grid}, tmp_path)
    rewards, command = results.summary["reward"], results.summary["command"][3]
    assert rewards[0] == rewards[1] < rewards[3] > rewards[2]
    assert "--set optimism=10" in command

    viewer = tab("/coordination?learner=fmq&optimism=3")
    (field,) = (each for each in viewer.page.fields if each["name"] == "optimism")
    assert (field["high"], field["only_with"]) == (1000, {"learner": ["fmq"]})
    assert viewer.models[0].learners[0].optimism == 3
    with pytest.raises(InputError, match="optimism must be between 0 and 1,000"):
        CoordinationModel(learner="fmq", optimism=-1)

    small = {"learner": "fmq", "steps": 1, "trial_runs": 1, "final_runs": 2, "trial_plays": 30}
    assert len({played(GraphLearningModel, **small, optimism=x).reward for x in (0, 10)}) == 2
    assert (
        played(WorkshopModel, learning="fmq", optimism=2, steps=60).artisans[0].learner.optimism
        == 2
    )


def test_cases_with_different_options_share_one_table(root, tmp_path):
    load_plugins([root / "examples/frequency_maximum.py"])
    cases = [{"learner": "ljal"}, {"learner": "fmq", "optimism": 3}]
    sweep({"model": "coordination", "runs": 1, "steps": 2, "cases": cases}, tmp_path)
    assert pd.read_csv(tmp_path / "runs.csv")["optimism"].fillna(0).tolist() == [0, 3]


def test_an_option_whose_name_is_taken_gets_a_prefix():
    kind = witness(
        epsilon=Option(0.9, ""), window=Option(7, ""), mode=Option("a", "", choices="ab")
    )
    register_learner("mine")(kind)
    model = WorkshopModel(learning="mine", epsilon=0.1, learning_window=3)
    learner = model.artisans[0].learner
    assert (model.rule.epsilon, learner.epsilon, learner.window) == (0.1, 0.9, 3)
    with pytest.raises(InputError, match="Unknown mode 'c'"):
        WorkshopModel(learning="mine", mode="c")


def test_a_rule_declares_its_option_and_its_inspector():
    @register_rule("mine")
    class Mine(RULES["static"]):
        patience = Option(2, "Rounds to wait.", 0, 9)

        def inspect_agent(self, agent, name):
            return [panels.facts("Mine", {"Patience": self.patience})]

    shown = TaskNetworkModel(adaptation="mine", patience="5").inspect("agent", [1])["panels"]
    assert {"kind": "facts", "title": "Mine", "rows": [["Patience", "5"]]} in shown


@pytest.mark.parametrize("learning", ["factored", "fmq"])
def test_any_learner_copes_with_a_changing_workshop(root, learning):
    load_plugins([root / "examples/frequency_maximum.py"])
    events = "30:add; 50:remove 3; 90:shift; 95:add"
    model = WorkshopModel(learning=learning, events=events, steps=160, run_seed=1)
    while model.running:
        model.step()
        assert all(model.inspect("agent", [each.number]) for each in model.agents)
    assert {type(each.learner) for each in model.agents} == {LEARNERS[learning]}
    assert {each.unique_id for each in model.agents} == set(model.graph)


def test_a_learner_may_keep_its_own_things_under_plain_names():
    class Patient(LEARNERS["ljal"]):
        idle = Option(3, "How many plays to wait.", 0, 9)

        def forget(self):
            super().forget()
            self.replies = ["none yet"]

        def send(self):
            raise AssertionError("It has asked for no rounds of messages.")

    (model := CoordinationModel(learner=Patient, steps=3, run_seed=1)).run_model()
    assert model.setup.idle() & {"idle", "first_q"} == {"first_q"}


def test_a_value_that_may_have_been_meant_for_an_option_gets_a_note():
    class Slow(LEARNERS["ljal"]):
        delay = Option(0, "Plays before it learns.", 0, 9)

    (note,) = CoordinationModel.prepare({"learner": Slow, "delay": 2}).notes
    assert "learner_delay" in note
    assert not CoordinationModel.prepare({"learner": Slow, "learner_delay": 2}).notes
    assert not WorkshopModel.prepare({"learning": "self-wiring", "max_partners": 2}).notes


def test_a_message_may_be_any_object():
    flag, note = Sight.PARTNERS | Sight.TABLES, {"value": 1.0}
    sender = CoordinationModel(run_seed=1).learners[0]
    note["itself"] = note
    assert [numbers_in(x) for x in (flag, (flag, 1.0), [sender, 2], note)] == [1, 2, 2, 2]


def test_a_subclass_that_measures_a_built_in_metric_itself_gets_its_curve(tmp_path):
    class Counted(CoordinationModel):
        metric_names = (*CoordinationModel.metric_names, "messages")

        def measure(self):
            return super().measure() | {"messages": 7 * self.steps}

    results = sweep({"model": Counted, "runs": 1, "seed": 1, "steps": 2}, tmp_path, jobs=1)
    assert results.curves["messages"].tolist() == [7, 14]
