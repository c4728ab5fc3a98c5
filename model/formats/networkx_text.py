"""The graph files that networkx writes as text: GML, adjacency lists, and edges with attributes."""

import ast
import contextlib
import re
from typing import Any

import networkx as nx

from coordlab.agents.errors import InputError
from coordlab.model.formats.edge_table import (
    END_HEADINGS,
    Edge,
    Read,
    check_words,
    distinct_nodes,
    read_edge_table,
    with_two_sides,
)
from coordlab.model.formats.graph_comments import check_no_remarks, says_directed, split_comments


def read_gml(text: str) -> Read:
    """Read GML, without the nested attributes that say how to draw it."""
    check_words(text)
    # Published files often repeat an edge, which networkx allows only in a multigraph.
    text = re.sub(r"(?m)^[ \t]*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # igraph writes 1e-05, Inf and NaN, where networkx needs 1.0e-05, INF and NAN.
    text = re.sub(r"(?m)^([ \t]*\w+ [+-]?\d+)(?=[eE][+-]?\d+$)", r"\1.0", text)
    text = re.sub(r"(?m)(?<=\w )(?:-?Inf|NaN)$", lambda found: found[0].upper(), text)
    try:
        graph = nx.parse_gml(text, label=None)
    except nx.NetworkXError as error:
        raise InputError(f"this is not valid GML: {str(error)[:200]}.") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError("this is not valid GML: expected graph [ node [ id 1 ] ... ].") from None
    directed = graph.is_directed()
    if not directed and any(own for *_, own in graph.edges(data="directed")):
        raise InputError("some edges are directed, so the graph needs the line 'directed 1' too.")
    return {str(node): _flat(data) for node, data in graph.nodes(data=True)}, [
        (str(a), str(b), bool(data.pop("directed", directed)), _flat(data))
        for a, b, data in graph.edges(data=True)
    ]


def read_adjacency_list(text: str) -> Read:
    """Each row is an agent, and then those to which it has an edge."""
    check_words(text)
    comments, rows = split_comments(text)
    if "{" in rows:
        raise InputError("an adjacency list holds only names, and no attributes in braces.")
    plain = re.sub(r"[ \t]#.*", "", rows).split("\n")
    lines = ("\t".join(_names(_without_colon(row))) for row in plain)
    graph = nx.parse_adjlist(filter(None, lines), "\0", "\t", nx.DiGraph)
    directed = says_directed(comments)
    edges = with_two_sides([(a, b, directed, {}) for a, b in graph.edges], comments)
    ends = [end for edge in edges for end in edge[:2]]
    return distinct_nodes(graph if set(ends) <= set(graph) else ends), edges


def _without_colon(row: str) -> str:
    """The row with its own separator in place of a colon after its first agent."""
    head, *rest = re.split(":" if re.match(r"\d+:", row) else r":(?=\s|$)", row, maxsplit=1)
    spaced = re.search("[\t,;]", row.strip()) or " " in head.strip()
    return ("\t" if spaced else " ").join([head, *rest])


def read_rows(text: str, *, headless: bool = False) -> Read:
    """Read a table, unless the text is in one of networkx's own layouts."""
    comments, rows = split_comments(text, END_HEADINGS)
    if not re.match(r"[^{\n]+[ \t,;]\{(['\"].*)?\} *$", rows.lstrip().partition("\n")[0][:9999]):
        if re.match("#.*\n# GMT ", comments):  # The stamp of `write_adjlist`.
            return read_adjacency_list(text)
        nodes, edges = read_edge_table(rows, comments, headless=headless)
    else:
        edges = with_two_sides(_edges_with_attributes(rows, says_directed(comments)), comments)
        nodes = distinct_nodes(end for edge in edges for end in edge[:2])
    check_no_remarks(nodes, rows)
    return nodes, edges


def _edges_with_attributes(rows: str, directed: bool) -> list[Edge]:
    check_words(rows)
    edges: list[Edge] = []
    for number, row in enumerate(rows.split("\n"), 1):
        ends, brace, rest = row.partition("{")
        data = {}
        with contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            # networkx cannot read back its own np.float64(0.5).
            data = dict(ast.literal_eval(brace + re.sub(r"\bnp\.\w+", "", rest[:9999])))
        if len(names := _names(ends)) == 2:
            edges.append((names[0], names[1], directed, _flat(data)))
        elif row.strip():
            raise InputError(f"line {number}: expected a source and a target, and no other name.")
    return edges


def _names(row: str) -> list[str]:
    """The names in a row. They may hold spaces if they are in quotes, or separated otherwise."""
    spaced = re.search("[\t,;]", row.strip()) and re.search(r"[^\d\s,;]", row)
    names = re.findall(r'"[^"]*"|[^\s,;][^\t,;]*' if spaced else r'"[^"]*"|[^\s,;]+', row)
    return [name.strip(' "') for name in names]


def _flat(data: dict[Any, Any]) -> dict[str, Any]:
    return {str(name): value for name, value in data.items() if not isinstance(value, dict)}
