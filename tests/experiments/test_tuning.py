"""Tuning is equal, repeatable and on seeds of its own, and its file scores as the original does."""

import math
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import nullcontext

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

from coordlab.agents import Option, TuningRange
from coordlab.cli.main import main
from coordlab.experiments import Results, load_sweep, sweep, tune
from coordlab.experiments.conclusion import conclusion
from coordlab.experiments.experiment import MAX_RUNS
from coordlab.experiments.tuning.space import spaces
from coordlab.experiments.tuning.study import tuning_seed
from coordlab.model import MODELS, CoordinationModel, InputError, load_plugins, run_seeds
from coordlab.model.core import progress

SMALL = {"model": "coordination", "runs": 2, "seed": 1, "steps": 10, "engine": "mesa"}
BOWL = """
from coordlab.model import LabModel, Parameters, parameter, register_model

class Knobs(Parameters):
    x: float = parameter(0.9, "Best at 0.3.", 0, 1, tune=True)
    limit: float = parameter(1.0, "Runs fail if x is above this.")

@register_model("bowl")
class Bowl(LabModel):
    parameters_type = Knobs
    metric_names = ("height", "depth", "nothing")
    cost_names = ("depth",)
    def build(self): pass
    def advance(self):
        if self.params.x > self.params.limit:
            raise ValueError("too far")
    def measure(self):
        gap = abs(self.params.x - 0.3)
        return {"height": -gap, "depth": gap, "nothing": None}
"""


@pytest.fixture
def bowl(tmp_path):
    (tmp_path / "bowl.py").write_text(BOWL)
    load_plugins([tmp_path / "bowl.py"])
    return {"model": "bowl", "runs": 1, "seed": 1, "steps": 1}


def cases(path):
    return tomllib.loads(path.read_text())["cases"]


def outputs(folder):
    return [(folder / name).read_text() for name in ("tuned.toml", "trials.csv")]


def space(table=None, **values):
    return spaces([CoordinationModel.prepare(values)], table or {}, 1)[0]


@pytest.mark.parametrize("metric", ["height", "depth"])
def test_it_finds_a_known_best_value_in_the_metrics_direction(bowl, metric, tmp_path):
    (case,) = cases(tune(bowl | {"metric": metric}, tmp_path / "out", trials=25))
    assert case["x"] == pytest.approx(0.3, abs=0.05)


def test_a_problem_of_costs_is_minimised(tmp_path):
    tune(SMALL | {"parameters": {"problem": "colouring", "n_agents": 6}}, tmp_path, trials=5)
    table = pd.read_csv(tmp_path / "trials.csv")
    assert table.reward[table.best].item() == table.reward.min() < table.reward.max()


def test_trials_are_equal_and_begin_with_the_defaults(tmp_path):
    study = SMALL | {"cases": [{"cooling": 0.5}, {"learner": "mats"}, {"learner": "dsa"}]}
    path = tune(study, tmp_path / "out", trials=4)
    table = pd.read_csv(tmp_path / "out/trials.csv")
    assert table.groupby("setting").size().tolist() == [4, 4, 4]
    plain = sweep(study | {"seed": tuning_seed(1)}, tmp_path / "plain").summary
    assert table.reward[table.trial == 0].tolist() == pytest.approx(plain.reward.tolist())
    assert cases(path)[0]["cooling"] == 0.5
    assert "cooling" not in table
    again = tomllib.loads(path.read_text()) | {"seed": tuning_seed(1)}
    scored = sweep(again, tmp_path / "again").summary
    assert scored.reward.tolist() == pytest.approx(table.reward[table.best].tolist())


def test_no_sweep_can_reach_the_tuning_seeds(tmp_path):
    study = {name: value for name, value in SMALL.items() if name != "seed"}
    path = tune(study, tmp_path, trials=1)
    seed = load_sweep(path).seed
    used = Results(tmp_path / "trials/0000").runs.run_seed.tolist()
    assert used == run_seeds(seed, MAX_RUNS, MAX_RUNS + 2).tolist()
    assert load_sweep(tune(study, tmp_path, trials=2)).seed == seed
    with pytest.raises(InputError, match="runs must be between"):
        load_sweep(study | {"runs": MAX_RUNS + 1})


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"baseline": {"n_agents": 4}},
        {"baseline": {"name": "b"}, "cases": [{"name": "a"}, {"name": "b", "learner": "dsa"}]},
        {"baseline": {"n_agents": 4}, "cases": [{"graph": "complete"}, {"learner": "dsa"}]},
        {"baseline": {"unseen": "skip"}, "cases": [{"degree": 1}, {"unseen": "skip"}]},
    ],
)
def test_the_tuned_file_keeps_labels_and_baselines(more, tmp_path):
    grid = {"problem": "bandit", "n_agents": [3, 4]}
    study = SMALL | {"runs": 1, "parameters": grid} | more
    before, after = load_sweep(study), load_sweep(tune(study, tmp_path, trials=1))
    assert [(x.label, x.baseline) for x in after.cases] == [
        (x.label, x.baseline) for x in before.cases
    ]


def test_the_tuned_file_finds_its_files_from_anywhere(tmp_path, root, monkeypatch):
    shutil.copytree(root / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    source = "examples/sweeps/own_problem.toml"
    wanted = [x.scenario.problem.fingerprint for x in load_sweep(source).cases]
    path = tune(source, "deep/out", trials=1, runs=1).resolve()
    monkeypatch.chdir(root)
    assert [x.scenario.problem.fingerprint for x in load_sweep(path).cases] == wanted


def test_a_file_keeps_its_name_in_labels_and_conclusions(tmp_path, root):
    problems = ["problems/meetings.yaml", "problems/crossing.csv"]
    grid = {"problem": problems, "learner": ["ljal", "dsa"]}
    study = SMALL | {"files_in": str(root / "examples"), "parameters": grid}
    results = sweep(tune(study, tmp_path, trials=1, jobs=1), tmp_path / "scores", jobs=1)
    assert results.summary["setting"].tolist() == [x.label for x in load_sweep(study).cases]
    assert "At problem=problems/meetings.yaml" in " ".join(conclusion(results))


def test_settings_that_tuning_has_parted_are_still_rivals(bowl, tmp_path):
    cases = [{"name": "a", "x": 0.9}, {"name": "b", "x": 0.9}, {"name": "c", "x": 0.3}]
    study = bowl | {"runs": 30, "cases": cases}
    assert "[c] is left out: no other setting has the same x." in conclusion(sweep(study, tmp_path))
    assert "[c] has the highest" in conclusion(sweep(study | {"tuned": ["x"]}, tmp_path))[0]
    assert load_sweep(tune(bowl, tmp_path / "out", trials=1)).tuned == ["x"]


def test_a_resumed_tunings_bar_never_runs_ahead(bowl, tmp_path):
    study = bowl | {"cases": [{"limit": 1}, {"limit": 2}]}
    tune(study, tmp_path / "out", trials=2, jobs=1)
    shares = []
    token = progress.display.set(lambda *_: nullcontext(shares.append))
    tune(study, tmp_path / "out", trials=8, jobs=1)
    progress.display.reset(token)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_an_edited_tuned_file_is_not_replaced(bowl, tmp_path):
    path = tune(bowl, tmp_path / "out", trials=2)
    path.write_text(edited := path.read_text().replace("runs = 1", "runs = 200"))
    with pytest.raises(InputError, match="has been edited"):
        tune(bowl, tmp_path / "out", trials=3)
    assert path.rename(tmp_path / "mine.toml").read_text() == edited
    assert load_sweep(tune(bowl, tmp_path / "out", trials=3)).runs == 1


def test_a_trial_cannot_win_by_its_lucky_runs_alone(bowl, tmp_path):
    lucky = '"nothing": None if self.params.x < 0.5 and self.run_seed % 2 else -self.params.x'
    (tmp_path / "bowl.py").write_text(BOWL.replace('"nothing": None', lucky))
    load_plugins([tmp_path / "bowl.py"])
    (case,) = cases(tune(bowl | {"metric": "nothing", "runs": 2}, tmp_path / "out", trials=8))
    assert case["x"] >= 0.5
    assert "nothing is undefined in 1 of 2 runs" in (tmp_path / "out/trials.csv").read_text()


def test_more_trials_continue_and_a_damaged_round_is_mended(bowl, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    tune(bowl, whole, trials=13)
    tune(bowl, parts, trials=11)
    kept = next(parts.glob("trials/0002/parts/*.runs.parquet"))
    stamp = kept.stat().st_mtime_ns
    next(parts.glob("trials/0003/parts/*.runs.parquet")).write_bytes(b"damaged")
    heard = []
    tune(bowl, parts, trials=13, progress=lambda *counts: heard.append(counts))
    assert outputs(parts) == outputs(whole)
    assert kept.stat().st_mtime_ns == stamp
    assert heard == sorted(heard)
    assert heard[-1] == (13, 13)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 2}, "seed is 1, not 2"),
        ({"metric": "depth"}, "metric is height"),
        ({"parameters": {"limit": 2}}, "limit is 1.0, not 2.0"),
        ({"tune": {"x": [0, 0.5]}}, "x is 0 to 1, not 0 to 0.5"),
    ],
)
def test_a_changed_file_is_noticed(bowl, change, reason, tmp_path):
    tune(bowl, tmp_path / "out", trials=2)
    with pytest.raises(InputError, match=reason):
        tune(bowl | change, tmp_path / "out", trials=2)
    tune(bowl | change, tmp_path / "out", trials=2, force=True)
    tune(bowl | change, tmp_path / "new", trials=2)
    assert outputs(tmp_path / "out") == outputs(tmp_path / "new")


def test_an_edit_that_changes_only_later_trials_is_noticed(bowl, tmp_path):
    tune(bowl, tmp_path / "out", trials=4)
    (tmp_path / "bowl.py").write_text(BOWL.replace("-gap,", "-gap * (self.params.x == 0.9),"))
    load_plugins([tmp_path / "bowl.py"])
    with pytest.raises(InputError, match="now give another height"):
        tune(bowl, tmp_path / "out", trials=4)


def test_failed_trials_are_listed_and_cannot_win(bowl, tmp_path, caplog):
    (case,) = cases(tune(bowl | {"parameters": {"limit": 0.25}}, tmp_path / "out", trials=15))
    table = pd.read_csv(tmp_path / "out/trials.csv")
    assert table.error.notna().tolist() == (table.x > 0.25).tolist()
    assert case["x"] == table.x[table.x <= 0.25].max()
    assert "trials failed: ValueError: too far" in caplog.text


def test_defaults_outside_the_files_range_cannot_win(bowl, tmp_path):
    (case,) = cases(tune(bowl | {"ranges": {"x": [0.95, 1]}}, tmp_path / "out", trials=3))
    assert 0.95 <= case["x"] <= 1


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"tune": {"y": [0, 1]}}, "Unknown parameter to tune 'y'"),
        ({"tune": {"x": [0, 2]}}, "x must be between 0 and 1"),
        ({"tune": {"x": [0, 1]}, "parameters": {"x": 0.5}}, "no setting can tune x"),
        ({"model": "coordination", "parameters": {"graph": nx.path_graph(7)}}, "Save it as a file"),
        ({"metric": "nothing"}, "nothing has no value in any run"),
        ({"design": "latin", "ranges": {"x": [0, 1]}}, "design cannot be tuned"),
    ],
)
def test_bad_input_is_refused(bowl, more, message, tmp_path):
    with pytest.raises(InputError, match=message):
        tune(bowl | more, tmp_path / "out", trials=2)


def test_other_peoples_files_stay(bowl, tmp_path):
    (tmp_path / "trials/0001").mkdir(parents=True)
    with pytest.raises(InputError, match="not ours to replace"):
        tune(bowl, tmp_path, force=True)


def test_ranges_follow_the_setting():
    default = CoordinationModel.prepare({"problem": "chain"}).params
    axes = space(problem="chain")
    assert axes["temperature"].at(1) == pytest.approx(10 * default.temperature, rel=0.01)
    assert math.log(axes["cooling"].at(0), default.cooling) == pytest.approx(0.1, rel=0.01)
    narrow, wide = (space(learner="mauce", sigma=x)["reward_range"].at(1) for x in (1, 100))
    assert wide == pytest.approx(100 * narrow, rel=0.01)
    assert "temperature" not in space(learner="mats") | space({"temperature": False})
    assert space({"first_q": [0, 10]})["first_q"].at(0.5) == 5
    assert space({"step_size": {"choices": ["none", 0.5]}})["step_size"].start == 0.25


@pytest.mark.parametrize(
    ("option", "tried"),
    [
        (Option(0.5, "", 0, 1), "0 to 1"),
        (Option(10.0, "", 0, 1e9), "0.1 to 1000 (log)"),
        (Option(3, ""), "1 to 300 (log)"),
        (Option(None, "", 1e-3, 1), "0.001 to 1 (log), or none"),
        (Option(True, ""), "False or True"),
        (Option(1.0, "", 0, 5, tune=(2, 9)), "2 to 5"),
        (Option(4.0, "", tune=TuningRange(0.5, 2, relative="default")), "2 to 8"),
        (Option(1.0, "", tune=False), "None"),
        (Option("text", ""), "None"),
    ],
)
def test_a_plugins_range(option, tried):
    learner = type("Mine", (CoordinationModel.prepare({}).learner,), {"knob": option})
    assert str(space(learner=learner).get("knob")) == tried


@pytest.mark.parametrize("name", ["coordination", "graph-learning", "task-network", "workshop"])
def test_every_built_in_method_accepts_its_ranges(name):
    model = MODELS[name]
    for slot, methods in model.parameters_type.slots.items():
        for method in model.parameters_type.choices(slot):
            for option in methods[method].declared().values():
                assert option.choices or option.tune is not True
            scenario = model.prepare({slot: method})
            (axes,) = spaces([scenario], {}, 1)
            assert all(axis.start is not None for axis in axes.values())
            for share in 0, 1:
                scenario.with_values({option: axis.at(share) for option, axis in axes.items()})


def test_the_command_says_what_it_did(bowl, tmp_path):
    file = tmp_path / "bowl.toml"
    file.write_text(
        'model = "bowl"\nruns = 1\nsteps = 1\n[[cases]]\nx = 0.5\n[[cases]]\nlimit = -1'
    )
    words = ["tune", file, "--out", tmp_path / "out", "--trials", 2]
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 1
    for text in "highest height", "nothing to tune", "optimistic", "--plugin", "every trial failed":
        assert text in result.output


@pytest.mark.slow
def test_a_killed_tuning_on_two_cores_ends_as_one_on_one_core(tmp_path):
    file, out = tmp_path / "study.toml", tmp_path / "killed"
    file.write_text(
        'model = "coordination"\nruns = 4\nseed = 1\nsteps = 30\nengine = "mesa"\n'
        '[parameters]\nlearner = ["ljal", "hysteretic"]'
    )
    command = [sys.executable, "-c", "from coordlab.cli.main import main; main()", "tune", file]
    with subprocess.Popen([*command, "--out", out, "--trials", "14", "--jobs", "2"]) as process:
        while not (out / "trials/0003").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    assert not (out / "tuned.toml").exists()
    tune(file, out, trials=14, jobs=2)
    tune(file, tmp_path / "whole", trials=14, jobs=1)
    assert outputs(out) == outputs(tmp_path / "whole")
