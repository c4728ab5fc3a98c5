"""Run the chosen studies in one results folder, and read them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments.papers import (
    bandits,
    beyond,
    fixed_graphs,
    journal,
    learned_graphs,
    networks,
    rankings,
    wiring,
)
from coordlab.experiments.papers.costly_functions import black_box
from coordlab.experiments.papers.findings import Finding, Picture, Runner, Section, Table, judge
from coordlab.experiments.papers.search import search
from coordlab.experiments.storage.defaults import remarks
from coordlab.experiments.storage.store import locked
from coordlab.experiments.storage.writing import to_csv, write_text

_SUBJECTS = fixed_graphs, learned_graphs, networks, journal, beyond, bandits, wiring, rankings
STUDIES = {name: study for each in _SUBJECTS for name, study in each.STUDIES.items()}
GROUPS = {
    "all": list(STUDIES),
    "journal": list(journal.STUDIES),
    "beyond": ["factored", *beyond.STUDIES],
    "rankings": list(rankings.STUDIES),
}
STUDIES |= {"black-box": black_box, "search": search}


def _claim(out: Path, force: bool) -> None:
    """Refuse a folder with reports, tables or figures that `reproduce` did not write.

    The last report goes, so that an interrupted command leaves none that speaks of other runs.
    """
    marker = out / ".coordlab-reproduce"
    if not marker.exists():
        for path in out.iterdir():
            if (path.suffix in (".html", ".csv", ".png") or path.name == "print") and not force:
                raise InputError(
                    f"{out} holds a {path.name} that is not ours to replace. Choose another folder."
                )
        write_text(marker, "")
    for name in "report.html", "claims.csv":
        (out / name).unlink(missing_ok=True)


def _section(name: str, run: Runner) -> Section:
    """Carry out a study. Its tables say if their runs were begun under older defaults."""
    run.asked.clear()
    title, *found = STUDIES[name](run)
    kept = remarks([each for results in run.asked for each in results.settings])
    tables = []
    for each in found:
        if isinstance(each, Table):
            tables.append(replace(each, note=" ".join([each.note, *kept])))
        elif isinstance(each, dict):
            tables[-1].rows.append(each)
    findings = [each for each in found if isinstance(each, Finding)]
    return Section(title, tables, findings, [each for each in found if isinstance(each, Picture)])


def reproduce(names: Iterable[str], out: Path, force: bool = False, **how: Any) -> list[Section]:
    """Run or resume studies, and write their tables as CSV. `how` is for their `Runner`."""
    chosen = [each for name in names for each in GROUPS.get(name, [name])]
    for name in chosen:
        if name not in STUDIES:
            raise unknown("study", name, [*STUDIES, *GROUPS])
    with locked(out):
        _claim(out, force)
        run = Runner(out / "runs", force=force, **how)
        sections = [_section(name, run) for name in STUDIES if name in chosen]
        judge([each for section in sections for each in section.findings])
        for table in (table for section in sections for table in section.tables):
            write_text(out / f"{table.name}.csv", to_csv(table.frame()))
        claims = [
            (section.title, each.claim, each.case, each.verdict, each.evidence)
            for section in sections
            for each in section.findings
        ]
        if claims:
            columns = ["section", "claim", "case", "verdict", "evidence"]
            write_text(out / "claims.csv", to_csv(pd.DataFrame(claims, columns=columns)))
    return sections
