"""The environment in which relations change. It makes the two checks that are not local."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from graphlib import TopologicalSorter
from operator import attrgetter

from coordlab.agents.errors import InputError
from coordlab.agents.tasks.relations import (
    FIRST_STRENGTH,
    PEER,
    SUBORDINATE,
    SUPERIOR,
    UNRELATED,
    Link,
    Relation,
)
from coordlab.agents.tasks.worker import Worker

Neighbours = Callable[[Worker], Iterable[Worker]]
_NOBODY: set[Worker] = set()
_ALL: Neighbours = attrgetter("neighbours")


def _detour(start: Worker, goal: Worker, forwards: Neighbours, backwards: Neighbours) -> bool:
    """Whether a path other than their own link leads from start to goal.

    The search grows from both ends, so it seldom sees more than a small part of the network.
    """
    ahead, behind = set(forwards(start)), set(backwards(goal))
    ahead.discard(goal)
    behind.discard(start)
    seen_ahead, seen_behind = {start, *ahead}, {goal, *behind}
    while ahead and behind:
        if not ahead.isdisjoint(seen_behind):
            return True
        if len(ahead) > len(behind):
            ahead, behind, seen_ahead, seen_behind = behind, ahead, seen_behind, seen_ahead
            forwards, backwards = backwards, forwards
        ahead = _NOBODY.union(*map(forwards, ahead)) - seen_ahead
        seen_ahead |= ahead
    return False


class Organisation:
    """All the agents, and the one place where their relations are changed."""

    def __init__(
        self,
        members: Mapping[Hashable, Worker],
        on_change: Callable[[Worker, Worker, Relation, Relation], None],
    ) -> None:
        self.members = members
        self._on_change = on_change
        self._heights: defaultdict[Worker, int] = defaultdict(int)
        """A superior's is always above its subordinates', which cuts searches short."""

    def is_bridge(self, one: Worker, other: Worker) -> bool:
        """Whether dissolving the pair's link would disconnect the network."""
        return other in one.neighbours and not _detour(one, other, _ALL, _ALL)

    def is_above(self, one: Worker, other: Worker) -> bool:
        """Whether `one` outranks `other` by way of further agents."""
        heights = self._heights
        top, bottom = heights[one], heights[other]
        return top > bottom + 1 and _detour(
            one,
            other,
            lambda agent: agent.subordinates if heights[agent] > bottom else (),
            lambda agent: agent.superiors if heights[agent] < top else (),
        )

    def states(self, one: Worker, other: Worker) -> list[Relation]:
        """What `other` may become to `one`, the present state first."""
        current = one.relation_to(other)
        states = [current]
        if current and not self.is_bridge(one, other):
            states.append(UNRELATED)
        if current != PEER:
            states.append(PEER)
        # There is no cycle, so at most one of the two can outrank the other.
        below = current != SUBORDINATE and self.is_above(other, one)
        if current != SUBORDINATE and not below:
            states.append(SUBORDINATE)
        if current != SUPERIOR and (below or not self.is_above(one, other)):
            states.append(SUPERIOR)
        return states

    def change(self, one: Worker, other: Worker, state: Relation) -> None:
        """Make `other` the `state` of `one`, or refuse with an error that says why."""
        pair = f"agents {one.unique_id} and {other.unique_id}"
        if one is other:
            raise InputError(f"Agent {one.unique_id} cannot be related to itself.")
        if state not in self.states(one, other):
            if state == UNRELATED:
                raise InputError(f"Cutting the link between {pair} would split the network.")
            raise InputError(f"That link between {pair} would make a cycle of superiors.")
        if state != one.relation_to(other):
            self.enact(one, other, state)

    def enact(self, one: Worker, other: Worker, state: Relation) -> None:
        """Make a change that `states` has allowed."""
        self.relate(one, other, state)
        self.update_quotes([one, other])

    def detach(self, agent: Worker) -> None:
        """Take away all its links.

        Ours: former neighbours who could no longer reach each other become peers.
        """
        former = list(agent.neighbours)
        for other in former:
            self.relate(agent, other, UNRELATED)
        for one, other in itertools.pairwise(former):
            if other not in one.neighbours and not _detour(one, other, _ALL, _ALL):
                self.relate(one, other, PEER)

    def relate(self, one: Worker, other: Worker, state: Relation) -> None:
        """Set a relation without checks or new quotes, to build or dismantle a network."""
        before = one.relation_to(other)
        strength = FIRST_STRENGTH if one.settings.relations == "weighted" else 1.0
        link = one.links.get(other) or Link(one.unique_id, state, strength)
        link.first, link.relation = one.unique_id, state
        for end, far_end in (one, other), (other, one):
            end.links.pop(far_end, None)  # A changed link counts as the newest.
            if state != UNRELATED:
                end.links[far_end] = link
            end.read_links()
        if state in (SUBORDINATE, SUPERIOR):
            self._lift_superiors(other if state == SUBORDINATE else one)
        self._on_change(one, other, before, state)

    def _lift_superiors(self, agent: Worker) -> None:
        heights, lifted = self._heights, deque([agent])
        while lifted:
            low = lifted.popleft()
            for high in low.superiors:
                if heights[high] <= heights[low]:
                    heights[high] = heights[low] + 1
                    lifted.append(high)

    def update_quotes(self, agents: Iterable[Worker]) -> None:
        """Bring these agents' quotes up to date, and those of everyone above them."""
        stale = dict.fromkeys(agents)
        while stale:
            agent = next(iter(stale))
            del stale[agent]
            if agent.update_quotes():
                stale.update(dict.fromkeys(agent.superiors))

    def update_all_quotes(self) -> None:
        """Recompute every quote and height, from the bottom of the hierarchy up."""
        below = {agent: agent.subordinates for agent in self.members.values()}
        heights = self._heights
        heights.clear()
        for agent in TopologicalSorter(below).static_order():
            heights[agent] = 1 + max(map(heights.__getitem__, agent.subordinates), default=0)
            agent.update_quotes()
