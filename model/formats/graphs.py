"""Graphs that users bring: from networkx, an edge-list CSV or GraphML."""

import re
import unicodedata
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from coordlab.agents.errors import InputError, naming, quoted, unknown
from coordlab.model.core.named_graph import NamedGraph
from coordlab.model.core.roster import typed_ids
from coordlab.model.formats.spreadsheet import read_sheet
from coordlab.model.formats.text import as_text, locate, read_bytes

GRAPH_SUFFIXES = (".csv", ".tsv", ".graphml")
_BOTH_WAYS = {"peer", "peers", "both", "mutual", "undirected", "-"}
_ONE_WAY = {"hierarchy", "watches", "directed", ">"}
_HEADERS = ("source", "target"), ("from", "to"), ("watcher", "watched"), ("superior", "subordinate")
_KIND_HEADINGS = ("kind", "type", "relation", "relationship", "direction")
_IGNORED_HEADINGS = ("", "id", "label", "weight")


def brought_graph(value: object, folder: Path | None) -> NamedGraph | None:
    """The graph that a parameter holds or names; None if it is a name or an edge list."""
    if isinstance(value, NamedGraph):
        return value
    if isinstance(value, nx.Graph):
        return from_networkx(value)
    if isinstance(value, Path) or str(value).lower().endswith(GRAPH_SUFFIXES):
        path = locate(str(value), folder)
        return read_graph(str(path), read_bytes(path))
    return None


def read_graph(name: str, content: bytes) -> NamedGraph:
    """Read a graph file's content, by the ending of its name."""
    with naming(name):
        text = as_text(content)
        return _from_graphml(text) if name.lower().endswith(".graphml") else _from_csv(text)


def from_networkx(graph: nx.Graph) -> NamedGraph:
    """An undirected graph's edges run both ways. A `kind` on an edge has the last word."""
    edges = [
        (str(a), str(b), _directed(kind, graph.is_directed()))
        for a, b, kind in graph.edges(data="kind")
    ]
    attributes = {(a, b): dict(data) for a, b, data in graph.to_directed().edges(data=True)}
    nodes = {node: dict(data) for node, data in graph.nodes(data=True)}
    return NamedGraph([str(node) for node in graph], edges, nodes, attributes)


def _directed(kind: object, default: bool) -> bool:
    word = str(kind or "").lower()
    if word and word not in _BOTH_WAYS | _ONE_WAY:
        raise unknown("kind of edge", kind, sorted(_BOTH_WAYS | _ONE_WAY))
    return word in _ONE_WAY if word else default


def _from_graphml(text: str) -> NamedGraph:
    if "<!ENTITY" in text:
        raise InputError("GraphML with XML entities is not read. Save it without a DOCTYPE.")
    try:
        graph = nx.parse_graphml(text.lstrip())
        ids = typed_ids(list(graph))
        return from_networkx(nx.relabel_nodes(graph, dict(zip(graph, ids, strict=True))))
    except InputError:
        raise
    except (ParseError, nx.NetworkXError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"this is not valid GraphML: {error}.") from None


def _from_csv(text: str) -> NamedGraph:
    lines = read_sheet(text).lines
    header = [cell.lower() for cell in lines[0].cells]
    columns = next(
        ([header.index(name) for name in pair] for pair in _HEADERS if set(pair) <= set(header)),
        None,
    )
    kind_column = next((k for k, name in enumerate(header) if name in _KIND_HEADINGS), None)
    if columns:
        for k, name in enumerate(header):
            if k not in (*columns, kind_column) and name not in _IGNORED_HEADINGS:
                raise InputError(
                    f"line {lines[0].number}: the column {quoted(name)} is not understood. Remove "
                    "it, or call it 'kind'."
                )
        lines = lines[1:]
    elif len(header) == 2 and all(cell.isdigit() for cell in header):
        columns = [0, 1]
    else:
        raise InputError(
            f"line {lines[0].number}: cannot tell whether {quoted(','.join(lines[0].cells))} is a "
            "header or an edge. Start with the header 'source,target' or 'source,target,kind'."
        )
    edges = []
    for number, cells in lines:
        with naming(f"line {number}"):
            source, target = (cells[column] for column in columns)
            if not source or not target:
                raise InputError("an edge needs both a source and a target.")
            if "weight" in header and re.fullmatch(r"0[.,]?0*", cells[header.index("weight")]):
                raise InputError("edges have no weights here. Remove the rows of weight 0.")
            kind = None if kind_column is None else cells[kind_column]
            edges.append((source, target, _directed(kind, default=True)))
    labels = list(dict.fromkeys(end for edge in edges for end in edge[:2]))
    _check_spelling(labels)
    return NamedGraph(labels, edges, {node: {} for node in typed_ids(labels)}, {})


def _check_spelling(labels: list[str]) -> None:
    """Two spellings of one name would silently become two agents."""
    seen: dict[str, str] = {}
    for label in labels:
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
        if seen.setdefault(plain, label) != label:
            raise InputError(
                f"{quoted(seen[plain])} and {quoted(label)} look like one agent. Spell them "
                "alike, or rename one."
            )
