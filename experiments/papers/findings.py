"""What a study runs, and what it finds: tables, verdicts on claims, and what to draw."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.running.execute import run_experiment
from coordlab.experiments.statistics import LEVEL, Estimate, adjusted
from coordlab.experiments.storage.results import Results
from coordlab.experiments.storage.writing import Interrupted
from coordlab.experiments.tuning.study import tune
from coordlab.model.formats.toml import read_toml

Verdict = Literal["holds", "does not hold", "cannot tell"]
Cell = str | int | float | Estimate | None
Row = dict[str, Cell]
Settings = dict[str, dict[str, Any]]
"""Parameter values, by label."""
TRIALS = 20
"""How many trials of tuning each method gets."""


@dataclass
class Finding:
    """The claim that each of some quantities lies between `low` and `high`, in one case."""

    claim: str
    case: str
    gaps: Mapping[str, Estimate]
    low: float = 0.0
    high: float = math.inf
    verdict: Verdict = "cannot tell"
    """Set by `judge`."""

    @property
    def evidence(self) -> str:
        """The quantities, in words."""
        return "; ".join(f"{name}: {gap.text(2)}" for name, gap in self.gaps.items())

    def comparisons(self) -> list[tuple[bool, float]]:
        """For each quantity and bound: whether the mean is on the claim's side, and the p-value."""
        return [
            (side * (gap.mean - bound) > 0, gap.p_value(bound))
            for gap in self.gaps.values()
            for side, bound in ((1, self.low), (-1, self.high))
            if math.isfinite(bound)
        ]

    def judged_alone(self) -> Verdict:
        """The verdict if this is the only claim under test."""
        judge([self])
        return self.verdict


def judge(findings: Sequence[Finding]) -> None:
    """Give each finding its verdict, with all their comparisons corrected together."""
    sure = iter(adjusted([p for each in findings for _, p in each.comparisons()]) < LEVEL)
    for each in findings:
        sides = [agrees if next(sure) else None for agrees, _ in each.comparisons()]
        each.verdict = (
            "does not hold" if False in sides else "cannot tell" if None in sides else "holds"
        )


@dataclass(frozen=True)
class Table:
    """A table of the report. `name` is the name of its CSV file."""

    name: str
    title: str
    note: str
    digits: int = 1
    rows: list[Row] = field(default_factory=list)

    def text(self, cell: Cell) -> str:
        """A cell as it is shown."""
        if isinstance(cell, Estimate):
            return cell.text(self.digits)
        if isinstance(cell, int | float):
            return format(cell, "," if isinstance(cell, int) else ".4g")
        return cell or ""

    def lines(self) -> list[list[str]]:
        """The heading and the rows, as they are shown."""
        return [list(self.rows[0]), *(list(map(self.text, row.values())) for row in self.rows)]

    def frame(self) -> pd.DataFrame:
        """The table as a pandas frame, with an extra column for each estimate's interval."""
        records = []
        for row in self.rows:
            record: dict[str, object] = {}
            for name, cell in row.items():
                record |= (
                    {name: cell.mean, f"{name} ci95": cell.ci95}
                    if isinstance(cell, Estimate)
                    else {name: cell}
                )
            records.append(record)
        return pd.DataFrame(records)


class Plot(NamedTuple):
    """One panel: a series over time for some settings, and flat lines to compare with."""

    title: str
    results: Results
    series: str
    settings: Sequence[tuple[str, str]]
    """Each label, with its words for the legend."""
    levels: Mapping[str, float] = {}
    points: Sequence[tuple[int, float]] = ()
    """Reference figures, each with its step."""


class Picture(NamedTuple):
    """A figure: panels of curves, a scatter plot, or else rows of graphs given as edge lists."""

    name: str
    title: str
    plots: Sequence[Plot] = ()
    graphs: Mapping[str, Sequence[str]] = {}
    logarithmic: bool = False
    """Whether each panel has a logarithmic scale of its own."""
    scatter: Mapping[str, Sequence[tuple[Estimate, Estimate]]] = {}
    """By name, a point's x and y before and after tuning."""
    axes: tuple[str, str] = "", ""
    """The labels of the scatter plot's axes."""


@dataclass(frozen=True)
class Section:
    """One part of the report."""

    title: str
    tables: list[Table]
    findings: list[Finding]
    pictures: list[Picture]


class Runner:
    """Runs the studies' experiments, each once, in `folder`. `options` are `run_experiment`'s."""

    def __init__(
        self,
        folder: Path,
        seed: int,
        full: bool = False,
        problems: int | None = None,
        **options: Any,
    ) -> None:
        self.folder, self.seed, self.full, self._options = folder, seed, full, options
        self.problems = problems or self.runs(8, 1000)
        """How many problems each row of the learned-graph tables is measured on."""
        self._done: dict[str, Results] = {}
        self.asked: list[Results] = []
        """What each call has returned."""

    def __call__(
        self, name: str, model: str, settings: dict[str, Any], runs: int, **more: Any
    ) -> Results:
        """The results of the experiment that is kept under this name."""
        if name not in self._done:
            fields = {"name": name, "runs": runs, "seed": self.seed} | more
            experiment = Experiment.of(model, settings, **fields)
            results = run_experiment(experiment, self.folder / name, export=False, **self._options)
            if results.failed:
                raise Interrupted(f"A run of {name} failed: {results.failures[0]}")
            self._done[name] = results
        self.asked.append(self._done[name])
        return self._done[name]

    def tune(self, name: str, model: str, settings: Settings, runs: int, metric: str) -> Settings:
        """The options that tuning chooses for each setting, with `runs` runs in a trial."""
        cases = [{"name": label, **values} for label, values in settings.items()]
        file = {"name": name, "model": model, "runs": runs, "seed": self.seed, "metric": metric}
        path = tune(file | {"cases": cases}, self.folder / name, trials=TRIALS, **self._options)
        return {
            given["name"]: {option: x for option, x in case.items() if option not in given}
            for given, case in zip(cases, read_toml(path.read_bytes())["cases"], strict=True)
        }

    def runs(self, quick: int, full: int) -> int:
        """The number of runs, in a quick study or a full one."""
        return full if self.full else quick


Found = Iterator[str | Table | Row | Finding | Picture]
"""What a study yields: its title, and then the parts of its section. Rows follow their table."""
