"""What tuning hands over: `tuned.toml` to score, and the table of all trials."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit

from coordlab.agents.errors import InputError
from coordlab.agents.registry import REGISTRIES
from coordlab.experiments.sweeps import SweepFile, Values
from coordlab.experiments.tuning.search import Search

_KEPT = "name", "model", "runs", "seed", "steps", "metric", "series", "graphs", "engine"


def tuned_file(file: SweepFile, chosen: Sequence[Values], home: Path, out: Path) -> str:
    """The sweep `file` from the folder `home`, for the folder `out`, with a case for each setting.

    `chosen` has the further values of each setting. Labels and baselines stay as they were.
    """
    grid, points, listed = file.crossed, file.points(), file.cases or [{}]
    top = {name: getattr(file, name) for name in _KEPT if name in file.model_fields_set | {"runs"}}
    document = _written({name: value for name, value in top.items() if value is not None})
    if file.cases and not file.grid:  # Without names, the tuned values would enter the labels.
        alone = file.model_copy(update={"parameters": {}}).points()
        listed = [{"name": label} | case for (label, _), case in zip(alone, listed, strict=True)]
    cases = [
        _written(listed[k * len(listed) // len(points)] | {x: values[x] for x in grid} | chosen[k])
        for k, (_, values) in enumerate(points)
    ]
    if baseline := file.baseline:
        if baseline.keys() & set().union(*chosen):  # A tuned case could match it by chance.
            own = {name: value for name, value in baseline.items() if name not in grid}
            name = next(x["name"] for x in listed if own.items() <= (file.parameters | x).items())
            baseline = {"name": name} | {x: baseline[x] for x in grid if x in baseline}
        document["baseline"] = tomlkit.inline_table()
        document["baseline"].update(_written(baseline))
    if tuned := list(dict.fromkeys(name for values in [file.tuned, *chosen] for name in values)):
        document["tuned"] = tuned
    reads = any(_names_file(value, home) for _, values in points for value in values.values())
    if reads and (way := _way_to(home, out)) != ".":
        document["files_in"] = way
    if grid:
        document["grid"] = grid
    elif not file.cases:
        cases = [{"name": "tuned", **cases[0]}]
    if fixed := {name: value for name, value in file.parameters.items() if name not in grid}:
        document["parameters"] = _written(fixed)
    return tomlkit.dumps(document | {"cases": cases})


def _way_to(home: Path, out: Path) -> str:
    try:
        return Path(os.path.relpath(home.resolve(), out.resolve())).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return home.resolve().as_posix()


def _names_file(value: Any, home: Path) -> bool:
    return isinstance(value, str | Path) and os.path.isfile(home / value)  # noqa: PTH113


def _written(values: Values) -> Values:
    return {name: _plain(name, value) for name, value in values.items()}


def _plain(name: str, value: Any) -> Any:
    """A value as a sweep file must give it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, type):
        if not any(value in registry.values() for registry in REGISTRIES):
            raise InputError(f"tuned.toml must name the {name} {value.__name__}. Register it.")
        return vars(value)["name"]
    if isinstance(value, Path):
        return value.as_posix()
    if not isinstance(value, str | int | float | list | None):
        raise InputError(
            f"tuned.toml cannot hold the {type(value).__name__} given as {name}. Save it as a "
            "file, and give the file's name."
        )
    return "none" if value is None else value


def trials_table(searches: Sequence[Search], metric: str) -> pd.DataFrame:
    """One row for each trial of each setting."""
    names = list(dict.fromkeys(name for each in searches for name in each.space))
    rows = []
    for search in searches:
        best = search.best and search.trials.index(search.best)
        for number, trial in enumerate(search.trials):
            given = {name: "none" if x is None else x for name, x in trial.values.items()}
            values = [given.get(name, "") for name in names]
            result = trial.score, trial.ci95, number == best, trial.error
            rows.append([search.setting.label, number, *values, *result])
    columns = ["setting", "trial", *names, metric, f"{metric}_ci95", "best", "error"]
    return pd.DataFrame(rows, columns=columns)
