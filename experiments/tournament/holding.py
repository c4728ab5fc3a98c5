"""Hold a tournament: find the entries, play those that are new, and keep every outcome."""

import contextlib
import dataclasses
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from coordlab.agents.errors import InputError, some_of
from coordlab.experiments.running import pools
from coordlab.experiments.storage.manifest import code_version
from coordlab.experiments.storage.store import locked
from coordlab.experiments.storage.writing import to_csv, write_text
from coordlab.experiments.tournament.assignment import Assignment
from coordlab.experiments.tournament.entry import NO_CLASS, Contest, Entry, Outcome
from coordlab.experiments.tournament.helpers import digest
from coordlab.experiments.tournament.ranking import ranking
from coordlab.experiments.tournament.referee import referee
from coordlab.experiments.tournament.roll import Roll
from coordlab.experiments.tournament.submissions import as_folder, read_entries
from coordlab.model.core.progress import stage
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.formats.spreadsheet import inert

_RECORDS = "outcomes"


class Standings(NamedTuple):
    """The result of a tournament."""

    assignment: Assignment
    seed: int
    table: pd.DataFrame
    kept: list[str]
    """The entries whose outcomes were in the folder already."""
    skipped: dict[str, str]
    """What the entries' folder holds besides entries, each with the reason why it is left out."""
    outdated: bool
    """Whether the earlier ranking was made with other settings, or another version of Coordlab."""


def hold(
    assignment: Assignment,
    entries: Path,
    out: Path,
    *,
    built_in: bool = False,
    retry: bool = False,
    force: bool = False,
    jobs: int | None = None,
) -> Standings:
    """Rank the `entries`, which are a folder or a zip file, and write `ranking.csv` to `out`.

    `built_in` adds each built-in method that keeps the rules. `retry` plays failed entries again.
    `force` plays all entries again, and may replace the ranking of another class or assignment.
    """
    records = out / _RECORDS
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(as_folder(entries))
        outcomes, skipped = read_entries(folder, assignment.offered)
        if not outcomes:
            raise InputError(
                f"{entries} holds no Python file. Each entry is a file such as ada.py, or a folder "
                "or a zip with one student's files."
            )
        fair = [name for name, x in assignment.offered.items() if not assignment.objection(x)]
        outcomes |= dict.fromkeys(map(Entry, [*assignment.rivals, *fair * built_in]))
        if not records.is_dir() and any(out.glob("ranking.*")):
            raise InputError(
                f"{out} holds a ranking that no tournament wrote. Choose another folder."
            )
        stack.enter_context(locked(records))
        contest = Contest(assignment, seed := _seed(assignment, records), folder)
        # The fingerprint has the parameters' values, and the version the methods' own defaults.
        conditions = _hash(assignment.fingerprint, seed, code_version())
        files = {inert(x.name): _digest(x) for x in outcomes if x.file}
        roll = Roll(files, str(entries.resolve()), assignment.name, conditions)
        earlier = Roll.read(records / "roll", out / "ranking.csv")
        if not force and (other := earlier.objection(roll)):
            raise InputError(
                f"{out} holds the ranking of {other}. Choose another folder, or replace that "
                "ranking with --force."
            )
        paths = {entry: records / f"{_hash(entry, conditions)}.json" for entry in outcomes}
        unknown = [entry for entry, outcome in outcomes.items() if not outcome]
        kept = {x: _stored(paths[x], contest, retry) for x in unknown if not force}
        if new := [entry for entry in unknown if not kept.get(entry)]:
            _check_metric(assignment, seed)
        outcomes |= kept
        with stage(assignment.name, len(new) * assignment.total_runs):
            for entry, outcome in referee(new, contest, jobs or pools.cores()):
                record = {"seconds": assignment.seconds, "outcome": dataclasses.asdict(outcome)}
                write_text(paths[entry], json.dumps(record))
                outcomes[entry] = outcome
        ended = {entry: outcome for entry, outcome in outcomes.items() if outcome}
        helpers = _helpers(ended)
        ended = {entry: outcome for entry, outcome in ended.items() if entry.file not in helpers}
        table = ranking(ended, assignment)
        write_text(out / "ranking.csv", to_csv(table))
        write_text(records / "roll", json.dumps(roll._asdict()))
    names = [entry.name for entry in ended if kept.get(entry)]
    outdated = bool(earlier.files) and earlier.conditions != conditions and not names
    return Standings(assignment, seed, table, names, skipped | helpers, outdated)


def _helpers(outcomes: dict[Entry, Outcome]) -> dict[str, str]:
    """The files and folders that hand in nothing, but that entries import. Each has a note."""
    found, imports = {}, {x.name: theirs.helpers for x, theirs in outcomes.items()}
    for entry, outcome in outcomes.items():
        package = entry.file.endswith("/")  # Its files may work only when they are imported.
        if outcome.message.endswith(NO_CLASS) or (outcome.message and package):
            users = [
                x for x, files in imports.items() if any(f.startswith(entry.file) for f in files)
            ]
            if users := [x for x in users if x != entry.name]:
                found[entry.file] = f"a helper module of {some_of(users)}"
    return found


def _digest(entry: Entry) -> str:
    return hashlib.sha256(b"".join(content for _, content in entry.files)).hexdigest()


def _seed(assignment: Assignment, records: Path) -> int:
    """The assignment's seed, or else a seed that is drawn once and kept in the results folder."""
    if assignment.seed is not None:
        return assignment.seed
    with contextlib.suppress(OSError, ValueError):
        return int((records / "seed").read_text())
    write_text(records / "seed", str(seed := fresh_seed()))
    return seed


def _hash(*decisive: object) -> str:
    return hashlib.sha256(repr(decisive).encode()).hexdigest()[:32]


def _stored(path: Path, contest: Contest, retry: bool) -> Outcome | None:
    """An entry's earlier outcome, unless playing it again could give another."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # Missing, or damaged.
        record, seconds = json.loads(path.read_bytes()), contest.assignment.seconds
        outcome, limit = Outcome(**record["outcome"]), record["seconds"]
        if any(digest(contest.folder / file) != was for file, was in outcome.helpers.items()):
            return None
        if outcome.message:
            return outcome if outcome.final and limit == seconds and not retry else None
        return outcome if limit <= seconds else None
    return None


def _check_metric(assignment: Assignment, seed: int) -> None:
    """Refuse a metric that even the default method leaves empty.

    That is a mistake in the assignment file, so no entry should be blamed for it.
    """
    for label in assignment.settings:
        (model := assignment.model(setup=assignment.scenario(label), run_seed=seed)).run_model()
        if model.metrics()[assignment.metric] is None:
            raise InputError(
                f"The setting [{label}] gives no {assignment.metric}. Choose another metric."
            )
