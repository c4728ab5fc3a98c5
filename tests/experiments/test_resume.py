"""A folder never mixes experiments: resuming gives what a fresh folder would, or refuses."""

import json
import shutil

import numpy as np
import pytest

from coordlab.agents import Learner, register_learner
from coordlab.agents.tasks.settings import Settings
from coordlab.experiments import Results, sweep
from coordlab.model import InputError, Problem, load_plugins

SPEC = {"model": "coordination", "runs": 10, "seed": 1, "steps": 20}
PLUGIN = """
from pathlib import Path
from coordlab.agents import Learner, register_learner

@register_learner("mine")
class Mine(Learner):
    def forget(self):
        if self.model.run_seed % 2:
            self.best = int(Path(__file__).with_name("odd.txt").read_text())
        else:
            self.best = 0
    def values(self): return [1e6 * (k == self.best) for k in range(self.n_actions)]
    def learn(self, *_): pass
"""


def mine(runs=10, **more):
    return SPEC | {"runs": runs, "parameters": {"learner": "mine", "problem": "climbing"}} | more


def define(favourite):
    @register_learner("mine")
    class Mine(Learner):
        def forget(self): ...
        def learn(self, *_): ...
        def values(self):
            return 1e6 * np.eye(3)[favourite(self.model.run_seed)]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "odd.txt").write_text("1")
    load_plugins([tmp_path / "mine.py"])
    return tmp_path / "mine.py"


def test_an_edited_class_is_refused_until_forced(tmp_path):
    define(lambda _: 0)
    sweep(mine(), tmp_path)
    before = contents(tmp_path)
    define(lambda _: 2)
    with pytest.raises(InputError, match=r"now give another reward.*--force"):
        sweep(mine(20), tmp_path)
    assert contents(tmp_path) == before
    assert sweep(mine(20), tmp_path, force=True).runs["reward"].tolist() == [5] * 20


def test_an_edit_that_touches_one_run_of_many_is_found(tmp_path):
    define(lambda _: 0)
    for runs in range(2, 12, 2):
        seeds = sweep(mine(runs), tmp_path).runs["run_seed"]
    define(lambda seed, rare=int(seeds[5]): int(seed == rare))
    with pytest.raises(InputError, match="now give another reward"):
        sweep(mine(20), tmp_path)


def test_a_plugins_changed_data_file_is_refused(plugin, tmp_path):
    sweep(mine(), tmp_path / "out")
    (tmp_path / "odd.txt").write_text("2")
    with pytest.raises(InputError, match="a file that it reads has changed"):
        sweep(mine(20), tmp_path / "out")


def test_a_comment_in_a_plugin_costs_no_runs(plugin, tmp_path):
    first = sweep(mine(), tmp_path / "out").settings
    before = contents(tmp_path / "out/parts")
    plugin.write_text(f"# A remark.\n{PLUGIN}")
    load_plugins([plugin])
    resumed = sweep(mine(20), tmp_path / "out")
    assert resumed.settings[0]["own_code"] == first[0]["own_code"]
    assert before.items() < contents(tmp_path / "out/parts").items()
    assert resumed.runs.equals(sweep(mine(20), tmp_path / "fresh").runs)


def test_a_change_in_coordlab_is_refused(tmp_path, monkeypatch):
    spec = SPEC | {"model": "workshop", "runs": 2}
    sweep(spec, tmp_path)
    monkeypatch.setattr(Settings, "payment", lambda *_: 1.0)
    with pytest.raises(InputError, match="now give another profit"):
        sweep(spec | {"runs": 3}, tmp_path)


def test_a_released_folder_with_a_corrected_metric_is_refused(root, tmp_path):
    released = root / "tests/fixtures/released"
    folder = shutil.copytree(released / "folders/workshop", tmp_path / "old")
    with pytest.raises(InputError, match="now give another profit_share"):
        sweep(released / "sweeps/workshop.toml", folder)


def test_a_parameter_that_the_folder_lacks_had_its_default(tmp_path):
    sweep(SPEC, tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    for part in "identity", "parameters":
        del manifest["settings"][0][part]["noise"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"its noise is 0\.0, not 500"):
        sweep(SPEC | {"parameters": {"noise": 500}}, tmp_path)
    assert len(sweep(SPEC | {"runs": 12}, tmp_path).runs) == 12


def test_two_reward_functions_of_one_scale_are_told_apart(tmp_path):
    domains, probed = {"x": range(30), "y": range(30)}, set()
    _ = Problem.from_function(domains, lambda v: probed.add(tuple(v.values())) or 0).scale

    def hidden(prize):
        def reward(v):
            return v["x"] + prize * (tuple(v.values()) not in probed)

        return SPEC | {"parameters": {"problem": Problem.from_function(domains, reward)}}

    sweep(hidden(0), tmp_path)
    with pytest.raises(InputError, match="now give another reward"):
        sweep(hidden(100), tmp_path)


def test_failed_runs_are_tried_again(plugin, tmp_path):
    (tmp_path / "odd.txt").unlink()
    assert sweep(mine(), tmp_path / "out").failed == 5
    (tmp_path / "odd.txt").write_text("1")
    assert sweep(mine(), tmp_path / "out").runs.equals(sweep(mine(), tmp_path / "fresh").runs)


def test_no_flipped_bit_changes_a_result(tmp_path):
    expected = sweep(SPEC, tmp_path).runs
    (path,) = tmp_path.glob("parts/*.runs.parquet")
    sound, noticed = path.read_bytes(), 0
    for place in range(0, len(sound), 7):
        path.write_bytes(
            sound[:place] + bytes([sound[place] ^ 1 << place % 8]) + sound[place + 1 :]
        )
        try:
            assert Results(tmp_path).runs.equals(expected)
        except InputError:
            noticed += 1
    assert noticed > 100


@pytest.mark.parametrize("kind", ["runs", "curves", "series"])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_damaged_part_is_computed_again(tmp_path, kind, deleted):
    spec = SPEC | {"series": True}
    sweep(spec, tmp_path)
    before = contents(tmp_path)
    (path,) = tmp_path.glob(f"parts/*.{kind}.parquet")
    path.write_bytes(before[path][:80] + bytes([before[path][80] ^ 16]) + before[path][81:])
    if deleted:
        path.unlink()
    sweep(spec, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("text", ['{"format": 1}', "[]", '{"format": "x"}', ""])
def test_a_foreign_manifest_is_refused_and_kept(tmp_path, text):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(InputError, match="not a results folder"):
        sweep(SPEC, tmp_path)
    assert (tmp_path / "manifest.json").read_text() == text
