"""GEXF: a run's changing graph for Gephi's timeline, and the last graph of such a file.

networkx's writer takes users' attributes such as `start` or `type` for GEXF's own, and declares an
attribute's type by its first value, so that its reader fails on the others. That reader also
refuses mixed directions and spells without an end, and drops the attributes' defaults.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from numbers import Integral, Real
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from coordlab.agents.errors import InputError, quoted
from coordlab.model.core.graph_history import Spell, joined
from coordlab.model.core.model import LabModel
from coordlab.model.formats.edge_table import Read
from coordlab.model.formats.graphml import typed_value
from coordlab.model.formats.xml_tree import needed, read_xml

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPES = {"boolean": bool, "long": Integral, "double": Real, "string": object}
_ENDS = ("end", "endopen", "timestamp", "timestamps", "intervals")
_TAKEN = {"node": ("label", "spells"), "edge": ("kind", "watches", "weight", "spells", "key")}
"""The attributes that are written in another way, or that networkx's reader keeps for itself."""


def read_gexf(content: bytes) -> Read:
    """Read GEXF. Of a dynamic graph, only what is there at the last time that it names."""
    root = read_xml(content, "gexf", "GEXF")
    if len(graphs := root.findall("graph")) != 1:
        raise InputError(f"expected one graph, but found {len(graphs)}.")
    graph = graphs[0]
    last = max(_time(item, "start", *_ENDS) for item in [root, *graph.iter()] if item is not graph)

    def lasts(item: Element) -> bool:
        spells = item.findall("spells/spell") + item.findall("slices/slice") or [item]
        return any(_time(spell, *_ENDS) in ((), last) for spell in spells)

    def present(tag: str) -> Iterator[tuple[Element, dict[str, Any]]]:
        declared = graph.iterfind(f"attributes[@class='{tag}']/attribute")
        keys = {needed(x, "id"): (x.get("title", x.get("id", "")), x) for x in declared}
        defaults = {k: text for k, (_, x) in keys.items() if (text := x.findtext("default"))}
        if len(defaults) > 100:
            raise InputError("more than 100 attributes have a default.")
        for item in filter(lasts, graph.iter(tag)):
            values = filter(lasts, item.iterfind("attvalues/attvalue"))
            texts = defaults | {x.get("for", x.get("id", "")): x.get("value", "") for x in values}
            data: dict[str, Any] = {"label": item.get("label")} if item.get("label") else {}
            for key, text in [*texts.items(), *(x for x in item.items() if x[0] == "weight")]:
                title, about = keys.get(key, (key, Element("attribute", type="double")))
                data[title] = typed_value(about.get("type", ""), text)
            yield item, data

    ids = Counter(needed(node, "id") for node in graph.iter("node"))
    if twice := [name for name, count in ids.items() if count > 1]:
        raise InputError(f"two nodes have the id {quoted(twice[0])}.")
    nodes, edges = {needed(node, "id"): data for node, data in present("node")}, []
    for edge, data in present("edge"):
        source, target = needed(edge, "source"), needed(edge, "target")
        if all(end in nodes or end not in ids for end in (source, target)):
            # networkx writes a user's own attribute `type`, such as "reply", in the same place.
            said = [edge.get("type", "").lower(), graph.get("defaultedgetype", "").lower()]
            way = next((x for x in said if x in ("directed", "undirected", "mutual")), "")
            edges.append((source, target, way == "directed", data))
    return nodes | {end: {} for edge in edges for end in edge[:2] if end not in nodes}, edges


def _time(item: Element, *names: str) -> tuple[Any, ...]:
    """The last time in these attributes, as a key to sort by. It is empty if there is none."""
    times = (x for name in names for x in re.findall(r"[\w.:+-]+", item.get(name, "")))
    values = (typed_value("double", x) for x in times if "inf" not in x.lower())
    return max(((isinstance(value, str), value) for value in values), default=())


def to_gexf(model: LabModel[Any]) -> bytes:
    """Return the run so far as a dynamic GEXF file, which Gephi and networkx read.

    It has every agent and edge that `model.graph` has had, with their attributes. Each has
    *spells*: the stretches of steps in which it was there, with both ends included. An edge's
    `kind` has such stretches too.

    >>> from pathlib import Path
    >>> import networkx as nx
    >>> from coordlab.model import TaskNetworkModel, to_gexf
    >>> model = TaskNetworkModel(network="1-2,2-3", events="5:link 1>2", steps=10, run_seed=1)
    >>> model.run_model()
    >>> _ = Path("run.gexf").write_bytes(to_gexf(model))
    >>> nx.read_gexf("run.gexf").edges["1", "2"]["kind"]
    [('peer', 0.0, 5.0), ('hierarchy', 6.0, 10.0)]
    """
    nodes, edges = model.graph_history.nodes(), model.graph_history.edges()
    brought = model.setup.brought.attributes if model.setup.brought else {}
    own = {pair: model.graph.get_edge_data(*pair) or brought.get(pair, {}) for pair in edges}
    root = Element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2")
    _add(_add(root, "meta"), "description").text = _text(f"{model.name}, seed {model.run_seed}")
    graph = _add(root, "graph", mode="dynamic", defaultedgetype="directed", timeformat="double")
    node_columns = _declare(graph, "node", [spell.state for (spell,) in nodes.values()])
    edge_columns = _declare(graph, "edge", own.values())
    changing = {"kind": "string"}
    if any(spell.state[1] for spells in edges.values() for spell in spells):
        changing["watches"] = "boolean"
    declared = _add(graph, "attributes", mode="dynamic", **{"class": "edge"})
    for name, kind in changing.items():
        _add(declared, "attribute", id=name, title=name, type=kind)

    parent = _add(graph, "nodes")
    for node, spells in nodes.items():
        data = spells[0].state
        _fill(_add(parent, "node", id=node, label=data["label"]), node_columns, data, spells)
    parent = _add(graph, "edges")
    for number, (pair, spells) in enumerate(edges.items()):
        edge = _add(parent, "edge", id=number, source=pair[0], target=pair[1])
        if isinstance(weight := own[pair].get("weight"), Real):
            edge.set("weight", str(float(weight)))
        values = _fill(edge, edge_columns, own[pair], spells)
        for k, name in enumerate(changing):
            for start, end, value in joined([x._replace(state=x.state[k]) for x in spells]):
                _add(values, "attvalue", **{"for": name}, value=value, start=start, end=end)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else _NOT_IN_XML.sub("\ufffd", str(value))


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: _text(value) for name, value in attributes.items()})


def _declare(graph: Element, tag: str, rows: Collection[Mapping[str, Any]]) -> list[str]:
    """Declare the users' attributes, each with a type that fits all its values, and list them."""
    names = [x for x in dict.fromkeys(name for row in rows for name in row) if x not in _TAKEN[tag]]
    if names:
        declared = _add(graph, "attributes", mode="static", **{"class": tag})
    for k, name in enumerate(names):
        values = [row[name] for row in rows if row.get(name) is not None]
        kinds = {next(t for t in _TYPES if isinstance(x, _TYPES[t])) for x in values}
        kind = (
            "double"
            if kinds == {"long", "double"}
            else kinds.pop()
            if len(kinds) == 1
            else "string"
        )
        _add(declared, "attribute", id=k, title=name, type=kind)
    return names


def _fill(item: Element, names: list[str], data: Mapping[str, Any], spells: list[Spell]) -> Element:
    """Give a node or an edge its fixed attributes and its spells. Returns its list of values."""
    values, times = _add(item, "attvalues"), _add(item, "spells")
    for k, name in enumerate(names):
        if data.get(name) is not None:
            _add(values, "attvalue", **{"for": k}, value=data[name])
    for start, end, _ in joined([spell._replace(state=True) for spell in spells]):
        _add(times, "spell", start=start, end=end)
    return values
