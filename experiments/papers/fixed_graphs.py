"""Brys et al. 2012, Tables 1 to 3 and Figures 4, 7 and 8: teams on fixed graphs."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from coordlab.experiments.experiment import Experiment
from coordlab.experiments.papers.findings import (
    Cell,
    Finding,
    Picture,
    Plot,
    Section,
    Size,
    Stored,
    Study,
    Table,
)
from coordlab.experiments.papers.speed import relative_speed
from coordlab.experiments.statistics import Estimate, Reals
from coordlab.experiments.storage.results import Results

READINGS = ("skip", "zero")
_MATCHED = "1-2,1-3,2-3,5-6"
# The paper reuses LJAL-1 to LJAL-3 for different graphs, so rows are named by graph.
GRAPHS: dict[str, dict[str, Any]] = {
    "independent": {"graph": "independent"},
    "random, degree 2": {"graph": "random", "degree": 2},
    "random, degree 3": {"graph": "random", "degree": 3},
    "matched": {"graph": "matched"},
    "matched and 1-5": {"graph": f"{_MATCHED},1-5"},
    "matched and 4-7": {"graph": f"{_MATCHED},4-7"},
    "complete": {"graph": "complete"},
}


class Printed(NamedTuple):
    """A row of the paper: solution quality in percent, and speed relative to JAL."""

    quality: float
    speed: float | None = None


TABLE_1 = {
    "independent": Printed(71.1, 31.5),
    "random, degree 2": Printed(80.5, 12.1),
    "random, degree 3": Printed(89.3, 4.4),
    "complete": Printed(100, 1),
}
TABLE_2 = {
    "independent": Printed(86.2, 442),
    "random, degree 2": Printed(86.4, 172),
    "matched": Printed(91.6, 254),
    "matched and 1-5": Printed(90.2, 172),
    "complete": Printed(100, 1),
}
TABLE_3 = {
    "independent": Printed(100),
    "matched": Printed(105.9),
    "matched and 1-5": Printed(104.5),
    "matched and 4-7": Printed(106.2),
}


def label(row: str, reading: str) -> str:
    """A setting's name."""
    return f"{row} ({reading})"


class Scores:
    """Paired rewards by row and reading, as percentages of one row."""

    def __init__(self, rewards: Mapping[str, Reals], optima: Reals, reference: str) -> None:
        self.rewards, self.optima, self.reference = rewards, optima, reference

    @classmethod
    def of(cls, results: Results, reference: str) -> "Scores":
        """From an experiment with a setting for each row and reading."""
        names = [setting["label"] for setting in results.settings]
        return cls(
            {name: results.column(name, "reward") for name in names},
            results.column(names[0], "optimum"),
            reference,
        )

    def quality(self, row: str, reading: str) -> Estimate:
        """The paper's solution quality."""
        return Estimate.percent(
            self.rewards[label(row, reading)], self.rewards[label(self.reference, reading)]
        )

    def lead(self, row: str, other: str, reading: str) -> dict[str, Estimate]:
        """By how many points one row is ahead of another."""
        gaps = self.rewards[label(row, reading)] - self.rewards[label(other, reading)]
        return {
            f"{row} \N{MINUS SIGN} {other}": Estimate.percent(
                gaps, self.rewards[label(self.reference, reading)]
            )
        }

    def row(self, name: str, printed: Printed, partners: float, speed: Estimate) -> dict[str, Cell]:
        """The paper's figures beside ours."""
        rewards = {reading: self.rewards[label(name, reading)] for reading in READINGS}
        return {
            "graph": name,
            "partners": round(partners, 2),
            "paper": float(printed.quality),
            **{reading: self.quality(name, reading) for reading in READINGS},
            **{f"reward, {reading}": Estimate.of(rewards[reading]) for reading in READINGS},
            **{f"% of optimum, {r}": Estimate.percent(rewards[r], self.optima) for r in READINGS},
            "speed, paper": printed.speed and float(printed.speed),
            "speed, ours": speed,
            "runs": len(self.optima),
        }


def note(reference: str) -> str:
    """What the columns of a table mean."""
    return (
        f"paper, skip and zero are mean last-play rewards in percent of '{reference}', on paired "
        "seeds, with 95% intervals. The optimum is exact, for the first 2,000 problems. Speed is "
        "relative to the complete graph; ours is timed in the compiled engine, 8 times."
    )


def _plan(problem: str, rows: list[str], runs: int, size: Size) -> dict[str, Experiment]:
    cases = {
        label(row, r): {"problem": problem, "unseen": r, **GRAPHS[row]}
        for r in READINGS
        for row in rows
    }
    return {problem: Experiment.of("coordination", cases, runs=runs, seed=size.seed)}


def _bandit(size: Size) -> dict[str, Experiment]:
    return _plan("bandit", list(TABLE_1), 10_000, size)


def _clustered(size: Size) -> dict[str, Experiment]:
    return _plan("clustered", list(TABLE_2 | TABLE_3), 100_000 if size.full else 20_000, size)


def _section(
    results: Results,
    number: int,
    figure: int,
    title: str,
    printed: dict[str, Printed],
    reference: str,
) -> tuple[Section, Scores, dict[str, Estimate]]:
    problem = str(results.settings[0]["parameters"]["problem"])
    scores = Scores.of(results, reference)
    speeds = {row: relative_speed(problem, [GRAPHS[row]]) for row in printed}
    rows = [
        scores.row(
            row, printed[row], results.column(label(row, "skip"), "partners").mean(), speeds[row]
        )
        for row in printed
    ]
    plots = [
        Plot(f"unseen={r}", results, "reward", [(label(row, r), row) for row in printed])
        for r in READINGS
    ]
    table = Table(f"table{number}", f"Table {number}", note(reference), rows)
    picture = Picture(f"figure{figure}", f"Figure {figure}: {title}", plots)
    return Section(f"Table {number}: {title}", [table], [], [picture]), scores, speeds


def _table_1(stored: Stored) -> Section:
    section, scores, speeds = _section(
        stored["bandit"], 1, 4, "the distributed bandit", TABLE_1, "complete"
    )
    for reading in READINGS:
        steps = {
            k: v
            for less, more in itertools.pairwise(TABLE_1)
            for k, v in scores.lead(more, less, reading).items()
        }
        section.findings.append(Finding("Each denser graph finds better solutions", reading, steps))
    sparse = {row: speeds[row] for row in list(TABLE_1)[:-1]}
    section.findings.append(
        Finding("Sparser graphs compute faster than JAL", "engine", sparse, low=1)
    )
    return section


def _table_2(stored: Stored) -> Section:
    section, scores, _ = _section(
        stored["clustered"], 2, 7, "the clustered problem", TABLE_2, "complete"
    )
    for r in READINGS:
        best = {
            k: v for row in list(TABLE_2)[:-1] for k, v in scores.lead("complete", row, r).items()
        }
        random = "random, degree 2"
        section.findings.extend(
            [
                Finding("JAL finds the best solutions", r, best),
                Finding(
                    "The matched graph beats a denser random one",
                    r,
                    scores.lead("matched", random, r),
                ),
                Finding(
                    "A random graph is within a point of none",
                    r,
                    scores.lead(random, "independent", r),
                    -1,
                    1,
                ),
            ]
        )
    return section


def _table_3(stored: Stored) -> Section:
    section, scores, _ = _section(
        stored["clustered"], 3, 8, "one more edge", TABLE_3, "independent"
    )
    for r in READINGS:
        section.findings.extend(
            [
                Finding(
                    "Adding the edge 1-5 hurts", r, scores.lead("matched", "matched and 1-5", r)
                ),
                Finding(
                    "Adding the edge 4-7 helps", r, scores.lead("matched and 4-7", "matched", r)
                ),
            ]
        )
    return section


STUDIES = {
    "table1": Study(_bandit, _table_1),
    "table2": Study(_clustered, _table_2),
    "table3": Study(_clustered, _table_3),
}
