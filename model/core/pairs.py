"""Edge lists as text: `1-2` runs both ways, `3>1` one way. Agents count from 1."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from coordlab.agents.errors import InputError, quoted, unknown


class Pair(NamedTuple):
    """An edge from `source` to `target`, written `1-2`, or `1>2` if it is `directed`.

    An intervention whose argument is annotated `Pair` receives the two agents' ids. Elsewhere, the
    ends are the agents' numbers, counted from 1.

    >>> from coordlab.model import Pair
    >>> print(Pair(3, 1, directed=True))
    3>1
    """

    source: Any
    target: Any
    directed: bool

    def __str__(self) -> str:
        return f"{self.source}{'>' if self.directed else '-'}{self.target}"


def format_pairs(links: Iterable[Pair]) -> str:
    """The text that `parse_pairs` reads."""
    return ",".join(map(str, links))


def parse_pairs(text: str, names: Sequence[str] = ()) -> list[Pair]:
    """Read an edge list. An agent is given by its number, or by one of `names`."""
    numbers = {name: number for number, name in enumerate(names, start=1)}

    def agent(label: str) -> int:
        if re.fullmatch("[0-9]{1,9}", label):
            return int(label)
        if label not in numbers:
            raise unknown("agent", label, names)
        return numbers[label]

    links = []
    for part in filter(None, map(str.strip, text.split(","))):
        match = re.fullmatch(r"([^->]+)([->])([^->]+)", part)
        if not match:
            raise InputError(f"Cannot read the edge {quoted(part)}. Write edges like 1-2 or 3>1.")
        links.append(Pair(agent(match[1].strip()), agent(match[3].strip()), match[2] == ">"))
    return links


def check_pairs(links: Iterable[Pair], agents: int) -> None:
    """Refuse an edge to a missing agent, or from an agent to itself."""
    for link in links:
        for end in link.source, link.target:
            if not 1 <= end <= agents:
                raise InputError(
                    f"The edge {link} names agent {end}, but agents run from 1 to {agents}."
                )
        if link.source == link.target:
            raise InputError(f"The edge {link} joins an agent to itself.")
