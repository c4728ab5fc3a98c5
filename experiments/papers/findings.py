"""What a study found, as plain data: tables, verdicts on claims, and what to draw."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.statistics import LEVEL, Estimate, adjusted
from coordlab.experiments.storage.results import Results

Verdict = Literal["holds", "does not hold", "cannot tell"]
Cell = str | int | float | Estimate | None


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
    rows: list[dict[str, Cell]]
    digits: int = 1

    def text(self, cell: Cell) -> str:
        """A cell as it is shown."""
        if isinstance(cell, Estimate):
            return cell.text(self.digits)
        return (
            ""
            if cell is None
            else f"{cell:,}"
            if isinstance(cell, int)
            else f"{cell:.4g}"
            if isinstance(cell, float)
            else cell
        )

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
    """A figure: panels of curves, or else rows of graphs given as edge lists."""

    name: str
    title: str
    plots: Sequence[Plot] = ()
    graphs: Mapping[str, Sequence[str]] = {}
    logarithmic: bool = False
    """Whether each panel has a logarithmic scale of its own."""


@dataclass(frozen=True)
class Section:
    """One part of the report."""

    title: str
    tables: list[Table]
    findings: list[Finding] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


class Size(NamedTuple):
    """How much to run."""

    full: bool
    problems: int
    """How many problems each row of the learned-graph tables is measured on."""
    seed: int


Runner = Callable[[str, Experiment], Results]
Stored = Mapping[str, Results]


class Study(NamedTuple):
    """Experiments by folder name, and how to read their results."""

    plan: Callable[[Size], dict[str, Experiment]]
    read: Callable[[Stored], Section]
