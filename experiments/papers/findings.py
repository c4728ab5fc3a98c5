"""What a study found, as plain data: tables, verdicts on claims, and what to draw."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pandas as pd

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.results import Results
from coordlab.experiments.statistics import Estimate

Verdict = Literal["holds", "does not hold", "cannot tell"]
Cell = str | int | float | Estimate | None


def judge(estimate: Estimate, low: float = 0.0, high: float = math.inf) -> Verdict:
    """Whether the true value lies between `low` and `high`, going by the 95% interval."""
    least, most = estimate.mean - estimate.ci95, estimate.mean + estimate.ci95
    if low < least and most < high:
        return "holds"
    return "does not hold" if most <= low or least >= high else "cannot tell"


class Finding(NamedTuple):
    """A verdict on a claim, in one reading or setting."""

    claim: str
    case: str
    verdict: Verdict
    evidence: str


def finding(
    claim: str, case: str, gaps: Mapping[str, Estimate], low: float = 0.0, high: float = math.inf
) -> Finding:
    """A claim holds if every one of its named quantities lies in the range."""
    verdicts = {judge(estimate, low, high) for estimate in gaps.values()}
    worst: Verdict = (
        "does not hold"
        if "does not hold" in verdicts
        else "cannot tell"
        if "cannot tell" in verdicts
        else "holds"
    )
    return Finding(
        claim, case, worst, "; ".join(f"{name}: {gap.text(2)}" for name, gap in gaps.items())
    )


@dataclass(frozen=True)
class Table:
    """`name` is that of its CSV file."""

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

    def frame(self) -> pd.DataFrame:
        """With a second column for each interval."""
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


class Picture(NamedTuple):
    """A figure: panels of curves, or else rows of graphs given as edge lists."""

    name: str
    title: str
    plots: Sequence[Plot] = ()
    graphs: Mapping[str, Sequence[str]] = {}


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
    """For each row of learned graphs."""
    seed: int


Runner = Callable[[str, Experiment], Results]
Stored = Mapping[str, Results]


class Study(NamedTuple):
    """Experiments by folder name, and how to read their results."""

    plan: Callable[[Size], dict[str, Experiment]]
    read: Callable[[Stored], Section]
