"""Graphs that users bring: from networkx, or in a file of any supported kind."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import networkx as nx

from coordlab.agents.errors import InputError, naming, unknown
from coordlab.model.core.agent_ids import Attributes, Id, typed_ids
from coordlab.model.core.named_graph import NamedGraph
from coordlab.model.formats.edge_table import BOTH_WAYS, KINDS, ONE_WAY, Edges, Read
from coordlab.model.formats.gexf import read_gexf
from coordlab.model.formats.graphml import read_graphml
from coordlab.model.formats.matrix_market import BANNER, read_matrix_market
from coordlab.model.formats.networkx_text import read_adjacency_list, read_gml, read_rows
from coordlab.model.formats.pajek import read_pajek
from coordlab.model.formats.spreadsheet import TABLE_SUFFIXES
from coordlab.model.formats.text import as_text, locate, read_bytes

_EDGE_LISTS = (".edgelist", ".edges", ".ncol")
_FORMATS = {
    "GraphML": (".graphml",),
    "GEXF": (".gexf",),
    "GML": (".gml",),
    "Pajek": (".net", ".pajek"),
    "Matrix Market": (".mtx",),
    "an edge list": _EDGE_LISTS,
    "an adjacency list": (".adjlist",),
    "a table": (*TABLE_SUFFIXES, ".dat"),
}
GRAPH_SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)


def brought_graph(
    value: object, folder: Path | None, agents: Collection[str] = ()
) -> NamedGraph | None:
    """The graph that a parameter holds or names; None for a name, or edges between `agents`."""
    if isinstance(value, NamedGraph):
        return value
    if isinstance(value, nx.Graph):
        edges = [(a, b, value.is_directed(), data) for a, b, data in value.edges(data=True)]
        with naming("the graph"):
            return _named("the graph", dict(value.nodes(data=True)), edges)
    if isinstance(value, Path) or (isinstance(value, str) and _names_file(value, agents)):
        with naming(value):
            _suffix(str(value))
        path = locate(str(value), folder)
        return read_graph(str(path), read_bytes(path))
    return None


def _names_file(text: str, agents: Collection[str]) -> bool:
    """Whether a text looks like a file's name, and does not end in an agent like Bo-J.Smith."""
    tail = text.strip()[-1000:]
    ends = (tail[mark.end() :].strip() for mark in re.finditer("[->]", tail))
    if any(end in agents and not end.isdigit() for end in ends):
        return False
    like_file = re.search(r"\.[A-Za-z]\w*$|[/\\]|^out\.", tail) and not re.search('[>"]', text)
    return bool(like_file) or tail.lower().endswith(GRAPH_SUFFIXES)


def _suffix(name: str) -> str:
    """The ending that gives a file's format. KONECT calls its edge lists out.NAME."""
    path = Path(name.lower())
    if path.suffix in ("", *GRAPH_SUFFIXES):
        return path.suffix
    if path.name.startswith("out."):
        return ".edges"
    formats = ", ".join(f"{what} ({', '.join(ends)})" for what, ends in _FORMATS.items())
    raise InputError(
        f"this is no kind of graph file that can be read. Save it as one of: {formats}."
    )


def _read(suffix: str, content: bytes) -> Read:
    if suffix in (".graphml", ".gexf"):
        return read_gexf(content) if suffix == ".gexf" else read_graphml(content)
    text = as_text(content)
    if suffix == ".mtx" or BANNER.match(text):
        return read_matrix_market(text)
    if suffix in _FORMATS["Pajek"]:
        return read_pajek(text)
    if suffix in (".gml", ".adjlist"):
        return read_gml(text) if suffix == ".gml" else read_adjacency_list(text)
    return read_rows(text, headless=suffix in _EDGE_LISTS)


def read_graph(name: str, content: bytes) -> NamedGraph:
    """Read a graph file's content, by the ending of its name."""
    with naming(name):
        graph = _named(name, *_read(suffix := _suffix(name), content))
        if not graph.nodes:
            raise InputError("the graph has no nodes.")
    ids, labels = list(map(str, graph.nodes)), list(map(graph.label, graph.nodes))
    # Programs such as yEd and igraph make up ids like n0. A number as a label would hide an id.
    made_up = suffix in (".gml", *_FORMATS["Pajek"]) or all(
        re.fullmatch(r"n[0-9]+(::n[0-9]+)*", each) for each in ids
    )
    if len(set(labels)) == len(labels) and (made_up or all(map(str.isdigit, labels))):
        ids = labels
    return graph.renamed(dict(zip(graph.nodes, typed_ids(ids), strict=True)))


def _attribute(data: Mapping[Any, Any], *names: str) -> Any:
    """The first of these attributes that is filled in, whatever its capitals."""
    found = {str(name).lower(): value for name, value in data.items()}
    return next((found[name] for name in names if str(found.get(name, "")).strip()), None)


def _named(source: str, nodes: Attributes, edges: Edges) -> NamedGraph:
    labelled = {}
    for node, data in nodes.items():
        label = _attribute(data, "label", "name")
        labelled[node] = {**data} if label is None else {**data, "label": str(label)}
    if any(data.get("kind") in ("peer", "hierarchy") for *_, data in edges):
        # In a graph saved from the workshop, edges that only show who watches whom are not links of
        # the organisation, so they are dropped.
        edges = [x for x in edges if not (x[3].get("kind") == "watches" and x[3].get("watches"))]
    pairs, attributes = [], dict[tuple[Id, Id], Mapping[str, Any]]()
    for a, b, directed, data in edges:
        pairs.append((a, b, _directed(data, directed)))
        attributes[a, b] = own = {k: v for k, v in data.items() if k not in ("kind", "watches")}
        attributes.setdefault((b, a), own)
    return NamedGraph(source, labelled, pairs, attributes)


def _directed(data: Mapping[str, Any], default: bool) -> bool:
    """Whether an edge is directed, by the first attribute in `KINDS` that has a known value.

    An unknown value is an error in `kind`, and is ignored in the other attributes.
    """
    for name in KINDS:
        word = "" if (value := _attribute(data, name)) is None else str(value).strip().lower()
        if word in BOTH_WAYS | ONE_WAY:
            return word in ONE_WAY
        if word and name == "kind":
            error = unknown("kind of edge", word, sorted(BOTH_WAYS | ONE_WAY))
            raise InputError(f"{error} Or rename the attribute 'kind', to have it ignored.")
    return default
