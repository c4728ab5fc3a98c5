"""A viewer's own files, kept in memory for parameters to name."""

import itertools
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import PurePath
from typing import Any

from cachetools import LRUCache

from coordlab.agents.errors import naming
from coordlab.model import InputError, Problem
from coordlab.model.core.parameters import Spec, parameter
from coordlab.model.core.scenario import Scenario
from coordlab.model.formats.graphs import GRAPH_SUFFIXES, read_graph
from coordlab.model.formats.problems import PROBLEM_SUFFIXES, read_problem
from coordlab.model.formats.records import TableFile
from coordlab.model.problems.limits import MAX_VALUES
from coordlab.model.problems.problem import Objective
from coordlab.model.tasks.recorded import read_tasks, task_table
from coordlab.model.tasks.staff import Staff
from coordlab.viz.dashboard.server.limits import MAX_TEXT, Limits

_MOST_FILES = 200
_MOST_LARGE_FILES = 8
"""Together, a viewer's files may take as many bytes as so many files of the largest size."""
TABLES = ("staff", "tasks")
"""The parameters whose files must fit each other."""
TAKES_FILES = {
    "problem": PROBLEM_SUFFIXES,
    **dict.fromkeys(["graph", "network"], GRAPH_SUFFIXES),
    **dict.fromkeys(TABLES, (".csv", ".tsv", ".txt")),
}
SUFFIXES = tuple(dict.fromkeys(itertools.chain(*TAKES_FILES.values())))


class ProblemOptions(Spec):
    """The parameters that are needed to read an uploaded problem, before the rest are checked."""

    colours: int | None = parameter(None, "", 1, MAX_VALUES)
    objective: Objective | None = None


def _check_tasks(file: TableFile) -> None:
    """Read tasks as if the staff had each owner and skill, and the dates' order had been set."""

    def read(date_order: str | None) -> None:
        table = task_table(file)
        people, skills = (dict.fromkeys(table[column], 0) for column in ("owner", "skill"))
        read_tasks(table, people, skills, timedelta(hours=1), date_order)

    try:
        read(None)
    except InputError as error:
        if "date_order" not in str(error):
            raise
        read("day-first")


class Uploads:
    """The files that one viewer has uploaded. None is dropped to make room for another."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._files: dict[str, bytes] = {}
        self.names: dict[str, str] = {}
        """What each file is called on the viewer's computer, by its name here."""
        self._graphs: LRUCache[object, Any] = LRUCache(2 * _MOST_LARGE_FILES)
        self.tables: dict[str, dict[str, TableFile]] = {name: {} for name in TABLES}
        """For each of the `TABLES`, those that the viewer has given it, by name."""
        self.problems: dict[str, Problem] = {}
        """Problems that a notebook passed as objects, by the name that the page sends back."""

    @property
    def size(self) -> int:
        """The bytes of all the files."""
        return sum(map(len, self._files.values()))

    def check(self, name: str, data: bytes) -> None:
        """Refuse a file that is too large."""
        if len(data) > (most := self._limits.upload_bytes):
            raise InputError(f"{name[:255]} is larger than the limit of {most:,} bytes.")

    @contextmanager
    def add(self, name: str, data: bytes, taken: Container[object] = ()) -> Iterator[str]:
        """Keep a file, and yield its name here. If the block refuses the file, nothing changes.

        It replaces an earlier file of its name. Only if that one is `taken` by another parameter
        does the new file's name get a number.
        """
        self.check(name, data)
        given = PurePath(name[-255:])
        others = (f"{given.stem} ({k}){given.suffix}" for k in itertools.count(2))
        names = itertools.chain([given.name], others)
        name = next(x for x in names if x not in taken or self._files.get(x, data) == data)
        before, files = (self._files, self.names), self._files | {name: data}
        room = _MOST_LARGE_FILES * self._limits.upload_bytes
        if len(files) > _MOST_FILES or sum(map(len, files.values())) > room:
            raise InputError(
                f"There is no room for {given.name}: a tab holds {_MOST_FILES} files, of {room:,} "
                "bytes in all. Open a new tab to start without the earlier uploads."
            )
        self._files, self.names = files, self.names | {name: given.name}
        try:
            yield name
        except Exception:
            self._files, self.names = before
            raise

    def add_table(
        self, parameter: str, name: str, data: bytes, taken: Iterable[object] = ()
    ) -> str:
        """Keep a file of staff or tasks, unless it is faulty in itself. Returns its name here."""
        others = (x for k, files in self.tables.items() if k != parameter for x in files)
        with self.add(name, data, [*taken, *others]) as known, naming(name[-255:]):
            (Staff if parameter == "staff" else _check_tasks)(table := TableFile(known, data))
        self.tables[parameter][known] = table
        return known

    def missing(self, values: Iterable[object]) -> list[str]:
        """The file names among these values that have not been uploaded."""
        files = (x for x in values if isinstance(x, str) and x.lower().endswith(SUFFIXES))
        return sorted({name for name in files if name not in self._files})

    def remember(self, scenario: Scenario[Any]) -> None:
        """Keep what the page cannot send back: a graph's attributes, and a notebook's tables."""
        values = scenario.chosen()
        for name, table in scenario.tables.items():
            if table.index is not None and name in values:
                self.tables[name][table.name] = table
        for name in values.keys() & {"graph", "network"} if scenario.brought else ():
            self._graphs[values[name], values.get("ids")] = scenario.brought

    def source(self, graph: object, ids: object) -> str:
        """The name of the file that a list of edges was read from, or an empty text."""
        brought = self._graphs.get((graph, ids or None))
        return self.names.get(brought.source, "") if brought else ""

    def filled_in(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The values that are set, with the names of uploads replaced by their content."""
        values = {
            name: value for name, value in given.items() if not isinstance(value, str) or value
        }
        for name, value in values.items():
            if isinstance(value, str) and len(value) > MAX_TEXT:
                raise InputError(
                    f"{name[:40]} is longer than the dashboard's limit of {MAX_TEXT:,} characters."
                )
        for name in TAKES_FILES:
            file = values.get(name)
            if name == "problem" and isinstance(file, str) and file in self.problems:
                values[name] = self.problems[file]
            if name in TABLES:
                if isinstance(file, str) and file in self._files:
                    values[name] = TableFile(file, self._files[file])
                elif isinstance(file, str):
                    values[name] = self.tables[name].get(file, file)
            elif isinstance(file, str) and (file, values.get("ids")) in self._graphs:
                values[name] = self._graphs[file, values.get("ids")]
            elif isinstance(file, str) and file in self._files:
                values[name] = (
                    self._problem(file, values)
                    if name == "problem"
                    else read_graph(file, self._files[file])
                )
        return values

    def _problem(self, file: str, values: Mapping[str, Any]) -> Problem:
        options = ProblemOptions.parse(
            {name: values[name] for name in ProblemOptions.model_fields if name in values}
        )
        return read_problem(
            file, self._files[file], options.colours, options.objective, self._limits.upload_work
        )
