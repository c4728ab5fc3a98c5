"""The colours and the kinds of edge, for the page and for matplotlib alike.

The colours are Okabe and Ito's, which colour-blind viewers can tell apart. Dashes, letters and
shapes repeat whatever colour says.
"""

from collections.abc import Sequence
from typing import NamedTuple

THEMES = {
    # Name: (light, dark)
    "page": ("#f2f4f7", "#0f131a"),
    "card": ("#ffffff", "#181e28"),
    "ink": ("#1c2330", "#e9edf3"),
    "muted": ("#5b6575", "#9ca8ba"),
    "line": ("#e1e5eb", "#2b3442"),
    "band": ("#dde2ea", "#2f3a4b"),
    "accent": ("#0067a3", "#6cc0f2"),
    "on-accent": ("#ffffff", "#0b1622"),
    "soft": ("#e5f1f9", "#1d3244"),
    "focus": ("#f5d442", "#a88d10"),
    "peer": ("#0072b2", "#56b4e9"),
    "follows": ("#b5508b", "#e39bc5"),
    "evidence": ("#8ddcc5", "#1c6756"),
    "token": ("#f0a202", "#ffbe33"),
    "load": ("#8ccdf3", "#1f6ea3"),
    "good": ("#00805d", "#3ddba8"),
    "bad": ("#c74e00", "#ff8a4a"),
    "series0": ("#0072b2", "#56b4e9"),
    "series1": ("#c45500", "#ff9a52"),
    "series2": ("#009e73", "#3ddba8"),
    "series3": ("#5b6575", "#9ca8ba"),
}
LIGHT, DARK = ({name: pair[k] for name, pair in THEMES.items()} for k in range(2))

ACTIONS = (
    ("#0072b2", "#ffffff"),
    ("#e69f00", "#111111"),
    ("#009e73", "#111111"),
    ("#cc79a7", "#111111"),
    ("#56b4e9", "#111111"),
    ("#d55e00", "#111111"),
    ("#f0e442", "#111111"),
    ("#707070", "#ffffff"),
    ("#7a3fc4", "#ffffff"),
    ("#9bd63c", "#111111"),
    ("#b01840", "#ffffff"),
    ("#8ff0dc", "#111111"),
    ("#8a5a2b", "#ffffff"),
    ("#ffc2d4", "#111111"),
    ("#3446c9", "#ffffff"),
    ("#ffcf99", "#111111"),
    ("#2f6b1f", "#ffffff"),
    ("#c3b1f7", "#111111"),
    ("#c81aa9", "#ffffff"),
    ("#b3a75c", "#111111"),
)
"""The colour of each action or resource, and a text colour that is readable on it.

The first seven are Okabe and Ito's. Beyond those, colour-blind viewers need the letters.
"""

RING = 0.45
"""The share of an agent's radius that shows its resources."""
DIMMED = 0.15
"""The opacity of what a selection leaves out."""


def initials(names: Sequence[str]) -> list[str]:
    """A different short text for each resource: its first letter, or else two, or its number."""
    texts: list[str] = []
    for number, name in enumerate(names, 1):
        pairs = [name[:1] + each for each in name[1:] if each.isalnum()]
        alone = sum(other[:1].casefold() == name[:1].casefold() for other in names) == 1
        wishes = [name] * (len(name) <= 2) + [name[:1]] * alone + pairs + [str(number)]
        texts.append(next((each for each in wishes if each not in texts), f"#{number}"))
    return texts


SWITCHES = "strength", "marked", "truth", "suggested", "flow"
"""Entries of a legend that are off until the viewer turns them on."""

SHEET = 2.8, 1.0
"""Half the width and half the height of the sheet on which a network is laid out."""

DASHES = ((), (7, 4), (2, 3), (9, 3, 2, 3))


class EdgeStyle(NamedTuple):
    """How one kind of edge is drawn."""

    colour: str
    dash: tuple[int, ...] = ()
    arrow: bool = False
    bend: float = 0.0
    band: float = 0.0
    """If the edge is drawn as a band beneath the lines: its full width, in agent radii."""
    link: bool = False
    """Whether it is a link of an organisation, which carries traffic."""
    graded: bool = False
    """Whether its line is always as wide as its strength says."""
    cross: bool = False
    """Whether it is crossed out in the middle."""
    switch: str = ""
    """One of the `SWITCHES`, if it is drawn only while that is on."""


EDGES = {
    "constraint": EdgeStyle("band", band=1.1),
    "evidence": EdgeStyle("evidence", band=0.6),
    "weak": EdgeStyle("band", band=0.65, switch="truth"),
    "found": EdgeStyle("evidence", band=0.65, switch="truth"),
    "missed": EdgeStyle("peer", (5, 5), band=0.12, switch="truth"),
    "hops": EdgeStyle("load", band=1.3, switch="flow"),
    "in-vain": EdgeStyle("bad", band=1.3, switch="flow"),
    "added": EdgeStyle("evidence", band=0.4, switch="suggested"),
    "dropped": EdgeStyle("bad", (2, 4), band=0.14, switch="suggested"),
    "partner": EdgeStyle("ink", arrow=True, graded=True),
    "false": EdgeStyle("bad", band=0.08, cross=True, switch="truth"),
    "peer": EdgeStyle("peer", (5, 4), link=True),
    "hierarchy": EdgeStyle("muted", arrow=True, link=True),
    "watches": EdgeStyle("ink", arrow=True, bend=0.07),
    "follows": EdgeStyle("follows", (2, 4), arrow=True, bend=0.16),
}
"""The style of each kind of edge, in the order in which the kinds are drawn."""
