"""Turn a sweep file, or the same content as a dict, into an experiment."""

import itertools
import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pydantic import StrictInt

from coordlab.agents.errors import naming, quoted
from coordlab.experiments.advice.study import advise
from coordlab.experiments.designs import DEFAULT_SAMPLES, Design, Kind, read_ranges
from coordlab.experiments.experiment import Engine, Experiment, Setting
from coordlab.experiments.running.execute import Progress, run_experiment
from coordlab.experiments.storage.own_code import digest_of
from coordlab.experiments.storage.results import Results
from coordlab.model import InputError, model_type
from coordlab.model.core.parameters import Spec, checked_seed
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.core.scenario import check_used
from coordlab.model.formats.records import from_frame
from coordlab.model.formats.text import read_bytes
from coordlab.model.formats.toml import read_toml
from coordlab.model.problems.drawn import function_name

MAX_SETTINGS = 50_000
_PASSED_ON = "runs", "seed", "name", "series", "graphs", "metric", "engine", "tuned"
Values = dict[str, Any]


def _word(name: str, value: Any) -> str:
    if isinstance(value, nx.Graph):  # Its own text gives only its size.
        value = f"{value} ({zlib.crc32(repr(list(value.edges(data=True))).encode()):08x})"
    elif isinstance(value, pd.DataFrame):
        value = from_frame(value).name
    elif callable(value):  # Lambdas share one name, and so do the functions that one makes.
        shared = getattr(value, "__closure__", None) or function_name(value) == "<lambda>"
        value = function_name(value) + (f" ({digest_of(value)[:8]})" if shared else "")
    return f"{name}={value}"


def _same(one: Any, other: Any) -> bool:
    frames = isinstance(one, pd.DataFrame) or isinstance(other, pd.DataFrame)
    return _word("", one) == _word("", other) if frames else bool(one == other)


def _check_count(count: int, limit: int, advice: str = "") -> None:
    if count > limit:
        raise InputError(
            f"that makes {count:,} settings, more than the limit of {limit:,}.{advice}"
        )


def _crossed(design: Design, groups: list[Values], seed: int) -> list[tuple[str, Values]]:
    """The label and values of each group at each of the design's points."""
    points = [
        (", ".join([f"point {number}", *itertools.starmap(_word, point.items())]), point)
        for number, point in enumerate(design.points(seed), 1)
    ]
    return [
        (f"{group}, {label}" if group else label, values | point)
        for group, values in zip(design.groups, groups, strict=True)
        for label, point in points
    ]


class SweepFile(Spec):
    """Every case is crossed with the full grid of the parameters that have a list of values.

    With a `design`, all of those are crossed with the points that it samples from `ranges`.
    """

    model: Any
    """A name, or in Python a model's class."""
    name: str = ""
    runs: StrictInt = 20
    seed: StrictInt | None = None
    steps: StrictInt | None = None
    series: bool = False
    graphs: bool = False
    metric: str | None = None
    engine: Engine = "auto"
    baseline: Values | None = None
    parameters: Values = {}
    cases: list[Values] = []
    grid: list[str] = []
    """Parameters that every case sets, but that name and pair the settings as a grid's would."""
    tuned: list[str] = []
    files_in: str = ""
    """The folder at which file names start, seen from the sweep file's own."""
    ranges: Values = {}
    design: Kind | None = None
    samples: StrictInt | None = None
    tune: Values = {}
    """Narrower or further ranges for `coordlab tune`. A sweep ignores them."""

    def experiment(
        self,
        folder: Path | None,
        limit: int = MAX_SETTINGS,
        complete: Callable[[Values], Values] = dict,
    ) -> Experiment:
        """Build the experiment: check every setting, and pair each with its baseline.

        `complete` may change each setting's values before they are checked.
        """
        kind, points, scenarios = model_type(self.model), self.points(limit), []
        shared, baselines = {x: getattr(self, x) for x in _PASSED_ON}, self._baselines(points)
        if design := self._design(points, limit):
            shared["seed"] = fresh_seed() if self.seed is None else checked_seed(self.seed)
            points = _crossed(design, [values for _, values in points], shared["seed"])
            baselines = [
                group * design.size + k if self.baseline and group is not None else None
                for group in baselines
                for k in range(design.size)
            ]
        for label, values in points:
            with naming(f"setting {quoted(label)}"):
                scenarios.append(
                    kind.prepare(complete({k: values[k] for k in values if k != "name"}), folder)
                )
        check_used(scenarios)
        plain = [each.params.plain() for each in scenarios]
        given = dict.fromkeys(name for _, values in points for name in values if name != "name")
        varied = [name for name in given if len({each.get(name) for each in plain}) > 1]
        rows = zip(points, scenarios, baselines, strict=True)
        paired = [Setting(x, made, k, case=str(v.get("name", ""))) for (x, v), made, k in rows]
        return Experiment(paired, varied=varied, design=design, **shared)

    def _design(self, groups: list[tuple[str, Values]], limit: int) -> Design | None:
        if not self.design:
            if self.ranges or self.samples is not None:
                raise InputError(
                    'to sample [ranges], add design = "latin", "morris" or "sobol" at the top.'
                )
            return None
        if not self.ranges:
            raise InputError("a design needs [ranges], such as noise = [0, 50].")
        settings = [values for _, values in groups]
        if both := set(self.ranges) & set().union(*settings):
            raise InputError(f"{min(both)} has both a value and a range. Remove one of them.")
        design = Design(
            self.design,
            DEFAULT_SAMPLES[self.design] if self.samples is None else self.samples,
            read_ranges(self.ranges, model_type(self.model).parameters_type, settings),
            [label if self.cases or self._grid else "" for label, _ in groups],
        )
        if design.samples < design.fewest_samples:
            raise InputError(
                f"samples must be at least {design.fewest_samples} here, not {design.samples}."
            )
        each = len(groups) * design.points_per_sample
        _check_count(each * design.samples, limit, f" Lower samples to {limit // each:,} or less.")
        return design

    @property
    def crossed(self) -> list[str]:
        """The parameters that tell the settings of one case apart."""
        return [*self.grid, *self._grid]

    @property
    def _grid(self) -> dict[str, list[Any]]:
        return {
            name: [each.item() if isinstance(each, np.generic) else each for each in values]
            for name, values in self.parameters.items()
            if isinstance(values, list | tuple | range | pd.Series | pd.Index)
            or (isinstance(values, np.ndarray) and values.ndim)
        }

    def points(self, limit: int = MAX_SETTINGS) -> list[tuple[str, Values]]:
        """Each setting's label and values. No two labels are the same."""
        grid, cases = self._grid, self.cases or [{}]
        for name, values in grid.items():
            if not values:
                raise InputError(f"the list of values for {name} is empty.")
        _check_count(len(cases) * math.prod(map(len, grid.values())), limit)
        if "name" in self.parameters:
            raise InputError("'name' belongs at the top of the file, or in a case.")
        if self.steps is not None and "steps" in self.parameters:
            raise InputError("steps is given twice: at the top, and under [parameters].")
        fixed = ({} if self.steps is None else {"steps": self.steps}) | self.parameters
        points, seen = [], Counter[str]()
        for case in cases:
            if lacking := [name for name in self.grid if name not in case]:
                raise InputError(f"grid names {quoted(lacking[0])}, so every case must set it.")
            if both := set(case) & set(grid):
                raise InputError(
                    f"{min(both)} is both set in a case and varied under [parameters]."
                )
            if "name" in case or self.grid:
                named = [str(case["name"])] if "name" in case else []
                named += [_word(name, case[name]) for name in self.grid]
            else:  # A list of sampled points may hold one twice.
                named = [_word(k, v) for k, v in case.items()]
                seen[text := repr(named)] += 1
                named += [f"repeat {seen[text]}"] * (seen[text] > 1)
            for combination in itertools.product(*grid.values()):
                point = dict(zip(grid, combination, strict=True))
                label = ", ".join([*named, *(_word(k, v) for k, v in point.items())])
                points.append((label or "defaults", fixed | case | point))
        label, count = Counter(label for label, _ in points).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"two settings are the same, or two cases have one name: {quoted(label)}."
            )
        return points

    def _baselines(self, points: list[tuple[str, Values]]) -> list[int | None]:
        """The index of each setting's baseline: the setting that has the values in `baseline`, and
        is otherwise the same. Without `baseline`, it is the first setting.
        """
        if not self.baseline:
            return [None, *[0] * (len(points) - 1)]
        wanted = self.baseline
        kept = [name for name in self.crossed if name not in wanted]
        per_case = len(points) // max(1, len(self.cases))
        within_case = all(name in self.crossed for name in wanted)

        def group(index: int) -> str:
            words = (_word(name, points[index][1][name]) for name in kept)
            case = points[index][1].get("name") if self.grid else index // per_case
            return repr([within_case and case, *words])

        matches = [
            k
            for k, (_, values) in enumerate(points)
            if all(n in values and _same(values[n], v) for n, v in wanted.items())
        ]
        by_group = {group(index): index for index in matches}
        if not matches or len(by_group) < len(matches):
            how = "fits more than one case" if matches else "is not among the settings"
            raise InputError(f"the baseline {quoted(wanted)} {how}.")
        return [None if by_group[group(k)] == k else by_group[group(k)] for k in range(len(points))]


def load_sweep(source: str | Path | Mapping[str, Any]) -> Experiment:
    """Read and check a sweep, and return it as an `Experiment`, without running it.

    `source` is the path of a TOML sweep file, or a dict with the same keys. `model` is required.
    Each list under `parameters` is varied, and every combination becomes a setting. So does each
    point that a `design` samples from `ranges`. File names in a sweep file are
    relative to that file's folder. A mistake raises InputError.

    >>> from coordlab.experiments import load_sweep
    >>> experiment = load_sweep({"model": "coordination", "parameters": {"noise": [0, 50]}})
    >>> [case.label for case in experiment.cases]
    ['noise=0', 'noise=50']
    """
    with opened(source) as (file, folder):
        return _loaded(file, folder)


@contextmanager
def opened(source: str | Path | Mapping[str, Any]) -> Iterator[tuple[SweepFile, Path]]:
    """A sweep, and the folder at which its file names start. Errors in the block name the file."""
    if isinstance(source, Mapping):
        yield (file := SweepFile.parse(source)), Path(file.files_in)
        return
    content = read_bytes(path := Path(source))
    with naming(path):
        file = SweepFile.parse({"name": path.stem} | read_toml(content))
        yield file, path.parent / file.files_in


def _loaded(file: SweepFile, folder: Path, seed: int | None = None) -> Experiment:
    """The file's experiment. Without a seed of its own, a design can take a results folder's."""
    if seed is not None:
        return file.model_copy(update={"seed": seed}).experiment(folder)
    redrawn = partial(_loaded, file, folder) if file.design and file.seed is None else None
    return replace(file.experiment(folder), with_seed=redrawn)


def sweep(
    source: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> Results:
    """Run or resume a sweep in the folder `out`, and return its `Results`.

    `source` is a TOML file's path or a dict, as for `load_sweep`. The other arguments are as for
    `run_experiment`. A sweep of an adapting rule on recorded tasks also gets `Advice`.

    >>> from coordlab.experiments import sweep
    >>> study = {"model": "coordination", "runs": 20, "seed": 1}
    >>> study["parameters"] = {"graph": ["independent", "complete"]}
    >>> results = sweep(study, "results", jobs=1)
    >>> results.summary["reward"].round(1).tolist()
    [257.6, 330.2]
    """
    return run_sweep(
        load_sweep(source), out, jobs=jobs, scheduler=scheduler, progress=progress, force=force
    )


def run_sweep(experiment: Experiment, out: str | Path, **how: Any) -> Results:
    """Do `run_experiment`, and then the runs behind any advice."""
    results = run_experiment(experiment, out, **how)
    advise(experiment, results, **how)
    return results
