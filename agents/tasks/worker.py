"""The agent of a task network: it does work, quotes prices and passes tokens on."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random

import mesa

from coordlab.agents.base import Agent
from coordlab.agents.tasks.history import History, Outcome, Visit
from coordlab.agents.tasks.relations import PEER, SUBORDINATE, SUPERIOR, UNRELATED, Link, Relation
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.token import Token

TOLERANCE = 1e-9


def lowest(lists: Sequence[Sequence[float]]) -> list[float]:
    """For each resource, the lowest entry of any list. There must be one list at least."""
    least = list(lists[0])
    for prices in lists[1:]:
        least = [a if a <= b else b for a, b in zip(least, prices, strict=False)]
    return least


class Worker(Agent):
    """Knows its own resources, its neighbours' quotes and the tokens it has seen."""

    def __init__(
        self,
        model: mesa.Model,
        resources: Iterable[int],
        capacity: int,
        settings: Settings,
    ) -> None:
        super().__init__(model)
        self.resources = frozenset(resources)
        self.capacity = capacity
        self.settings = settings
        self.free = 0.0
        """When the accepted work ends."""
        self.slowness = 1.0
        """How many times as long as promised its work takes. No other agent is told."""
        self._truly_free = 0.0
        self.search_cost = settings.search_cost
        """S: what it expects to pay for a token when it knows of no holder."""
        self.fee = 0.0
        self.surcharge = 0.0
        """What its neighbours add to its fee when they quote it, if they distrust it."""
        self.profit = 0.0
        self.served: Counter[Hashable] = Counter()
        """With weighted relations, how many of its subtasks each agent finished in this window."""
        self.history = History(settings.history)
        self.links: dict[Worker, Link] = {}
        """By neighbour, oldest first. Rules change them through `Organisation.change`."""
        self.read_links()
        self.quotes: tuple[list[float], ...] = ()
        """By what this agent is to a sender, then by resource: the price of sending here."""
        self._offer: object = None
        self.update_quotes()

    def relation_to(self, other: "Worker") -> Relation:
        """What `other` is to this agent."""
        return self.neighbours.get(other, UNRELATED)

    def related(self, relation: Relation) -> list["Worker"]:
        """The neighbours of one kind."""
        return [other for other, kind in self.neighbours.items() if kind == relation]

    def read_links(self) -> None:
        """Work out what follows from `links`, which every token would otherwise ask anew."""
        self.neighbours: dict[Worker, Relation] = {
            other: link.seen_by(self.unique_id) for other, link in self.links.items()
        }
        """What each neighbour is to this agent, oldest link first."""
        self.superiors, self.subordinates = self.related(SUPERIOR), self.related(SUBORDINATE)
        self.upkeep = math.fsum(self.settings.upkeeps[kind] for kind in self.neighbours.values())

    def handle(self, token: Token["Worker"], now: int, random: Random) -> "Worker | None":
        """Accept a token if possible. Otherwise return whom to send it to, or None to wait."""
        outcome: Outcome = "lacked"
        if token.resource in self.resources:
            outcome = "accepted" if self.has_time_for(token, now) else "refused"
        if token.first_visit:
            sender = token.path[-2].unique_id if len(token.path) > 1 else None
            self.history.log(Visit(token.owner.unique_id, token.resource, sender, outcome))
            token.first_visit = False
        if outcome == "accepted":
            self.accept(token, now)
            return None

        onward = self.best_quoted(token)
        if not onward:
            token.searchers.setdefault(self, token.hop_cost)
            onward = self.untried(token)
        if onward:
            token.way_back.append(self)
            if self.settings.relations == "weighted":
                onward = self.strongest(onward)
            return random.choice(onward)
        if token.way_back and token.way_back[-1] in self.neighbours:
            return token.way_back.pop()
        return None

    def strongest(self, others: list["Worker"]) -> list["Worker"]:
        """Those of some neighbours to whom the link is strongest."""
        top = max(self.links[other].strength for other in others)
        return [other for other in others if self.links[other].strength == top]

    def finish_time(self, token: Token["Worker"], now: int) -> float:
        """When the token's work would end, after all that is already accepted."""
        return (self.free if self.free > now else now) + token.work / self.capacity

    def has_time_for(self, token: Token["Worker"], now: int) -> bool:
        """Whether the backlog is short enough, and the work would end before the token dies."""
        end = math.ceil(self.finish_time(token, now) - TOLERANCE)
        short_backlog = self.free - now <= self.settings.backlog + TOLERANCE
        return short_backlog and end - token.birth < self.settings.lifetime

    def accept(self, token: Token["Worker"], now: int) -> None:
        """Queue the work. An unreliable agent drops what it cannot finish before the token dies."""
        end = self.free = self.finish_time(token, now)
        if self.slowness > 1:
            end = max(self._truly_free, now) + self.slowness * token.work / self.capacity
            if end - TOLERANCE > (death := token.birth + self.settings.lifetime) - 1:
                end = death
            else:
                self._truly_free = end
        token.state, token.end = "accepted", math.ceil(end - TOLERANCE)
        if token.searchers:
            token.send_receipts(loss=0.0)

    def best_quoted(self, token: Token["Worker"]) -> list["Worker"]:
        """An informed hop: the neighbours off the path with the lowest finite quote."""
        best: list[Worker] = []
        least, resource = math.inf, token.resource
        for other, relation in self.neighbours.items():
            quote = other.quotes[relation][resource]
            if quote < least + TOLERANCE and other not in token.path:
                if quote < least - TOLERANCE:
                    best, least = [], quote
                best.append(other)
        return best

    def untried(self, token: Token["Worker"]) -> list["Worker"]:
        """A blind hop: superiors off the path if there are any, else peers, else subordinates."""
        for relation in SUPERIOR, PEER, SUBORDINATE:
            if found := [other for other in self.related(relation) if other not in token.path]:
                return found
        return []

    def learn_search_cost(self, cost: float) -> None:
        """Move S towards what one search cost."""
        self.search_cost += self.settings.search_step * (cost - self.search_cost)

    def review(self) -> None:
        """At the end of a window: total the log, and charge for being busy."""
        self.history.review()
        fee = self.settings.fee_weight * self.search_cost * self.history.refused_share
        self.fee = self.settings.fee_memory * self.fee + (1 - self.settings.fee_memory) * fee

    def open_window(self) -> None:
        """Start the next window's log."""
        self.history.open_window()
        self.served.clear()

    def update_quotes(self) -> bool:
        """Recompute what this agent asks, and tell whether its superiors must do the same."""
        settings, before = self.settings, self.quotes
        if (offer := (self.fee + self.surcharge, self.resources)) != self._offer:
            self._offer, self._fees = offer, [math.inf] * settings.n_resources
            for resource in self.resources:
                self._fees[resource] = offer[0]
            self.quotes = tuple([hop + fee for fee in self._fees] for hop in settings.hop_costs)
        unrelated, peer, _, superior = self.quotes
        self.quotes = unrelated, peer, self._quotes_as_subordinate(without=None), superior
        return not before or before[SUBORDINATE] != self.quotes[SUBORDINATE]

    def _quotes_as_subordinate(self, without: "Worker | None") -> list[float]:
        """A superior can reach everything held here or further down."""
        below = [each.quotes[SUBORDINATE] for each in self.subordinates if each is not without]
        hop = self.settings.hop_subordinate
        return [hop + price for price in lowest([self._fees, *below])]

    def quotes_to(self, sender: "Worker", state: Relation) -> list[float]:
        """What this agent would quote if it were the sender's `state`."""
        if state == SUBORDINATE and self.relation_to(sender) == SUBORDINATE:
            return self._quotes_as_subordinate(without=sender)
        return self.quotes[state]

    def costs(
        self, other: "Worker", states: Sequence[Relation], demand: Mapping[int, float] | None = None
    ) -> list[float]:
        """The next window's estimated cost, if `other` were each of `states` to this agent.

        Upkeep of the other links is left out, being the same in every state. `demand` replaces
        that of the history.
        """
        settings = self.settings
        rest = [each.quotes[kind] for each, kind in self.neighbours.items() if each is not other]
        needs = []  # Each resource, its tokens, and the lowest quote for it without the other.
        for resource, tokens in (self.history.demand if demand is None else demand).items():
            least = math.inf
            for quotes in rest:
                if quotes[resource] < least:
                    least = quotes[resource]
            needs.append((resource, tokens, least))
        costs, blind, never = [], self.search_cost, math.inf
        for state in states:
            quotes, cost = other.quotes_to(self, state), settings.window * settings.upkeeps[state]
            for resource, tokens, least in needs:
                quote = quotes[resource] if quotes[resource] < least else least
                cost += tokens * (quote if quote < never else blind)
            costs.append(cost)
        return costs
