"""How much longer it takes to read a file ten times as large."""

import itertools
import time

import networkx as nx

from coordlab.experiments.statistics import Estimate
from coordlab.model.formats.graphml import to_graphml
from coordlab.model.formats.graphs import read_graph
from coordlab.model.formats.problems import read_problem


def pydcop(size: int) -> str:
    """A ring of variables, each with a computed and a listed constraint."""
    lines = ["name: ring", "objective: min", "domains: {d: {values: [0 .. 3]}}", "variables:"]
    lines += [f"  v{k}: {{domain: d}}" for k in range(size)] + ["constraints:"]
    for k in range(size):
        a, b = f"v{k}", f"v{(k + 1) % size}"
        lines.append(f"  f{k}: {{type: intention, function: abs({a} - {b})}}")
        lines.append(
            f"  t{k}: {{type: extensional, variables: [{a}, {b}], default: 1, values: {{0: 1 2}}}}"
        )
    return "\n".join(lines)


def dimacs(size: int) -> str:
    """Ten edges for each vertex."""
    edges = [f"e {k + 1} {(k + step) % size + 1}" for k in range(size) for step in range(1, 11)]
    return "\n".join([f"p edge {size} {len(edges)}", *edges])


def table(size: int) -> str:
    """One row for each joint action."""
    rows = (f"{k // 100},{k // 10 % 10},{k % 10},{k / 8}" for k in range(50 * size))
    return "\n".join(["a,b,c,payoff", *rows])


def wcsp(size: int) -> str:
    """Five listed pairs for each variable."""
    lines = [f"ring {size} 3 {5 * size} 99", " ".join(["3"] * size)]
    for k, step in itertools.product(range(size), range(1, 6)):
        lines += [f"2 {k} {(k + step) % size} 0 3", "0 0 1", "1 1 2", "2 2 3"]
    return "\n".join(lines)


def xcsp(size: int) -> str:
    """A ring, in which each constraint has its own relation."""
    parts = {
        "variable": '<variable name="v{k}" domain="d"/>',
        "relation": '<relation name="r{k}" semantics="soft" defaultCost="0">1: 0 0|1 1</relation>',
        "constraint": '<constraint scope="v{k} v{after}" reference="r{k}"/>',
    }
    body = "".join(
        f"<{tag}s>{''.join(line.format(k=k, after=(k + 1) % size) for k in range(size))}</{tag}s>"
        for tag, line in parts.items()
    )
    return f'<instance><domains><domain name="d">0..2</domain></domains>{body}</instance>'


def edges(size: int) -> str:
    """Ten edges for each node."""
    pairs = nx.circulant_graph(size, range(1, 11)).edges
    return "\n".join(["source,target", *(f"{a},{b}" for a, b in pairs)])


def graphml(size: int) -> str:
    """Ten edges for each node."""
    return to_graphml(nx.circulant_graph(size, range(1, 11))).decode()


def seconds(name: str, content: bytes) -> float:
    """The seconds taken to parse a file that is already in memory."""
    read_problem.cache_clear()
    began = time.perf_counter()
    if name.startswith("graph"):
        read_graph(name, content)
    else:
        read_problem(name, content, 3)
    return time.perf_counter() - began


WRITERS = {
    "ring.yaml": pydcop,
    "ring.col": dimacs,
    "table.csv": table,
    "ring.wcsp": wcsp,
    "ring.xml": xcsp,
    "graph.csv": edges,
    "graph.graphml": graphml,
}

if __name__ == "__main__":
    for file, write in WRITERS.items():
        small, large = write(200).encode(), write(2000).encode()
        seconds(file, small)
        # Ten small readings against one large, so that both meet as many garbage collections.
        ratios = [
            10 * seconds(file, large) / sum(seconds(file, small) for _ in range(10))
            for _ in range(7)
        ]
        print(f"{file}: {Estimate.of(ratios).text()} times as long, 7 rounds")
