"""Hold a tournament: find the entries, play those that are new, and keep every outcome."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from coordlab.agents.errors import InputError
from coordlab.experiments.running import pools
from coordlab.experiments.storage.store import locked
from coordlab.experiments.storage.writing import to_csv, write_text
from coordlab.experiments.tournament.assignment import Assignment
from coordlab.experiments.tournament.entry import MOST_SOURCE_BYTES, Entry
from coordlab.experiments.tournament.ranking import ranking
from coordlab.experiments.tournament.referee import Outcome, referee
from coordlab.model.core.progress import listening
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.formats.text import read_bytes

_MOST_ENTRIES = 500
_RECORDS = "outcomes"


class Standings(NamedTuple):
    """The result of a tournament."""

    assignment: Assignment
    seed: int
    table: pd.DataFrame
    played: list[str]
    """The entries that ran this time. The others' outcomes were in the folder already."""
    skipped: list[str]
    """What the entries' folder holds besides Python files."""


def hold(
    assignment: Assignment,
    folder: Path,
    out: Path,
    *,
    built_in: bool = False,
    retry: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Standings:
    """Rank the Python files in `folder`, and write `ranking.csv` to `out`.

    `built_in` adds each built-in method that keeps the rules. `retry` plays failed entries again.
    """
    outcomes, skipped = _read_entries(folder)
    if not outcomes:
        raise InputError(
            f"{folder} holds no Python file. Each entry is one file, such as ada.py, and lies "
            "directly in that folder."
        )
    fair = [name for name, x in assignment.offered.items() if not assignment.objection(x)]
    outcomes |= dict.fromkeys(map(Entry, [*assignment.rivals, *fair * built_in]))
    records = out / _RECORDS
    if not records.is_dir() and any(out.glob("ranking.*")):
        raise InputError(f"{out} holds a ranking that no tournament wrote. Choose another folder.")
    with locked(records):
        seed = _seed(assignment, records)
        paths = {entry: records / _record_name(entry, assignment, seed) for entry in outcomes}
        for entry in outcomes:
            outcomes[entry] = outcomes[entry] or _stored(paths[entry], assignment, retry)
        new = [entry for entry, outcome in outcomes.items() if not outcome]
        if new:
            _check_metric(assignment, seed)
        for entry, outcome in referee(new, assignment, seed, jobs or pools.cores(), progress):
            record = {"seconds": assignment.seconds, "outcome": dataclasses.asdict(outcome)}
            write_text(paths[entry], json.dumps(record))
            outcomes[entry] = outcome
        table = ranking({entry: x for entry, x in outcomes.items() if x}, assignment)
        write_text(out / "ranking.csv", to_csv(table))
    return Standings(assignment, seed, table, [entry.name for entry in new], skipped)


def _read_entries(folder: Path) -> tuple[dict[Entry, Outcome | None], list[str]]:
    """The entries, and the names of the folder's other files.

    Each entry maps to None, or to a failed outcome if its file cannot be read.
    """
    visible = sorted(x for x in folder.iterdir() if not x.name.startswith((".", "__")))
    files = [path for path in visible if path.suffix.lower() == ".py" and not path.is_dir()]
    if len(files) > _MOST_ENTRIES:
        raise InputError(f"{folder} holds {len(files):,} entries. The limit is {_MOST_ENTRIES}.")
    entries: dict[Entry, Outcome | None] = {}
    for path in files:
        try:
            entries[
                Entry(_shown(path.stem), _shown(path.name), read_bytes(path, MOST_SOURCE_BYTES))
            ] = None
        except InputError as error:
            message = str(error).replace(str(path), path.name)
            entries[Entry(_shown(path.stem), _shown(path.name))] = Outcome(message=_shown(message))
    return entries, [_shown(path.name) for path in visible if path not in files]


def _shown(name: str) -> str:
    """Escape any bytes that are not valid text, as a name from a zip file may have."""
    return name.encode(errors="backslashreplace").decode()


def _seed(assignment: Assignment, records: Path) -> int:
    """The assignment's seed, or else a seed that is drawn once and kept in the results folder."""
    if assignment.seed is not None:
        return assignment.seed
    with contextlib.suppress(OSError, ValueError):
        return int((records / "seed").read_text())
    write_text(records / "seed", str(seed := fresh_seed()))
    return seed


def _record_name(entry: Entry, assignment: Assignment, seed: int) -> str:
    """The file name for an entry's outcome: a hash of everything that decides the runs."""
    decisive = entry, assignment.fingerprint, seed, pools.code_version()
    return f"{hashlib.sha256(repr(decisive).encode()).hexdigest()[:32]}.json"


def _stored(path: Path, assignment: Assignment, retry: bool) -> Outcome | None:
    """An entry's earlier outcome, unless the present time limit or `retry` could change it."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # Missing, or damaged.
        record = json.loads(path.read_bytes())
        outcome, limit = Outcome(**record["outcome"]), record["seconds"]
        if outcome.message:
            return outcome if limit == assignment.seconds and not retry else None
        return outcome if limit <= assignment.seconds else None
    return None


def _check_metric(assignment: Assignment, seed: int) -> None:
    """Refuse a metric that even the default method leaves empty.

    That is a mistake in the assignment file, so no entry should be blamed for it.
    """
    for label, values in assignment.settings.items():
        setup = assignment.model.prepare(values, assignment.folder)
        with listening(lambda _: None):  # Keep this trial run out of the progress bar.
            (model := assignment.model(setup=setup, run_seed=seed)).run_model()
        if model.metrics()[assignment.metric] is None:
            raise InputError(
                f"The setting [{label}] gives no {assignment.metric}. Choose another metric."
            )
