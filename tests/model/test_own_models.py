"""Models as people write them, off the path of the how-to."""

import mesa
import networkx as nx
import pytest

from coordlab.agents import Option
from coordlab.agents.coordination.learner import LEARNERS
from coordlab.experiments import sweep
from coordlab.model import MODELS, InputError, LabModel, Pair, Parameters, intervention, parameter
from coordlab.model.problems.problem import Problem

BONUS = {3: 0}


class Size(Parameters):
    n_agents: int = parameter(5, "Agents.", 1, 100)


class Walk(LabModel):
    parameters_type = Size
    metric_names = ("x",)

    def build(self):
        self.x = 0.0
        mesa.Agent.create_agents(self, self.params.n_agents)

    def advance(self):
        self.x += self.random.random()

    def measure(self):
        return {"x": self.x}

    @intervention("link 1-2")
    def link(self, pair: Pair):
        self.connect(pair.source, pair.target)


def spec(model, **more):
    return {"model": model, "runs": 6, "steps": 10, "seed": 1} | more


def test_a_pair_holds_ids():
    model = Walk(ids="0|1|2|3|4")
    model.intervene("link 0-1")
    assert set(model.graph.edges) == {(0, 1), (1, 0)}


def test_an_event_may_name_an_agent_that_is_born_later():
    class Growing(Walk):
        def advance(self):
            mesa.Agent(self)

    model = Growing(steps=3, events="1:link 1-6")
    model.run_model()
    assert model.graph.has_edge(6, 1)


def test_runs_that_end_early_keep_their_last_value_and_their_folder(tmp_path):
    class Short(Walk):
        def advance(self):
            super().advance()
            self.running = self.x < 2

    results = sweep(spec(Short), tmp_path)
    assert results.curves["x"].iloc[-1] == pytest.approx(results.summary["x"][0])
    with pytest.raises(InputError, match="already holds runs up to 6"):
        sweep(spec(Short, runs=2), tmp_path)


def test_a_retry_never_replaces_good_runs_by_failures(tmp_path):
    class Fragile(Walk):
        def advance(self):
            if self.run_seed == 1 or (tmp_path / "broken").exists():
                raise OSError("no data")
            super().advance()

    assert sweep(spec(Fragile), tmp_path / "out").failed == 1
    (tmp_path / "broken").touch()
    with pytest.raises(InputError, match="now fail"):
        sweep(spec(Fragile), tmp_path / "out")
    (tmp_path / "broken").unlink()
    assert sweep(spec(Fragile), tmp_path / "out").failed == 1


def test_an_edit_to_a_table_of_constants_replays_every_setting(tmp_path, monkeypatch):
    class Paid(Walk):
        def advance(self):
            self.x += BONUS.get(self.params.n_agents, 0)

    many = spec(Paid, runs=1, steps=1, parameters={"n_agents": list(range(1, 81))})
    sweep(many, tmp_path, jobs=1)
    monkeypatch.setitem(BONUS, 3, 100)
    with pytest.raises(InputError, match=r"n_agents=3\] now give another x"):
        sweep(many, tmp_path, jobs=1)


def test_a_huge_penalty_does_not_hide_an_edit(tmp_path):
    def with_factor(k):
        problem = Problem.from_function(
            {"x": range(3), "y": range(3)}, lambda a: -1e15 if a["x"] == a["y"] else k * a["x"]
        )
        return spec("coordination", runs=30, parameters={"problem": problem})

    sweep(with_factor(1), tmp_path, jobs=1)
    with pytest.raises(InputError, match="now give another"):
        sweep(with_factor(100), tmp_path, jobs=1)


def test_an_infinite_metric_fails_the_run(tmp_path):
    class Endless(Walk):
        def advance(self):
            self.x = float("inf")

    for _ in range(2):
        assert sweep(spec(Endless), tmp_path).failed == 6


@pytest.mark.parametrize("name", ["failed", "runs", "error", "finished", "n_agents"])
def test_a_metric_cannot_take_another_columns_name(name):
    with pytest.raises(InputError, match=f"column '{name}' already"):
        type("Clash", (Walk,), {"metric_names": (name,)})


def test_a_models_own_figure_goes_before_the_graphs():
    own = type("Own", (Walk,), {"measure": lambda _: {"x": 0, "mean_degree": 1.5}})
    assert own().row["mean_degree"] == 1.5


def test_mesa_habits_work_or_are_explained():
    with pytest.raises(InputError, match=r"advance\(\) in place of step"):
        type("Stepping", (LabModel,), {"step": lambda _: None})
    with pytest.raises(InputError, match="choices must be words"):
        Option(2, "Depth.", choices=(1, 2))
    model = Walk()
    model.space = own = object()
    assert model.space is own
    for agent, action in zip(model.agents, "abaca", strict=True):
        agent.number, agent.action = 99, action
    assert [node[:2] for node in model.snapshot()["nodes"]] == [
        (1, 0),
        (2, 1),
        (3, 0),
        (4, 2),
        (5, 0),
    ]


def test_a_plugins_option_leaves_a_built_in_name_alone(monkeypatch):
    plugin = type(
        "Prober", (LEARNERS["ljal"],), {"probes": Option(5, "Its own."), "name": "prober"}
    )
    monkeypatch.setitem(LEARNERS, "prober", plugin)
    model = MODELS["graph-learning"](
        method="discover", probes=7, learner="prober", learner_probes=9
    )
    assert (model.params.probes, model.setup.options("learner")["probes"]) == (7, 9)


def test_graphs_of_one_size_are_different_settings(tmp_path):
    graphs = [nx.path_graph(5), nx.star_graph(4)]
    results = sweep(spec("task-network", runs=1, parameters={"network": graphs}), tmp_path)
    assert results.summary["setting"].nunique() == 2
