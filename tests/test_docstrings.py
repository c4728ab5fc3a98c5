"""The reference is generated from the public names' docstrings, so their examples must run."""

import doctest
import importlib
import inspect

import pytest

from coordlab import agents, experiments, model

PUBLIC = {
    f"{package.__name__}.{name}": value
    for package in (agents, model, experiments)
    for name in package.__all__
    if inspect.isclass(value := getattr(package, name))
    or inspect.isroutine(value)
    or inspect.ismodule(value)
}


def examples(name, value):
    """The doctests of an object and its members."""
    return [each for each in doctest.DocTestFinder().find(value, name) if each.examples]


def check(tests):
    report, runner = [], doctest.DocTestRunner(verbose=False)
    for test in tests:
        runner.run(test, out=report.append)
    assert not runner.failures, "".join(report)
    assert runner.tries


WITH_EXAMPLES = [name for name, value in PUBLIC.items() if examples(name, value)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_public_name_has_a_docstring():
    assert [name for name, value in PUBLIC.items() if not value.__doc__] == []


@pytest.mark.parametrize("package", [agents, model, experiments], ids=lambda each: each.__name__)
def test_each_package_has_examples(package):
    assert any(name.startswith(f"{package.__name__}.") for name in WITH_EXAMPLES)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples_print_what_they_show(name):
    check(examples(name, PUBLIC[name]))


def test_the_environments_example_prints_what_it_shows():
    pytest.importorskip("pettingzoo")
    environment = importlib.import_module("coordlab.model.environment")
    check(examples(environment.__name__, environment))
