"""Run the chosen studies in one results folder, and read them."""

from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from coordlab.experiments.execute import run_experiment, seconds_left
from coordlab.experiments.experiment import Experiment
from coordlab.experiments.papers import beyond, fixed_graphs, learned_graphs, networks
from coordlab.experiments.papers.findings import Section, Size
from coordlab.experiments.papers.search import search
from coordlab.experiments.results import Results
from coordlab.experiments.store import locked
from coordlab.experiments.writing import Interrupted, to_csv, write_text
from coordlab.model.errors import InputError, unknown

STUDIES = fixed_graphs.STUDIES | learned_graphs.STUDIES | networks.STUDIES | beyond.STUDIES
GROUPS = {"all": list(STUDIES), "beyond": list(beyond.STUDIES)}
QUICK_PROBLEMS, PAPER_PROBLEMS = 8, 1000


def _claim(out: Path) -> None:
    """Refuse a folder with reports, tables or figures that `reproduce` did not write."""
    marker = out / ".coordlab-reproduce"
    if not marker.exists():
        for path in out.iterdir():
            if path.suffix in (".html", ".csv", ".png"):
                raise InputError(
                    f"{out} holds a {path.name} that is not ours to replace. Choose another folder."
                )
        write_text(marker, "")


def reproduce(
    names: Iterable[str],
    out: Path,
    size: Size,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, float, float], None] = lambda _name, _done, _total: None,
) -> list[Section]:
    """Run or resume studies, write their tables as CSV, and return what they found.

    `progress` is told the current experiment, and the work done and due in rough seconds.
    """
    chosen = [each for name in names for each in GROUPS.get(name, [name])]
    for name in chosen:
        if name not in STUDIES and name != "search":
            raise unknown("study", name, [*STUDIES, *GROUPS, "search"])
    studies = [study for name, study in STUDIES.items() if name in chosen]
    plan = {name: each for study in studies for name, each in study.plan(size).items()}
    shares = {name: seconds_left(each, out / "runs" / name) for name, each in plan.items()}
    finished = 0.0

    def run(name: str, experiment: Experiment) -> Results:
        nonlocal finished
        share = shares.setdefault(name, seconds_left(experiment, out / "runs" / name))
        stored_before: list[int] = []

        def report(done: int, total: int) -> None:
            stored_before[:] = stored_before or [done]
            part = (done - stored_before[0]) / max(1, total - stored_before[0])
            progress(name, finished + share * part, sum(shares.values()))

        results = run_experiment(
            experiment,
            out / "runs" / name,
            jobs=jobs,
            scheduler=scheduler,
            progress=report,
            export=False,
        )
        if results.failed:
            raise Interrupted(f"A run of {name} failed: {results.failures[0]}")
        finished += share
        return results

    with locked(out):
        _claim(out)
        stored = {name: run(name, experiment) for name, experiment in plan.items()}
        sections = [study.read(stored) for study in studies]
        sections += [search(run, size)] if "search" in chosen else []
        for table in (table for section in sections for table in section.tables):
            write_text(out / f"{table.name}.csv", to_csv(table.frame()))
        if findings := [each for section in sections for each in section.findings]:
            rows = [(s.title, *each) for s in sections for each in s.findings]
            write_text(
                out / "claims.csv",
                to_csv(pd.DataFrame(rows, columns=["section", *findings[0]._fields])),
            )
    return sections
