"""Three ways to repeat a run: a command, a dashboard link and lines of Python."""

import shlex
from collections.abc import Mapping
from urllib.parse import urlencode

from coordlab.experiments.experiment import own_classes
from coordlab.model import model_type
from coordlab.model.parameters import Parameters, Plain
from coordlab.model.plugins import PLUGINS
from coordlab.model.problems.load import PROBLEM_SUFFIXES

LOCAL_DASHBOARD = "http://127.0.0.1:8765"


def _plugin_files(params: Parameters) -> list[str]:
    modules = [kind.__module__ for kind in own_classes(params).values()]
    return [PLUGINS[module].path for module in modules if module in PLUGINS]


def command(model: str, params: Parameters, seed: int, runs: int = 1) -> str:
    """The `coordlab run` line, quoted for a POSIX shell."""
    words = ["coordlab", "run", model]
    words += [word for path in _plugin_files(params) for word in ("--plugin", path)]
    words += [
        word for name, value in params.chosen().items() for word in ("--set", f"{name}={value}")
    ]
    return shlex.join([*words, "--seed", str(seed), *(["--runs", str(runs)] if runs > 1 else [])])


def address(model: str, query: Mapping[str, Plain]) -> str:
    """A page's path and query."""
    return f"/{model}?{urlencode(query, safe=',:')}"


def link(model: str, params: Parameters, seed: int) -> str:
    """The run in a local dashboard; empty for a problem file, which no link may name."""
    if getattr(params, "own_problem", None):
        return ""
    return f"{LOCAL_DASHBOARD}{address(model, params.chosen() | {'seed': seed})}"


def python_lines(model: str, params: Parameters, seed: int) -> str:
    """A program that repeats the run and prints its metrics."""
    kind, plugins = model_type(model).__name__, _plugin_files(params)
    values = {name: f"{value!r}," for name, value in params.chosen().items()}
    if (problem := getattr(params, "own_problem", None)) and not problem.source.lower().endswith(
        PROBLEM_SUFFIXES
    ):
        values["problem"] = "problem,  # The Problem that you built."
    arguments = "".join(f"    {name}={value}\n" for name, value in values.items())
    return (
        f"from coordlab.model import {kind}{', load_plugins' if plugins else ''}\n\n"
        + (f"load_plugins({plugins!r})\n" if plugins else "")
        + f"model = {kind}(\n{arguments}    run_seed={seed},\n)\n"
        "model.run_model()\n"
        "print(model.metrics())\n"
        "data = model.datacollector.get_model_vars_dataframe()\n"
    )
