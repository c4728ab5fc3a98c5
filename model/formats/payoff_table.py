"""Read a payoff table from CSV: a two-player matrix, or one row for each joint action."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coordlab.agents.errors import InputError, quoted
from coordlab.agents.panels import letter
from coordlab.model.formats.spreadsheet import Line, Sheet, is_number, read_sheet
from coordlab.model.problems.problem import Constraint, Objective, Problem, Reals

_COST = re.compile(r"(?<![a-z])(cost|loss|penalt|regret)", re.IGNORECASE)
_GAIN = re.compile(r"(?<![a-z])(payoff|reward|utilit|value|score|profit)", re.IGNORECASE)
_TOTAL = re.compile(r"(.* )?(totals?|sum|average|mean):?", re.IGNORECASE)
Table = tuple[dict[str, list[str]], Reals]


def read_payoff_table(text: str, objective: Objective | None, name: str) -> Problem:
    """Payoffs are maximised, unless their heading calls them costs or `objective` says min."""
    sheet = _without_index(read_sheet(text))
    header, *rows = sheet.lines
    if len(header.cells) < 2 or not rows:
        raise InputError(f"line {header.number}: a payoff table needs two rows and two columns.")
    headed = _headed(header)
    repeats = len({row.cells[0] for row in rows}) < len(rows)
    named = all(cell and not is_number(cell) for cell in header.cells)
    if named and (repeats or any(is_number(rows[0].cells[k]) for k in headed)):
        column = _payoff_column(header, headed)
        _refuse_totals(
            rows[-1].number,
            rows[-1].cells[0],
            repeated=rows[-1].cells[0] in [row.cells[0] for row in rows[:-1]],
        )
        domains, table = _joint_actions(sheet, column)
        heading = header.cells[column]
    else:
        _refuse_totals(rows[-1].number, rows[-1].cells[0])
        _refuse_totals(header.number, header.cells[-1])
        domains, table = _matrix(sheet)
        heading = header.cells[0]
    constraint = Constraint("payoff", list(domains), table)
    return Problem.from_tables(
        domains, [constraint], objective or _sense(heading, sheet.title), name
    )


def _headed(header: Line) -> list[int]:
    """The columns whose heading says that they hold payoffs or costs."""
    return [k for k, cell in enumerate(header.cells) if _GAIN.search(cell) or _COST.search(cell)]


def _without_index(sheet: Sheet) -> Sheet:
    """pandas and R write row numbers first, under an empty heading."""
    header, *rows = sheet.lines
    if not header.cells[0] and _headed(header) and _counts([row.cells[0] for row in rows]):
        return replace(sheet, lines=[Line(number, cells[1:]) for number, cells in sheet.lines])
    return sheet


def _sense(heading: str, title: str) -> Objective:
    if _COST.search(heading):
        return "min"
    if _COST.search(title) and not _GAIN.search(heading):
        raise InputError(
            f"the title {quoted(title)} suggests costs. Set objective=min, or objective=max."
        )
    return "max"


def _refuse_totals(line: int, label: str, repeated: bool = False) -> None:
    if _TOTAL.fullmatch(label) and not repeated:
        raise InputError(
            f"line {line}: {quoted(label)} looks like totals. Remove them, or rename the action."
        )


def _payoff_column(header: Line, headed: list[int]) -> int:
    if len(headed) > 1:
        raise InputError(
            f"line {header.number}: several columns look like payoffs. Keep the team's one."
        )
    return headed[0] if headed else len(header.cells) - 1


def _joint_actions(sheet: Sheet, payoff_column: int) -> Table:
    header, *rows = sheet.lines
    columns = [k for k in range(len(header.cells)) if k != payoff_column]
    names = _labels([header.cells[k] for k in columns], header.number, "column name")
    payoffs = sheet.numbers(rows, [payoff_column])
    cases: dict[tuple[str, ...], float] = {}
    for row, (payoff,) in zip(rows, payoffs, strict=True):
        case = tuple(row.cells[k] for k in columns)
        if not all(case):
            raise InputError(f"line {row.number}: an action is missing.")
        if cases.setdefault(case, payoff) != payoff:
            raise InputError(
                f"line {row.number}: {quoted(', '.join(case))} already has another payoff."
            )
    domains = [list(dict.fromkeys(values)) for values in zip(*cases, strict=True)]
    if math.prod(map(len, domains)) > len(cases):
        missing = next(case for case in itertools.product(*domains) if case not in cases)
        shown = ", ".join(f"{name}={value}" for name, value in zip(names, missing, strict=True))
        raise InputError(
            f"no row gives the payoff for {shown[:200]}. Every joint action needs one."
        )
    if len(domains) > 24:
        raise InputError(f"line {header.number}: a table has at most 24 players.")
    table = np.reshape(
        [cases[case] for case in itertools.product(*domains)], [len(d) for d in domains]
    )
    return dict(zip(names, domains, strict=True)), table


def _matrix(sheet: Sheet) -> Table:
    header, *rows = sheet.lines
    corner, width = header.cells[0], len(header.cells)
    if is_number(corner):
        return _bare_matrix(sheet)
    players = [part.strip() for part in re.split(r"[\\/]", corner)]
    row_labels, column_labels = [row.cells[0] for row in rows], header.cells[1:]
    labelled = not all(map(is_number, column_labels)) and (
        not all(map(is_number, row_labels)) or _counts(row_labels)
    )
    if corner and len(players) != 2 and not labelled:
        raise InputError(
            f"line {header.number}: cannot tell labels from payoffs. Label both the rows and the "
            "columns, and leave the top left cell empty."
        )
    if len(set(players) - {""}) != 2:
        players = ["row", "column"]
    domains = (
        _labels(row_labels, rows[0].number, "row label"),
        _labels(column_labels, header.number, "column label"),
    )
    return dict(zip(players, domains, strict=True)), np.array(sheet.numbers(rows, range(1, width)))


def _bare_matrix(sheet: Sheet) -> Table:
    lines, width = sheet.lines, len(sheet.lines[0].cells)
    table = np.array(sheet.numbers(lines, range(width)))
    cases = {tuple(line.cells[:-1]) for line in lines}
    sizes = [len(set(values)) for values in zip(*cases, strict=True)]
    if width > 2 and min(sizes) > 1 and math.prod(sizes) == len(cases) == len(lines):
        raise InputError(
            f"line {lines[0].number}: this could be a matrix, or one row for each joint action. "
            "Add a header row, such as 'a,b,payoff'."
        )
    row_labels, column_labels = ([letter(k) for k in range(size)] for size in table.shape)
    return {"row": row_labels, "column": column_labels}, table


def _counts(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0 or from 1."""
    return list(cells) in ([str(k + first) for k in range(len(cells))] for first in (0, 1))


def _labels(cells: list[str], line: int, what: str) -> list[str]:
    seen: set[str] = set()
    for cell in cells:
        if not cell or cell in seen:
            problem = f"the {what} {quoted(cell)} appears twice" if cell else f"a {what} is missing"
            raise InputError(f"from line {line}: {problem}.")
        seen.add(cell)
    return cells
