"""The agent of a task network: it does work, quotes prices and passes tokens on."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random

import mesa

from coordlab.agents.base import Agent
from coordlab.agents.tasks.board import Board
from coordlab.agents.tasks.history import History, Outcome, as_rows
from coordlab.agents.tasks.quotes import estimate, quotes_to
from coordlab.agents.tasks.relations import PEER, SUBORDINATE, SUPERIOR, UNRELATED, Link, Relation
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.token import Token

TOLERANCE = 1e-9


class Worker(Agent):
    """Knows its own resources, its neighbours' quotes and the tokens it has seen."""

    def __init__(
        self,
        model: mesa.Model,
        resources: Iterable[int],
        capacity: int,
        settings: Settings,
        board: Board,
    ) -> None:
        super().__init__(model)
        self.resources = frozenset(resources)
        self.capacity = capacity
        self.settings = settings
        self.board, self.seat = board, board.take_seat()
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
        self._offer: object = None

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
        seats = [(other.seat, int(kind)) for other, kind in self.neighbours.items()]
        self._places = dict(
            zip(self.neighbours, self.board.post_links(self.seat, seats), strict=True)
        )

    def handle(self, token: Token["Worker"], now: int, random: Random) -> "Worker | None":
        """Accept a token if possible. Otherwise return whom to send it to, or None to wait."""
        outcome: Outcome = "lacked"
        if token.resource in self.resources:
            outcome = "accepted" if self.has_time_for(token, now) else "refused"
        if token.first_visit:
            sender = token.path[-2].unique_id if len(token.path) > 1 else None
            self.history.log(token.owner.unique_id, token.resource, sender, outcome)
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
        if self.free - now > self.settings.backlog + TOLERANCE:
            return False
        return self.finish_time(token, now) - TOLERANCE <= token.birth + self.settings.lifetime - 1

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
        resource, posted = token.resource, self.board.flat_quotes
        tied = cheaper = math.inf
        for other, place in self._places.items():
            quote = posted[place + resource]
            if quote < tied and other not in token.path:
                if quote < cheaper:
                    best, tied, cheaper = [], quote + TOLERANCE, quote - TOLERANCE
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

    def post_fee(self) -> None:
        """Say what this agent holds, and what it asks for a token."""
        if (offer := (self.fee + self.surcharge, self.resources)) != self._offer:
            self._offer, fees = offer, self.board.posted.fees[self.seat]
            fees.fill(math.inf)
            fees.put(list(self.resources), offer[0])

    @property
    def quotes(self) -> list[list[float]]:
        """By what this agent is to a sender, then by resource: the price of sending here."""
        return list(self.board.posted.quotes[self.seat].tolist())

    def quotes_to(self, sender: "Worker", state: Relation) -> list[float]:
        """What this agent would quote if it were the sender's `state`."""
        hops = self.settings.hop_costs
        return quotes_to(self.board.arrays, hops, self.seat, int(state), sender.seat)

    def costs(
        self, other: "Worker", states: Sequence[Relation], demand: Mapping[int, float] | None = None
    ) -> list[float]:
        """The next window's estimated cost, if `other` were each of `states` to this agent.

        Upkeep of the other links is left out, being the same in every state. `demand` replaces
        that of the history.
        """
        needs = self.history.demand_rows if demand is None else as_rows(demand)
        hops, upkeeps = self.settings.hop_costs, self.settings.window_upkeeps
        costs = estimate(
            self.board.arrays, hops, upkeeps, self.seat, other.seat, needs, self.search_cost
        )
        return [costs[state] for state in states]
