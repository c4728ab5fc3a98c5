"""The board on which agents post their fees and links, as arrays that compiled code can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int32]
Reals = NDArray[np.float64]


class Posted(NamedTuple):
    """Each agent has a *seat*, which is its row in every array but `links`."""

    spans: Integers
    """Where the agent's rows in `links` start and end."""
    links: Integers
    """A neighbour's seat, and what that neighbour is to the agent."""
    heights: NDArray[np.int64]
    """A superior's is always above its subordinates', which cuts searches short."""
    fees: Reals
    """By resource. It is infinite for one that the agent lacks."""
    quotes: Reals
    """By what the agent is to a sender, then by resource: the price of sending there."""


Arrays = tuple[Any, ...]
"""The same as a plain tuple, which compiled code accepts in a third of the time."""


class Board:
    """Hands out seats, and makes room for links."""

    def __init__(self, resources: int) -> None:
        spans, links = np.zeros((2, 1, 2), np.int32)
        fees, quotes = np.zeros((1, resources)), np.zeros((1, 4, resources))
        self._hang(Posted(spans, links, np.zeros(1, np.int64), fees, quotes))
        self._vacant = [0]
        self._written = 0

    def _hang(self, posted: Posted) -> None:
        self.posted, self.arrays = posted, tuple(posted)
        self.flat_quotes = posted.quotes.data.cast("B").cast("d")
        """The same quotes in one row, from which Python reads faster."""

    def __getstate__(self) -> tuple[Posted, list[int], int]:
        return self.posted, self._vacant, self._written

    def __setstate__(self, state: tuple[Posted, list[int], int]) -> None:
        posted, self._vacant, self._written = state
        self._hang(posted)

    def take_seat(self) -> int:
        """A seat with no links, which quotes nothing."""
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
        """Replace an agent's links, and tell where each neighbour's `flat_quotes` start."""
        if self._written + len(links) > len(self.posted.links):
            self._pack(room=len(links))
        start, self._written = self._written, self._written + len(links)
        if links:
            self.posted.links[start : self._written] = links
        self.posted.spans[seat] = start, self._written
        _, states, resources = self.posted.quotes.shape
        return [(other * states + relation) * resources for other, relation in links]

    def _pack(self, room: int) -> None:
        """Drop the replaced links, and leave enough room that this is seldom needed."""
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
