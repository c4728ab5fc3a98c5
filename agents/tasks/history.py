"""What one agent remembers of the tokens that reached it."""

import itertools
from collections import Counter, deque
from collections.abc import Hashable
from functools import cached_property
from typing import Literal, NamedTuple

Outcome = Literal["accepted", "refused", "lacked"]


class Visit(NamedTuple):
    """A token's first visit. Agents appear by id; an own token has no sender."""

    owner: Hashable
    resource: int
    sender: Hashable | None
    outcome: Outcome


class History:
    """The log of the latest few windows, and its totals as of the last `review`."""

    def __init__(self, windows: int) -> None:
        self.windows: deque[list[Visit]] = deque([[]], maxlen=windows)
        self.review()

    def log(self, visit: Visit) -> None:
        """Add to the open window."""
        self.windows[-1].append(visit)

    def open_window(self) -> None:
        """Start a new window, dropping the oldest if need be."""
        self.windows.append([])

    def review(self) -> None:
        """Total the log."""
        self._visits = list(itertools.chain.from_iterable(self.windows))
        vars(self).pop("handed", None)
        outcomes = [visit.outcome for visit in self._visits]
        self.owners = Counter([visit.owner for visit in self._visits])
        refused = outcomes.count("refused")
        self.refused_share = refused / max(1, refused + outcomes.count("accepted"))
        """Of the tokens for which the agent held the resource."""
        unmet = Counter([visit.resource for visit in self._visits if visit.outcome != "accepted"])
        self.demand = {resource: count / len(self.windows) for resource, count in unmet.items()}
        """Tokens a window that the agent had to send on, by resource."""

    @cached_property
    def handed(self) -> dict[Hashable | None, list[int]]:
        """The resources of the tokens that each agent handed over."""
        handed: dict[Hashable | None, list[int]] = {}
        for visit in self._visits:
            handed.setdefault(visit.sender, []).append(visit.resource)
        return handed

    def copy(self) -> "History":
        """The totals as of now, without disturbing those that decisions rest on."""
        twin = History(len(self.windows))
        twin.windows.extend(self.windows)
        twin.review()
        return twin
