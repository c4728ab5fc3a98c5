"""The board on which agents post their fees and links, as arrays that compiled code can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int32]
Reals = NDArray[np.float64]


class Posted(NamedTuple):
    """The board's arrays. Each agent has a *seat*: its row number in every array except `links`."""

    spans: Integers
    """Where the agent's rows in `links` start and end."""
    links: Integers
    """One row per link: the neighbour's seat, and the neighbour's `Relation` to the agent."""
    heights: NDArray[np.int64]
    """A number for each agent that is always higher for a superior than for its subordinates. A
    search down the hierarchy uses it to skip agents that cannot lie on the path.
    """
    fees: Reals
    """Each agent's fee for each resource. The fee is infinite if the agent lacks the resource."""
    quotes: Reals
    """The price of sending a token to an agent, by its seat, its relation to the sender, and the
    token's resource.
    """


Arrays = tuple[Any, ...]
"""A `Posted` as a plain tuple. Passing that to compiled code takes a third of the time."""


class Board:
    """Owns the arrays: it gives each agent a seat, and enlarges the arrays when they are full."""

    def __init__(self, resources: int) -> None:
        spans, links = np.zeros((2, 1, 2), np.int32)
        fees, quotes = np.zeros((1, resources)), np.zeros((1, 4, resources))
        self._hang(Posted(spans, links, np.zeros(1, np.int64), fees, quotes))
        self._vacant = [0]
        self._written = 0

    def _hang(self, posted: Posted) -> None:
        self.posted, self.arrays = posted, tuple(posted)
        self.flat_quotes = posted.quotes.data.cast("B").cast("d")
        """A flat view of `quotes`, which Python indexes faster than a NumPy array."""

    def __getstate__(self) -> tuple[Posted, list[int], int]:
        return self.posted, self._vacant, self._written

    def __setstate__(self, state: tuple[Posted, list[int], int]) -> None:
        posted, self._vacant, self._written = state
        self._hang(posted)

    def take_seat(self) -> int:
        """Return a free seat. It starts with no links, and with infinite fees and quotes."""
        if not self._vacant:
            seats = len(self.posted.spans)
            self._vacant = list(reversed(range(seats, 2 * seats)))
            self._hang(Posted(*(_padded(array, 2 * len(array)) for array in self.posted)))
        seat = self._vacant.pop()
        self.posted.fees[seat] = self.posted.quotes[seat] = np.inf
        return seat

    def vacate(self, seat: int) -> None:
        """Free the seat of an agent that has no links left."""
        self._vacant.append(seat)

    def post_links(self, seat: int, links: Sequence[tuple[int, int]]) -> list[int]:
        """Replace an agent's links. Returns where each neighbour's quotes to this agent start in
        `flat_quotes`.
        """
        if self._written + len(links) > len(self.posted.links):
            self._pack(room=len(links))
        start, self._written = self._written, self._written + len(links)
        if links:
            self.posted.links[start : self._written] = links
        self.posted.spans[seat] = start, self._written
        _, states, resources = self.posted.quotes.shape
        return [(other * states + relation) * resources for other, relation in links]

    def _pack(self, room: int) -> None:
        """Remove the outdated rows of `links`, and leave spare rows so that packing is rare."""
        spans, links = self.posted.spans, self.posted.links
        kept = np.concatenate([links[start:end] for start, end in spans.tolist()])
        counts = spans[:, 1] - spans[:, 0]
        spans[:, 1] = counts.cumsum()
        spans[:, 0] = spans[:, 1] - counts
        self._written = len(kept)
        rows = 4 * (len(kept) + len(spans)) + room
        self._hang(self.posted._replace(links=_padded(kept, rows)))


def _padded(array: NDArray[np.generic], rows: int) -> NDArray[Any]:
    longer = np.zeros((rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
