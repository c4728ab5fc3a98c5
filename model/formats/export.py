"""Write a problem in pyDCOP's YAML format."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import yaml

from coordlab.agents.errors import InputError
from coordlab.model.formats.text import MAX_BYTES, plain_spaces
from coordlab.model.problems.problem import Problem

_MAX_CELLS = 300_000


def _distinct(names: Iterable[str]) -> list[str]:
    """The names in order, with a repeated one lengthened until it is new."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken or name == "<<":  # YAML reads that key as an order to merge.
            name += "_"
        taken[name] = None
    return list(taken)


def _listable(values: Sequence[Any]) -> tuple[str, ...]:
    """The values as distinct words that pyDCOP can read back. Spaces and bars are replaced because
    they separate a table's entries, and two dots because they mark a range.
    """
    return tuple(_distinct(re.sub(r"[^\w.+-]|\.(?=\.)", "_", str(x)) or "_" for x in values))


def _typed(text: str) -> str | int | float:
    """The text as a number, if YAML would write that number with exactly the same characters."""
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text


def to_pydcop(problem: Problem) -> str:
    """Return a `Problem` as text in pyDCOP's YAML format, with every constraint as a full table.

    Random rewards are written as their means. A problem with a reward function, or with more than
    300,000 cells, raises InputError.

    >>> from coordlab.model import Constraint, Problem, to_pydcop
    >>> cost = Constraint("cost", ["x"], [3, 1])
    >>> problem = Problem.from_tables({"x": ["a", "b"]}, [cost], "min", name="tiny")
    >>> to_pydcop(problem).splitlines()[:2]
    ['name: tiny', 'objective: min']
    """
    structure = problem.structure
    if problem.function is not None or structure.cells > _MAX_CELLS:
        raise InputError(
            f"Only problems with tables of up to {_MAX_CELLS:,} cells can be exported."
        )
    names = _distinct(plain_spaces(str(name)) for name in problem.variables)
    if names == [str(number) for number in range(1, len(names) + 1)]:
        names = [f"v{name}" for name in names]
    values = [_listable(each) for each in problem.domains]
    domains = {each: f"d{k}" for k, each in enumerate(dict.fromkeys(values), 1)}
    tables = structure.tables(np.where(problem.forbidden, -np.inf, problem.payoffs))
    titles = problem.constraint_names or [f"c{k}" for k in range(1, len(tables) + 1)]
    constraints = {}
    for title, scope, table in zip(
        _distinct(plain_spaces(str(each)) for each in titles), structure.scopes, tables, strict=True
    ):
        cases: dict[float, list[str]] = {}
        for cell, payoff in np.ndenumerate(table):
            case = " ".join(values[i][a] for i, a in zip(scope, cell, strict=True))
            cases.setdefault(float(problem.sign * payoff) + 0.0, []).append(case)
        constraints[title] = {
            "type": "extensional",
            "variables": [names[i] for i in scope],
            "values": {value: " | ".join(rows) for value, rows in cases.items()},
        }
    document = {
        "name": str(problem.name),
        "objective": problem.objective,
        "domains": {name: {"values": list(map(_typed, each))} for each, name in domains.items()},
        "variables": {
            name: {"domain": domains[each]} for name, each in zip(names, values, strict=True)
        },
        "constraints": constraints,
        "agents": [f"a_{name}" for name in names],
    }
    text = yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
    if len(text.encode()) > MAX_BYTES:
        raise InputError(
            f"The export would be larger than the {MAX_BYTES / 1e6:g} MB that can be read back."
        )
    return text
