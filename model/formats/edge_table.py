"""Read a graph from a table: a list of edges, or an adjacency matrix."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from coordlab.agents.errors import InputError, quoted, unknown
from coordlab.model.formats.graph_comments import says_directed
from coordlab.model.formats.spreadsheet import (
    MAX_CELLS,
    Sheet,
    counts,
    is_number,
    plain_name,
    read_sheet,
)

Edge = tuple[Any, Any, bool, Mapping[str, Any]]
"""Its source, its target, whether it is directed by default, and its attributes."""
Edges = Sequence[Edge]
Read = tuple[dict[str, dict[str, Any]], Edges]
"""Each node's attributes by its id, and the edges."""

MAX_NODES = 100_000
KINDS = ("kind", "relation", "relationship", "direction", "directed", "type")
"""Attributes that can say which way an edge runs."""
_FREE_TEXT = ("relation", "relationship", "type")
"""Those of them that often say something else, such as "reply"."""
BOTH_WAYS = {"peer", "peers", "both", "mutual", "undirected", "-", "false", "no"}
ONE_WAY = {"hierarchy", "watches", "directed", ">", "true", "yes"}
_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("fromnodeid", "tonodeid"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("watcher", "watched"),
    ("superior", "subordinate"),
)
END_HEADINGS = {name for ends in _ENDS for name in ends}
_WEIGHTS = ("weight", "freq", "frequency", "count")
_NEXT = dict(zip("01aiux", "12bjvy", strict=True))
_AS_NEIGHBOURS = "To have it read as one, end the file's name in .adjlist."
_FIX = "If these are all edges, start with the header 'source,target'."
_KONECT = re.compile(r"\s*% *(a?sym|bip)\b")


def read_edge_table(text: str, comments: str, *, headless: bool) -> Read:
    """The layout follows from the header or, without one, from the table's shape.

    `comments` stood above the text. If the format is `headless`, a first row of names is an edge.
    """
    sheet = read_sheet(text)
    sheet = replace(sheet, title=comments + sheet.title)
    header = [cell.lower() for cell in sheet.rows[0]]
    if len(header) < 2:
        raise sheet.error(0, "an edge needs both a source and a target.")
    for ends in _ENDS:
        if set(ends) <= set(header):
            return _edge_list(sheet, header, 1, *map(header.index, ends))
    for line in sheet.title.lower().split("\n"):  # SNAP and NumPy put the header in a comment.
        words = re.split(r"[\s,;]+", line.lstrip("#%/ "))[: len(header)]
        for ends in _ENDS:
            if set(ends) == set([word for word in words if word][:2]):
                return _edge_list(sheet, words, 0, *map(words.index, ends))
    headless = (konect := bool(_KONECT.match(sheet.title))) or (headless and not _is_headed(sheet))
    if not headless and (matrix := _adjacency(sheet)):
        return matrix
    if len(header) - (start := int(not header[0])) in (2, 3) and _is_series(sheet, start):
        return _edge_list(sheet, header, 1, start, start + 1)
    third = header[2] if len(header) > 2 else ""
    if third in BOTH_WAYS | ONE_WAY - {"directed"}:
        return _edge_list(sheet, ["", "", "kind"], 0, 0, 1)
    if not header[0]:
        raise sheet.error(0, "an adjacency matrix has the same names above and beside its numbers.")
    numbered = header[0].isdigit() and header[1].isdigit()
    if (numbered or headless) and not konect:
        _check_no_neighbours(sheet, 0, range(2, len(header)))
    if headless or (numbered and len(header) <= 4 and all(map(is_number, filter(None, header)))):
        if not konect:
            _check_two_names(sheet)
        if not headless:
            _check_only_edges(sheet)
        return _edge_list(sheet, ["", "", "weight"][: len(header)], 0, 0, 1)
    raise sheet.error(
        0,
        f"cannot tell whether {quoted(','.join(sheet.rows[0]))} is a header or an edge. Start with "
        "the header 'source,target' or 'source,target,kind'. An adjacency matrix must be square, "
        "with 0 on its diagonal.",
    )


def _is_headed(sheet: Sheet) -> bool:
    """Whether two words stand above rows of numbers."""
    ends = [*sheet.column(0), *sheet.column(1)]
    return bool(ends) and all(map(is_number, ends)) and not any(map(is_number, sheet.rows[0][:2]))


def _is_series(sheet: Sheet, start: int) -> bool:
    """Whether two headings are like V1,V2 or u,v, above other names and not above a matrix."""
    one, other = (cell.lower() for cell in sheet.rows[0][start : start + 2])
    # a and b are as likely to be two agents.
    if one in ("", "a") or is_number(one) or other != one[:-1] + _NEXT.get(one[-1], "?"):
        return False
    alike = re.compile(re.escape(one[:-1]) + ("[0-9]+" if one[-1].isdigit() else "[a-z]"), re.I)
    cells, rows = {*sheet.column(start), *sheet.column(start + 1)}, sheet.rows[1:]
    square = len(rows) == len(sheet.rows[0]) - start
    if cells <= {"0", "1"} or (square and all(is_zero(x[k]) for k, x in enumerate(rows, start))):
        return False
    return not any(map(alike.fullmatch, cells))


def _check_two_names(sheet: Sheet) -> None:
    """Refuse rows without a header whose first two cells are not the two ends of an edge."""
    rows = sheet.rows
    for place, row in enumerate(rows):
        spills = sheet.separator == " " and not all(map(is_number, row[:2]))
        cut = any(x.count("(") != x.count(")") or re.fullmatch("[-=<>]+", x) for x in row[:2])
        if cut or (spills and not all(map(is_number, filter(None, row[2:])))):
            raise sheet.error(
                place,
                'expected two names, and perhaps a weight. Put a name with spaces in "quotes".',
            )
    agents = {cell for row in rows[1:] for cell in row[:2]}
    if len(rows) > 3 and rows[0] == (str(len(agents)), str(len(rows) - 1)):
        raise sheet.error(0, f"this could count the agents and the edges. If so, remove it. {_FIX}")


def _check_only_edges(sheet: Sheet) -> None:
    """Refuse rows of numbers without a header, if they could be something other than edges."""
    rows = sheet.rows
    for place, row in enumerate(rows):
        if row[1] and not (is_number(row[0]) and is_number(row[1])):
            raise sheet.error(place, f"expected two numbers, or a comment after #. {_FIX}")
    if len(rows) == len(rows[0]) > 2 and {cell for row in rows for cell in row} <= {"0", "1"}:
        raise sheet.error(
            0,
            "this could be a list of edges, or a matrix in which an agent is linked to itself. "
            "Start with the header 'source,target', or put 0 on the diagonal.",
        )
    pairs = {(row[0], cell) for row in rows for cell in row[1:]}
    if len(pairs) > len(rows) == len({a for a, _ in pairs}) and all(
        x[::-1] in pairs for x in pairs
    ):
        raise sheet.error(0, f"this could be an adjacency list. {_AS_NEIGHBOURS} {_FIX}")


def _check_no_neighbours(sheet: Sheet, first: int, unnamed: Sequence[int]) -> None:
    """Refuse rows that hold more or fewer agents in the columns that have no heading."""
    agents = {cell for row in sheet.rows[first:] for cell in row[:2]} - {""}
    words = max((len(x.split()) for x in agents if not is_number(x)), default=0)
    places: dict[int, int] = {}
    for place, row in enumerate(sheet.rows[first:], first):
        more = [row[k] for k in unnamed if row[k]]
        # A cell that is no longer than the agents' names could be one that has no row of its own.
        if all(x.isdigit() if is_number(x) else len(x.split()) <= words for x in more):
            places.setdefault(len(more), place)
    if len(places) > 1:
        one, other, *_ = places.values()
        raise InputError(
            f"the rows on lines {sheet.lines[one]} and {sheet.lines[other]} are of unequal length, "
            f"as in an adjacency list. {_AS_NEIGHBOURS} Otherwise give every column a heading, "
            "such as 'source,target,weight'."
        )


def is_zero(cell: str) -> bool:
    """Whether a matrix's cell stands for no edge."""
    return not cell or (is_number(cell) and not re.search("[1-9i]", cell.lower().partition("e")[0]))


def _edge_list(sheet: Sheet, header: Sequence[str], first: int, source: int, target: int) -> Read:
    if first:
        last = max(k for k, name in enumerate(header) if name)
        _check_no_neighbours(sheet, first, range(last + 1, len(header)))
    directed = says_directed(sheet.title)
    others = [(k, name) for k, name in enumerate(header) if name and k not in (source, target)]
    known, kinds = BOTH_WAYS | ONE_WAY, {name: k for k, name in others if name in KINDS}
    for name in kinds.keys() & _FREE_TEXT:
        if known.isdisjoint(row[kinds[name]].lower() for row in sheet.rows[first:]):
            del kinds[name]
    kind = next((name for name in KINDS if name in kinds), None)
    edges: list[Edge] = []
    for place, row in enumerate(sheet.rows[first:], first):
        if not row[source] or not row[target]:
            raise sheet.error(place, "an edge needs both a source and a target.")
        data: dict[str, Any] = {name: row[k] for k, name in others if row[k]}
        if none := next((name for name in _WEIGHTS if is_zero(data.get(name, "1"))), None):
            raise sheet.error(place, f"edges have no weights here. Remove the rows of {none} 0.")
        if kind in data and data[kind].lower() not in known:
            error = unknown("kind of edge", data[kind], sorted(known))
            raise sheet.error(place, f"{error} Or rename the column {kind!r}, to have it ignored.")
        typed = {name: typed_cell(cell) for name, cell in data.items()}
        edges.append((row[source], row[target], directed, typed))
    edges = with_two_sides(edges, sheet.title)
    return distinct_nodes(end for edge in edges for end in edge[:2]), edges


def with_two_sides(edges: list[Edge], comments: str) -> list[Edge]:
    """Under `% bip`, sources and targets that share a name are still two agents."""
    sides = re.search(r"(?i)\b(bip|bipartite|(two|2)-mode)\b", comments)
    if not (sides and {edge[0] for edge in edges} & {edge[1] for edge in edges}):
        return edges
    if not _KONECT.match(comments) or sides[0] != "bip":
        raise InputError(
            f"the header says {sides[0]!r}, but the two columns share names. If each column "
            "numbers its own agents, start with the line '% bip'. Otherwise remove the word."
        )
    return [(f"a{a}", f"b{b}", directed, data) for a, b, directed, data in edges]


def typed_cell(cell: str) -> Any:
    """An attribute's value: a number, or else its text."""
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell


def _adjacency(sheet: Sheet) -> Read | None:
    """A square of numbers, with the agents' names above it, beside it, both or neither."""
    rows, width = sheet.rows, len(sheet.rows[0])
    above, beside = list(rows[0]), [row[0] for row in rows]
    square = len(rows) == width > 2
    if square and _is_from_r(sheet):
        above = beside
    if square and sorted(above[1:]) == sorted(beside[1:]) and not is_number(above[0]):
        down, across, cells = beside[1:], above[1:], [row[1:] for row in rows[1:]]
    elif square:
        down = across = [str(number) for number in range(1, width + 1)]
        cells = rows
    elif len(rows) == width + 1 and (width > 2 or not any(map(is_number, above))):
        down, across, cells = above, above, rows[1:]
    elif len(rows) == width - 1 and not any(map(is_number, beside)):
        down, across, cells = beside, beside, [row[1:] for row in rows]
    else:
        return None
    blank = ("-",) if sheet.separator == " " else ("-", "")  # Spaces cannot mark an empty cell.
    if len(set(down) - {""}) < len(down) or not all(
        is_number(cell) or cell in blank for row in cells for cell in row
    ):
        return None
    linked = {
        (a, b): cell
        for a, row in zip(down, cells, strict=True)
        for b, cell in zip(across, row, strict=True)
        if cell != "-" and not is_zero(cell)
    }
    if any(a == b for a, b in linked) and (is_number(above[0]) or width == 2):
        return None  # It may be a short list of edges.
    return distinct_nodes(down), matrix_edges(down, linked)


def _is_from_r(sheet: Sheet) -> bool:
    """Whether columns V1, V2, ... meet rows 1, 2, ..., and cannot be edges with a weight."""
    corner, *above = sheet.rows[0]
    numbered = counts([x.upper().lstrip("VX") for x in above], 1) and counts(sheet.column(0), 1)
    cells = {cell for row in sheet.rows[1:] for cell in row[1:]}
    return not corner and numbered and (len(above) > 3 or cells <= {"0", "1"})


def matrix_edges(names: Sequence[str], linked: Mapping[tuple[str, str], str]) -> Edges:
    """The edges for a matrix's cells that are not 0. Two opposite ones are one edge."""
    if any(cell.startswith("-") for cell in linked.values()):
        raise InputError("an adjacency matrix holds 0 for no edge, and no negative numbers.")
    places = {name: place for place, name in enumerate(names)}
    return [
        (a, b, (b, a) not in linked, {})
        for a, b in linked
        if (b, a) not in linked or places[a] <= places[b]
    ]


def check_words(text: str) -> None:
    """Hold a text that is no table to the limit on a table's cells."""
    if any(itertools.islice(re.finditer(r"[^\s,;]+|\n\n", text), MAX_CELLS, None)):
        raise InputError(f"the file has more than {MAX_CELLS:,} words and numbers.")


def numbered_nodes(count: int) -> dict[str, dict[str, Any]]:
    """The nodes of a file that only says how many there are."""
    if count > MAX_NODES:
        raise InputError(f"the graph has more than {MAX_NODES:,} nodes.")
    return {str(number): {} for number in range(1, count + 1)}


def distinct_nodes(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The nodes. Two spellings of one name are refused, as they would become two agents."""
    nodes: dict[str, dict[str, Any]] = {name: {} for name in names}
    seen: dict[str, str] = {}
    for name in nodes:
        plain = plain_name(name)
        if seen.setdefault(plain, name) != name:
            raise InputError(
                f"{quoted(seen[plain])} and {quoted(name)} look like one agent. Spell them "
                "alike, or rename one."
            )
    return nodes
