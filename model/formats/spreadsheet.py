"""CSV as spreadsheets save it: any of three separators, a title, empty rows, decimal commas."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coordlab.agents.errors import InputError, quoted

MAX_CELLS = 2_000_000
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_INFINITE = re.compile(r"[+-]?(?:\.?inf|infinity)", re.IGNORECASE)
_NOTES = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


class Line(NamedTuple):
    """A row that is not empty, with its line number."""

    number: int
    cells: list[str]


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell) or _INFINITE.fullmatch(cell))


@dataclass(frozen=True)
class Sheet:
    """The rows of a table, all of one length."""

    lines: list[Line]
    separator: str
    title: str

    def numbers(self, rows: Sequence[Line], columns: Sequence[int]) -> list[list[float]]:
        """The numbers in these cells. One decimal mark must fit them all."""
        cells = [(row.number, column, row.cells[column]) for row in rows for column in columns]
        for line, column, cell in cells:
            if not is_number(cell):
                what = f"{quoted(cell)} is not a plain number" if cell else "the cell is empty"
                raise InputError(f"line {line}, column {column + 1}: {what}.")
        self._check_marks([cell for cell in cells if not _INFINITE.fullmatch(cell[2])])
        return [[_value(row.cells[column], row.number) for column in columns] for row in rows]

    def _check_marks(self, cells: list[tuple[int, int, str]]) -> None:
        commas, points = ([each for each in cells if mark in each[2]] for mark in ",.")
        if commas and points:
            raise InputError(
                f"line {commas[0][0]} has {commas[0][2]!r} and line {points[0][0]} has "
                f"{points[0][2]!r}. Use one decimal mark, and no thousands separators."
            )
        unusual = {",": commas, ";": points}.get(self.separator, commas)
        if unusual and all(_MAYBE_THOUSANDS.fullmatch(each[2]) for each in unusual):
            raise InputError(
                f"line {unusual[0][0]}: {unusual[0][2]!r} could be a decimal or have a thousands "
                "separator. Remove the separator, or add a decimal place."
            )
        if (
            commas
            and len(commas) == len(cells)
            and self._could_be_pairs([each[2] for each in commas])
        ):
            raise InputError(
                f"line {commas[0][0]}: {commas[0][2]!r} could be a decimal or a payoff for each "
                "player. Give the one payoff that the team shares, with a decimal point."
            )

    def _could_be_pairs(self, cells: list[str]) -> bool:
        """Games are written "3,3" and "0,5": quoted among commas, or with each pair's mirror."""
        mirrors = [",".join(cell.split(",")[::-1]) for cell in cells]
        return self.separator == "," or sorted(mirrors) == sorted(cells)


def _value(cell: str, line: int) -> float:
    if _INFINITE.fullmatch(cell):
        return float(cell.replace(".", ""))
    value = float(cell.replace(",", "."))
    if math.isinf(value):
        raise InputError(f"line {line}: {quoted(cell)} is too large.")
    return value


def _split(text: str, separator: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                lines.append(Line(reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}.") from None
    return lines


def _separator(text: str) -> str:
    """The separator that splits most lines. Commas come last, as they may be decimal marks."""
    sample = [line for line in text[:100_000].split("\n") if line.strip()][:200]
    for separator in "\t;":
        split = sum(len(next(csv.reader([line], delimiter=separator))) > 1 for line in sample)
        if split and split >= sum("," in line for line in sample) * 0.6:
            return separator
    return ","


def read_sheet(text: str) -> Sheet:
    """Split CSV text into a rectangle, without titles, notes, empty rows and empty margins."""
    text = unicodedata.normalize("NFC", text).replace("\N{MINUS SIGN}", "-")
    if declared := re.match(r"sep=([,;\t])\n", text):
        separator, text = declared[1], text[5:]
    else:
        separator = _separator(text)
    if text.count(separator) + text.count("\n") > MAX_CELLS:
        raise InputError(f"the table has more than {MAX_CELLS:,} cells.")
    lines = _split(text, separator)
    titles = 0
    while titles < len(lines) and _is_title(lines[titles]):
        titles += 1
    title = " ".join(cell for line in lines[:titles] for cell in line.cells if cell)
    lines = lines[titles:]
    if not lines:
        raise InputError(
            "found no table of two or more columns, split by commas, semicolons or tabs."
        )
    notes = {k for k, cell in enumerate(lines[0].cells) if _NOTES.fullmatch(cell)}
    used = sorted({k for line in lines for k, cell in enumerate(line.cells) if cell} - notes)
    if len(used) * len(lines) > MAX_CELLS:
        raise InputError(f"the table has more than {MAX_CELLS:,} cells.")
    padded = [Line(n, [cells[k] if k < len(cells) else "" for k in used]) for n, cells in lines]
    return Sheet(padded, separator, title)


def _is_title(line: Line) -> bool:
    filled = [cell for cell in line.cells if cell]
    return line.cells[0].startswith("# ") or (len(filled) == 1 and not is_number(filled[0]))
