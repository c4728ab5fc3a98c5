"""Functions run as plain Python until compiling pays, with the same results either way."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from coordlab.agents import LEARNERS, compiled
from coordlab.agents.coordination import choice
from coordlab.model import CoordinationModel
from coordlab.model.core import randomness
from coordlab.model.problems.normals import _fill, normals


def test_a_function_is_compiled_only_once_it_has_taken_long_enough(monkeypatch):
    monkeypatch.setattr(compiled.Compiled, "compile_after", 100)
    double = compiled.Compiled(eval("lambda x: 2 * x"))  # With no file, it is never in the cache.
    assert double(2) == 4
    assert not double.machine_code.signatures
    double.seconds = 100
    assert double(3) == 6
    assert double.machine_code.signatures


def test_a_thread_with_time_to_spare_compiles_for_the_others(monkeypatch):
    monkeypatch.setattr(compiled.Compiled, "compile_after", 100)
    double = compiled.Compiled(eval("lambda x: 2 * x"))
    with ThreadPoolExecutor(1, initializer=compiled.AT_ONCE.set, initargs=[True]) as spare:
        assert double(2**62) == 2**63
        spare.submit(double, 1).result()
    assert double(2**62) == -(2**63)  # Only machine code overflows.


def _double(x):
    return 2 * x


def test_a_small_job_uses_machine_code_only_if_it_is_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiled.Compiled, "compile_after", 2)
    for seconds, in_machine_code in (1.2, False), (1.2, False), (2.0, True), (0.0, True):
        double = compiled.Compiled(_double)  # As in a new process.
        double.seconds = seconds
        assert double(2) == 4
        assert bool(double.machine_code.signatures) == in_machine_code


def test_with_same_types_the_first_calls_machine_code_serves_all_calls(monkeypatch):
    monkeypatch.setattr(compiled.Compiled, "compile_after", 0)
    checked, unchecked = (compiled.Compiled(_double, same_types=x) for x in (False, True))
    assert [repr(checked(x)) for x in (1.5, 2)] == ["3.0", "4"]
    assert [repr(unchecked(x)) for x in (1.5, 2)] == ["3.0", "4.0"]


def test_a_compiled_function_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(choice.pick)) is choice.pick


def test_short_runs_of_every_learner_do_not_load_numba():
    code = (
        "import sys; from coordlab.agents import LEARNERS, compiled\n"
        "from coordlab.model import CoordinationModel\n"
        "compiled.Compiled.load_after = compiled.Compiled.compile_after = 1e9\n"
        "for name in LEARNERS:\n"
        "    for problem in 'clustered', 'chain':\n"
        "        CoordinationModel(learner=name, problem=problem, noise=1, steps=9).run_model()\n"
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_digest_covers_what_a_function_imports_through_other_files(monkeypatch):
    from coordlab.model.engine.kernel import _play_stretch

    read, before = compiled._read, compiled.source_digest(_play_stretch)
    for module, matters in ("core.randomness", True), ("ljal", True), ("rivals.dsa", False):
        monkeypatch.setattr(
            compiled,
            "_read",
            lambda name, end=module: (read(name)[0] + b"#" * name.endswith(end), read(name)[1]),
        )
        assert (compiled.source_digest(_play_stretch) != before) == matters


def test_fma_rounds_only_once():
    left, right, addend = np.random.default_rng(0).normal(size=(3, 500))
    exact = [
        float(Fraction(a) * Fraction(b) + Fraction(c))
        for a, b, c in zip(left, right, addend, strict=True)
    ]
    assert compiled.fma(left, right, addend).tolist() == exact != (left * right + addend).tolist()


def test_one_runs_normal_numbers_are_those_of_a_batch(monkeypatch):
    monkeypatch.setattr(_fill, "_call", _fill.plain)
    keys, spreads = randomness.keys(range(20), "problem"), np.array([[0.5, 3.0]])
    alone = [normals(key[None], 1000, spreads)[0, :1000] for key in keys]
    assert np.array_equal(alone, normals(keys, 1000, spreads)[:, :1000])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mats", "mauce"])
@pytest.mark.parametrize(
    "values",
    [
        {"problem": "chain", "n_agents": 4},
        {"problem": "poisson-chain", "n_agents": 35},
        {"problem": "stochastic-climbing"},
        {"n_agents": 4, "noise": 5},
        {"n_agents": 9},
    ],
    ids=str,
)
def test_a_planner_plays_the_same_in_plain_python_and_compiled(monkeypatch, name, values):
    propose, logs = LEARNERS[name].propose, []
    for form in propose.plain, propose.machine_code:
        monkeypatch.setattr(LEARNERS[name], "propose", staticmethod(form))
        model = CoordinationModel(learner=name, steps=40, run_seed=1, **values)
        model.run_model()
        logs.append(model.log)
    assert logs[0] == logs[1]


@pytest.mark.slow
def test_a_dashboard_worker_compiles_all_that_a_task_network_calls():
    code = (
        "import gc; from concurrent.futures import ThreadPoolExecutor\n"
        "from coordlab.agents.compiled import Compiled\n"
        "from coordlab.model import TaskNetworkModel\n"
        "from coordlab.viz.dashboard.server.workers import _warm_up\n"
        "all_ = [x for x in gc.get_objects() if type(x) is Compiled]\n"
        "ThreadPoolExecutor(1).submit(_warm_up).result()\n"
        "left = lambda: {x.__name__ for x in all_ if x._call == x._call_plain and not x.seconds}\n"
        "Compiled._is_cached, before = False, left()\n"
        "TaskNetworkModel(steps=201, run_seed=1).run_model()\n"
        "print(before - left())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
