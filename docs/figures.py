"""Draw the manual's diagrams into docs/figures/. Run it as `python docs/figures.py`."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch

Point = tuple[float, float]
"""In inches, from the lower left corner."""
Places = Mapping[int, Point]
"""Where each agent is drawn."""

INK, MUTED, PALE = "#1c2330", "#5b6575", "#e5f1f9"
PEER, WATCHES, TOKEN = "#0072b2", "#b5508b", "#c45500"
RADIUS = 0.19
WIDTH = 8.0

# Text stays text, which keeps the files small. The salt makes the SVG's ids repeatable.
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "coordlab",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
}


def canvas(height: float) -> Axes:
    """An empty white picture, measured in inches."""
    axes = Figure((WIDTH, height), facecolor="white").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, WIDTH), ylim=(0, height))
    axes.set_axis_off()
    return axes


def write(axes: Axes, at: Point, text: str, colour: str = INK, bold: bool = False) -> None:
    """Centred text. Lines are placed one by one, so that they stay centred in any font."""
    lines = text.split("\n")
    for k, line in enumerate(lines):
        y = at[1] + 0.19 * ((len(lines) - 1) / 2 - k)
        weight = "bold" if bold else "normal"
        axes.text(at[0], y, line, color=colour, size=10, weight=weight, ha="center", va="center")


def box(axes: Axes, centre: Point, width: float, height: float, text: str = "") -> None:
    """A rounded box."""
    corner = centre[0] - width / 2, centre[1] - height / 2
    style = "round,pad=0,rounding_size=0.08"
    axes.add_patch(FancyBboxPatch(corner, width, height, boxstyle=style, fc=PALE, ec=MUTED))
    if text:
        write(axes, centre, text)


def arrow(
    axes: Axes,
    start: Point,
    end: Point,
    colour: str = INK,
    heads: str = "-|>",
    *,
    gap: float = 0.0,
    bend: float = 0.0,
    dashed: bool = False,
) -> None:
    """An arrow, or a plain line if `heads` is "-". It stops `gap` inches short of each end."""
    axes.add_patch(
        FancyArrowPatch(
            start,
            end,
            arrowstyle=heads,
            connectionstyle=f"arc3,rad={bend}",
            shrinkA=72 * gap,
            shrinkB=72 * gap,
            mutation_scale=12,
            color=colour,
            linewidth=1.4,
            linestyle=(0, (3, 2)) if dashed else "-",
        )
    )


def agents(axes: Axes, places: Places) -> None:
    """A numbered circle for each agent."""
    for number, place in places.items():
        axes.add_patch(Circle(place, RADIUS, fc="white", ec=INK, linewidth=1.2, zorder=2))
        write(axes, place, str(number), bold=True)


def edges(
    axes: Axes, places: Places, pairs: Iterable[tuple[int, int]], colour: str, heads: str = "-|>"
) -> None:
    """An arrow or a line between each pair of agents."""
    for source, target in pairs:
        arrow(axes, places[source], places[target], colour, heads, gap=RADIUS + 0.01)


def ring(centre: Point, radius: float, count: int) -> Places:
    """Agents clockwise on a circle, with agent 1 at the top."""
    angles = {k + 1: 2 * math.pi * k / count for k in range(count)}
    return {
        number: (centre[0] + radius * math.sin(angle), centre[1] + radius * math.cos(angle))
        for number, angle in angles.items()
    }


def coordination_graphs() -> Axes:
    """Three coordination graphs for the seven agents of the clustered problem."""
    axes = canvas(3.2)
    graphs = [
        ("independent", "nobody watches", []),
        ("matched", "edges on strong constraints", [(1, 2), (1, 3), (2, 3), (5, 6)]),
        ("complete", "everyone watches everyone", list(itertools.combinations(range(1, 8), 2))),
    ]
    for x, (name, meaning, pairs) in zip((1.35, 4.0, 6.65), graphs, strict=True):
        places = ring((x, 1.5), 0.95, 7)
        write(axes, (x, 2.95), f"graph={name}", bold=True)
        edges(axes, places, pairs, WATCHES, "<|-|>")
        agents(axes, places)
        write(axes, (x, 0.22), meaning, MUTED)
    return axes


def play() -> Axes:
    """What one LJAL does in one play."""
    axes = canvas(2.5)
    stages = [
        ("Evaluate", "expected value of\neach action (Eq. 3)"),
        ("Choose", "one action, by\nBoltzmann (Eq. 4)"),
        ("Observe", "the team's reward,\npartners' actions"),
        ("Learn", "Q (Eq. 1) and\nfrequencies (Eq. 2)"),
    ]
    for k, (title, text) in enumerate(stages):
        x = 1 + 2 * k
        box(axes, (x, 1.75), 1.66, 1.1)
        write(axes, (x, 2.05), title, bold=True)
        write(axes, (x, 1.6), text)
        if k:
            arrow(axes, (x - 1.17, 1.75), (x - 0.83, 1.75))
    arrow(axes, (7, 1.18), (1, 1.18), bend=-0.2)
    write(axes, (4, 0.3), "next play, at a lower temperature", MUTED)
    return axes


def graph_learning() -> Axes:
    """One step of graph learning, with three agents."""
    axes = canvas(3.3)
    for x, title in (1.3, "1. Choose partners"), (4, "2. Try the graph"), (6.7, "3. Learn"):
        box(axes, (x, 2.15), 2.25, 2.0)
        write(axes, (x, 2.92), title, bold=True)
    places = ring((1.3, 1.8), 0.65, 3)
    edges(axes, places, [(1, 2), (3, 2)], WATCHES)
    agents(axes, places)
    write(axes, (4, 2.0), "100 new teams\nlearn on this graph,\nfor 200 plays each")
    write(axes, (6.7, 2.0), "Each agent moves the\nQ-value of its choice\ntowards that reward")
    write(axes, (4, 1.4), "→ their mean reward", TOKEN)
    for x in 2.43, 5.13:
        arrow(axes, (x, 2.15), (x + 0.44, 2.15))
    arrow(axes, (6.7, 1.13), (1.3, 1.13), bend=-0.2)
    write(axes, (4, 0.3), "next step, at a lower temperature", MUTED)
    return axes


def task_network() -> Axes:
    """The worked example of the task network, before and after its negotiation."""
    axes = canvas(4.0)
    for left, title in (0.0, "Before"), (4.0, "After agent 1 becomes the superior of 3"):
        places = {
            1: (left + 0.55, 2.9),
            2: (left + 2.2, 2.9),
            3: (left + 2.2, 1.9),
            4: (left + 2.2, 0.9),
        }
        write(axes, (left + 2, 3.78), title, bold=True)
        edges(axes, places, [(1, 2), (2, 3)], PEER, "-")
        edges(axes, places, [(3, 4), (1, 3)] if left else [(3, 4)], INK)
        agents(axes, places)
        write(axes, (left + 0.45, 3.27), "needs A", MUTED)
        write(axes, (left + 3.1, 1.87), "holds A, fee 4", MUTED)
        write(axes, (left + 3.1, 0.9), "holds A, fee 0", MUTED)
        hops = [(1, 3, 0.4)] if left else [(1, 2, -0.35), (2, 3, -0.6)]
        write(axes, (left + 1.25, 1.35), "if 3 is busy:\nquote 1", TOKEN)
        for source, target, bend in [*hops, (3, 4, 0.6)]:
            arrow(axes, places[source], places[target], TOKEN, gap=0.22, bend=bend, dashed=True)
    write(axes, (1.55, 3.38), "blind hop", TOKEN)
    write(axes, (3.0, 2.4), "quote 5.5", TOKEN)
    write(axes, (4.65, 2.0), "quote 2", TOKEN)
    arrow(axes, (3.9, 0.65), (3.9, 3.55), "#c8ced8", "-")
    arrow(axes, (0.7, 0.25), (1.2, 0.25), PEER, "-")
    write(axes, (1.5, 0.25), "peers")
    arrow(axes, (2.3, 0.25), (2.8, 0.25))
    write(axes, (3.75, 0.25), "superior to subordinate")
    arrow(axes, (5.2, 0.25), (5.7, 0.25), TOKEN, dashed=True)
    write(axes, (6.45, 0.25), "a token's hop")
    return axes


def workshop() -> Axes:
    """How the workshop's coordination graph follows from its organisation."""
    axes = canvas(3.3)
    for x, title in (1.6, "The organisation"), (6.4, "The coordination graph"):
        places = {1: (x, 2.55), 2: (x - 0.7, 1.75), 3: (x + 0.7, 1.75), 4: (x + 0.7, 0.85)}
        write(axes, (x, 3.05), title, bold=True)
        if x < WIDTH / 2:
            edges(axes, places, [(1, 2), (1, 3), (3, 4)], INK)
            edges(axes, places, [(2, 3)], PEER, "-")
            write(axes, (x, 1.58), "peers", PEER)
            write(axes, (x + 0.95, 2.25), "superior of")
        else:
            edges(axes, places, [(2, 1), (3, 1), (4, 3)], WATCHES)
            edges(axes, places, [(2, 3)], WATCHES, "<|-|>")
            write(axes, (x + 0.85, 2.25), "watches", WATCHES)
        agents(axes, places)
    write(axes, (1.6, 0.3), "Learn-Adapt changes it\nevery 100 steps", MUTED)
    write(axes, (6.4, 0.3), "LJAL uses it to choose skills\nevery 20 steps", MUTED)
    arrow(axes, (3.1, 1.75), (4.9, 1.75), MUTED)
    write(axes, (4, 1.4), "each agent watches its\npeers and superiors", MUTED)
    return axes


DIAGRAMS: dict[str, Callable[[], Axes]] = {
    "coordination-graphs": coordination_graphs,
    "play": play,
    "graph-learning": graph_learning,
    "task-network": task_network,
    "workshop": workshop,
}


def main() -> None:
    """Write every diagram."""
    folder = Path(__file__).with_name("figures")
    folder.mkdir(exist_ok=True)
    with mpl.rc_context(STYLE):
        for name, draw in DIAGRAMS.items():
            draw().figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
