"""How much longer it takes to read a problem file ten times as large."""

import time
from collections.abc import Callable

from coordlab.experiments.statistics import Estimate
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


def seconds(name: str, write: Callable[[int], str], size: int) -> float:
    """To read the file, once it is in memory."""
    content = write(size).encode()
    read_problem.cache_clear()
    began = time.perf_counter()
    read_problem(name, content, 3)
    return time.perf_counter() - began


if __name__ == "__main__":
    for file, writer in {"ring.yaml": pydcop, "ring.col": dimacs, "table.csv": table}.items():
        ratios = [seconds(file, writer, 2000) / seconds(file, writer, 200) for _ in range(7)]
        print(f"{file}: {Estimate.of(ratios).text()} times as long, 7 rounds")
