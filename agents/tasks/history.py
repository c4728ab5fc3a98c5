"""What one agent remembers of the tokens that reached it."""

from collections import Counter, deque
from collections.abc import Hashable, Mapping
from functools import reduce
from operator import iadd
from typing import Any, Literal, NamedTuple

import numpy as np

from coordlab.agents.tasks.board import Reals

Outcome = Literal["accepted", "refused", "lacked"]


class Visit(NamedTuple):
    """The record of a token's first visit to an agent.

    `owner` and `sender` are agents' ids. `sender` is None if the token started at this agent.
    """

    owner: Hashable
    resource: int
    sender: Hashable | None
    outcome: Outcome


def _columns(log: list[Any]) -> tuple[list[Any], ...]:
    return log[0::4], log[1::4], log[2::4], log[3::4]


def as_rows(demand: Mapping[int, float]) -> Reals:
    """The demand as an array of two rows: the resources, and the number of tokens for each."""
    return np.array([*demand, *demand.values()], float).reshape(2, -1)


class History:
    """The log of token visits in the last few windows, and its totals as of the last `review`.

    A *window* is the stretch of steps between two rounds of adaptation.
    """

    def __init__(self, windows: int) -> None:
        self._log: deque[list[Any]] = deque([[]], maxlen=windows)
        """Each window is a flat list with four fields per visit. Making an object for each visit
        would slow the run, by giving Python's garbage collector more to scan.
        """
        self.review()

    @property
    def windows(self) -> list[list[Visit]]:
        """The log, oldest window first."""
        return [list(map(Visit, *_columns(window))) for window in self._log]

    @property
    def length(self) -> int:
        """How many windows there are."""
        return len(self._log)

    def log(
        self, owner: Hashable, resource: int, sender: Hashable | None, outcome: Outcome
    ) -> None:
        """Add a visit to the open window."""
        self._log[-1] += owner, resource, sender, outcome

    def open_window(self) -> None:
        """Start a new window, dropping the oldest if need be."""
        self._log.append([])

    def review(self) -> None:
        """Compute `owners`, `refused_share` and `demand` from the log."""
        owners, resources, senders, outcomes = _columns(reduce(iadd, self._log, []))
        self._handovers = senders, resources
        self._handed: dict[Hashable | None, list[int]] = {}
        self.owners = Counter(owners)
        unmet = [r for r, outcome in zip(resources, outcomes, strict=True) if outcome != "accepted"]
        refused, accepted = outcomes.count("refused"), len(outcomes) - len(unmet)
        self.refused_share = refused / max(1, refused + accepted)
        """Of the tokens whose resource the agent held, the share that it refused as too busy."""
        windows = self.length
        self.demand = {resource: count / windows for resource, count in Counter(unmet).items()}
        """For each resource, the mean number of tokens per window that the agent passed on."""
        self.demand_rows = as_rows(self.demand)

    @property
    def handed(self) -> dict[Hashable | None, list[int]]:
        """For each sender, the resources of the tokens that it sent to this agent.

        This is computed on first use, because few rules need it.
        """
        if not self._handed:
            for sender, resource in zip(*self._handovers, strict=True):
                self._handed.setdefault(sender, []).append(resource)
        return self._handed

    def copy(self) -> "History":
        """A copy with up-to-date totals. The original's totals, which rules use, are unchanged."""
        twin = History(self.length)
        twin._log.extend(self._log)
        twin.review()
        return twin
