"""Three ways to repeat a run: a command, a dashboard link and lines of Python."""

import functools
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlencode

from coordlab.experiments.own_code import own_classes
from coordlab.experiments.writing import write_text
from coordlab.model import InputError, Problem, model_type, to_pydcop
from coordlab.model.parameters import Parameters, Plain
from coordlab.model.plugins import PLUGINS
from coordlab.model.problems.load import read_problem

LOCAL_DASHBOARD = "http://127.0.0.1:8765"


def _plugin_files(params: Parameters) -> list[str] | None:
    """The files that define the user's classes; None if one comes from a script or a notebook."""
    files = []
    for kind in own_classes(params).values():
        module = sys.modules.get(kind.__module__)
        if kind.__module__ in PLUGINS:  # It may build on those loaded before it.
            earlier = list(PLUGINS)[: list(PLUGINS).index(kind.__module__) + 1]
            needed = {each.__module__ for each in kind.__mro__}
            files += [PLUGINS[name].path for name in earlier if name in needed]
        elif kind.__module__ != "__main__" and getattr(module, kind.__qualname__, None) is kind:
            files.append(getattr(module, "__file__", ""))
        else:
            return None
    return files


@functools.lru_cache(maxsize=16)
def _exported(problem: Problem) -> str | None:
    """A problem that was built in Python, as a file; None if no file gives the same runs."""
    try:
        text = to_pydcop(problem)
        again = read_problem("problem.yaml", text.encode())
    except InputError:
        return None
    same = again.fingerprint == problem.fingerprint and (again.violated == problem.violated).all()
    return text if same else None


def _problem_file(problem: Problem, folder: Path) -> Path:
    return folder.resolve() / f"problem-{problem.fingerprint}.yaml"


def store_problem(params: Parameters, folder: Path) -> None:
    """Put a problem that was built in Python where `command` looks for it."""
    problem = getattr(params, "own_problem", None)
    if problem and problem.read_with is None and (text := _exported(problem)):
        path = _problem_file(problem, folder)
        if not path.exists():
            write_text(path, text)


def command(model: str, params: Parameters, seed: int, runs: int, folder: Path) -> str:
    """The `coordlab run` line for a POSIX shell, in any folder; empty if only Python can do it."""
    values, plugins = params.chosen(), _plugin_files(params)
    if problem := getattr(params, "own_problem", None):
        if problem.read_with is not None:
            values |= {"problem": str(Path(problem.source).resolve()), **problem.read_with}
        elif _exported(problem):
            values["problem"] = str(_problem_file(problem, folder))
        else:
            return ""
    if plugins is None:
        return ""
    words = ["coordlab", "run", model]
    words += [word for path in plugins for word in ("--plugin", path)]
    words += [word for name, value in values.items() for word in ("--set", f"{name}={value}")]
    return shlex.join([*words, "--seed", str(seed), *(["--runs", str(runs)] if runs > 1 else [])])


def address(model: str, query: Mapping[str, Plain]) -> str:
    """A page's path and query."""
    return f"/{model}?{urlencode(query, safe=',:')}"


def link(model: str, params: Parameters, seed: int) -> str:
    """The run in a local dashboard; empty for a problem or a class that it cannot load."""
    if getattr(params, "own_problem", None) or _plugin_files(params) is None:
        return ""
    return f"{LOCAL_DASHBOARD}{address(model, params.chosen() | {'seed': seed})}"


def python_lines(model: str, params: Parameters, seed: int) -> str:
    """A program that repeats the run and prints its metrics."""
    kind, plugins = model_type(model).__name__, _plugin_files(params)
    values = {name: f"{value!r}," for name, value in params.chosen().items()}
    if (problem := getattr(params, "own_problem", None)) and problem.read_with is None:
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
