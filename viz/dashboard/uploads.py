"""A viewer's own problem and graph files, kept in memory for parameters to name."""

import base64
import itertools
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from coordlab.model import InputError, Problem
from coordlab.model.core.parameters import Spec, parameter
from coordlab.model.core.scenario import Scenario
from coordlab.model.formats.graphs import read_graph
from coordlab.model.formats.problems import read_problem
from coordlab.model.problems.problem import MAX_VALUES, Objective
from coordlab.viz.dashboard.limits import MAX_TEXT, Limits

_MOST_FILES = 8


class ProblemOptions(Spec):
    """The parameters that are needed to read an uploaded problem, before the rest are checked."""

    colours: int | None = parameter(None, "", 1, MAX_VALUES)
    objective: Objective | None = None


class Uploads:
    """The latest few files."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._files: dict[str, bytes] = {}
        self._graphs: dict[object, Any] = {}
        self.problems: dict[str, Problem] = {}
        """Those that a notebook passed as objects, by the name that the page sends back."""

    def decode(self, name: str, content: str) -> bytes:
        """A file as the page sends it, in base64."""
        most = self._limits.upload_bytes
        if len(content) * 3 // 4 > most + 2:
            raise InputError(f"{name} is larger than the limit of {most:,} bytes.")
        return base64.b64decode(content)

    def add(self, name: str, content: str) -> str:
        """Keep a file, and return its name here. It replaces no other, which may be in use."""
        data, given = self.decode(name, content), PurePath(name)
        names = (f"{given.stem} ({k}){given.suffix}" for k in itertools.count(2))
        name = next(x for x in itertools.chain([name], names) if self._files.get(x, data) == data)
        self._files.pop(name, None)
        self._files[name] = data
        if len(self._files) > _MOST_FILES:
            del self._files[next(iter(self._files))]
        return name

    def remember(self, scenario: Scenario[Any]) -> None:
        """The page sends a graph back as an edge list, which has no room for its attributes."""
        values = scenario.chosen()
        for name in ("graph", "network") if scenario.brought else ():
            self._graphs[values.get(name), values.get("ids")] = scenario.brought
        while len(self._graphs) > 2 * _MOST_FILES:
            del self._graphs[next(iter(self._graphs))]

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
        for name in "graph", "network", "problem":
            file = values.get(name)
            if name == "problem" and file in self.problems:
                values[name] = self.problems[file]
            if isinstance(file, str) and (file, values.get("ids")) in self._graphs:
                values[name] = self._graphs[file, values.get("ids")]
            elif isinstance(file, str) and file in self._files:
                self._files[file] = self._files.pop(file)  # What is in use is the last to go.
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
