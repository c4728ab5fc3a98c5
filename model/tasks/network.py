"""The schedule that the task network and the workshop share: one step is one tick of tokens."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import networkx as nx
from pydantic import Field

from coordlab.agents.errors import InputError
from coordlab.agents.panels import Panel
from coordlab.agents.tasks import inspectors
from coordlab.agents.tasks.organisation import Organisation
from coordlab.agents.tasks.relations import PEER, SUBORDINATE, SUPERIOR, UNRELATED, Relation
from coordlab.agents.tasks.rule import Rule
from coordlab.agents.tasks.worker import Worker
from coordlab.model.core.base import LabModel, Row
from coordlab.model.core.events import intervention
from coordlab.model.core.pairs import Pair
from coordlab.model.core.randomness import stream
from coordlab.model.core.roster import Id
from coordlab.model.core.snapshot import Curve, Inspection, Node, Snapshot, TokenView, Traffic
from coordlab.model.tasks.central import Dispatcher
from coordlab.model.tasks.flow import Flow
from coordlab.model.tasks.scenarios import NetworkScenario
from coordlab.model.tasks.world import Workload, first_links

S = TypeVar("S", bound=NetworkScenario[Any])

FLOW_METRICS = ("completion", "hops", "peer_links", "hierarchy_links", "changes", "pairs_evaluated")
LINKS = Curve("Links", {"hierarchy_links": "hierarchy", "peer_links": "peer"})
EDGE_KINDS = {PEER: "peer", SUBORDINATE: "hierarchy"}
_CHANGE_NAMES = {UNRELATED: None, PEER: "peer", SUBORDINATE: "above", SUPERIOR: "below"}


def ratio(part: float, whole: float) -> float | None:
    """None when there is nothing to divide by."""
    return part / whole if whole else None


class NetworkModel(LabModel[S]):
    """In `graph`, peers have an edge each way, and a superior has one to its subordinate."""

    edge_columns = {"peer": "peer_links", "hierarchy": "hierarchy_links"}
    agent_columns = {
        "agent_profit": "profit",
        "busy_until": "free",
        "fee": "fee",
        "search_cost": "search_cost",
    }
    words = {
        "profit": "Profit",
        "completion": "Share of tokens completed",
        "hops": "Hops per token",
        "peer_links": "Peer links",
        "hierarchy_links": "Hierarchy links",
        "changes": "Relation changes",
        "pairs_evaluated": "Pairs evaluated",
    }

    def first_workers(self) -> list[Worker]:
        """The agents at the start."""
        return [self.new_worker() for _ in range(self.params.n_agents)]

    def new_worker(self) -> Worker:
        """One more agent."""
        raise NotImplementedError

    def draw_capacity(self) -> int:
        """One agent's work a step."""
        return self.population.randint(self.params.min_capacity, self.params.max_capacity)

    def build(self) -> None:
        params, seed = self.params, self.run_seed
        self.settings = self.setup.settings
        self.population = stream(seed, "population")
        self.workload = Workload(params, stream(seed, "workload"))
        self.flow = Flow(self.settings, stream(seed, "routing"))
        self.organisation = Organisation(self.members, self._relation_changed)
        self.rule: Rule = self.setup.methods["adaptation"](
            self.organisation, self.settings, stream(seed, "adaptation")
        )
        self.dispatcher = Dispatcher(self.settings)
        self.departed: list[Worker] = []
        self.upkeep_paid = 0.0
        self.changes = self.links = self._hops_before = 0
        self._adapting = False
        self.workload.draw_favourites(worker.unique_id for worker in self.first_workers())
        for *numbers, directed in first_links(params, stream(seed, "network")):
            one, other = (self.member(self.roster[number]) for number in numbers)
            self.organisation.relate(one, other, SUBORDINATE if directed else PEER)
        self.refresh_offers()

    def refresh_offers(self) -> None:
        """After a change in who holds what."""
        self.organisation.update_all_quotes()
        self.dispatcher.survey(self.agents)

    def advance(self) -> None:
        now = self.steps - 1
        self._hops_before = self.flow.hops
        if self.params.demand == "shifting" and now == self.params.steps // 2:
            self.shift_demand()
        self._create_tokens(now)
        self.flow.route(now)
        self.flow.pay(self.steps)
        self.dispatcher.pay(self.steps)
        if not self.rule.dispatches:
            for paid in self.agents.map("pay_upkeep"):
                self.upkeep_paid += paid
        if self.steps % self.params.window == 0:
            self.agents.do("review")
            self._adapt()
            self.agents.do("open_window")

    def _create_tokens(self, now: int) -> None:
        for owner, resource, work in self.workload.subtasks():
            token = self.flow.create(self.members[owner], resource, work, now)
            chosen = self.dispatcher.assign(resource, work, now)
            if self.rule.dispatches:
                worker = self.members[self.roster[chosen]] if chosen else None
                self.flow.hand_over(token, worker, now)
            else:
                self.flow.travelling.append(token)

    def _adapt(self) -> None:
        self.organisation.update_all_quotes()
        if self.steps < self.params.steps:
            self._adapting = True
            self.rule.run_round()
            self._adapting = False

    def _relation_changed(
        self, one: Worker, other: Worker, before: Relation, after: Relation
    ) -> None:
        """Write a change to the graph, and charge for it if the agents chose it."""
        self.write_edge(one, other)
        self.write_edge(other, one)
        self.links += bool(after) - bool(before)
        self.record_change(
            one.unique_id, other.unique_id, _CHANGE_NAMES[before], _CHANGE_NAMES[after]
        )
        if self._adapting:
            self.changes += 1
            one.profit -= self.params.change_cost / 2
            other.profit -= self.params.change_cost / 2

    def write_edge(self, one: Worker, other: Worker) -> None:
        """Bring the graph's edge from one agent to another up to date."""
        self.set_edge(one.unique_id, other.unique_id, EDGE_KINDS.get(one.relation_to(other)))

    @property
    def profit(self) -> float:
        """Payments, less hop costs, upkeep and the cost of changes."""
        costs = self.flow.hop_costs + self.upkeep_paid + self.changes * self.params.change_cost
        return float(self.flow.payments - costs)

    def measure(self) -> Row:
        flow = self.flow
        return {
            "profit": self.profit,
            "completion": ratio(flow.completed, flow.completed + flow.expired),
            "hops": ratio(flow.hops, flow.created),
            "changes": self.changes,
            "pairs_evaluated": self.rule.pairs_evaluated,
            "created": flow.created,
            "travelling": len(flow.travelling),
            "accepted": sum(map(len, flow.accepted.values())),
            "completed": flow.completed,
            "expired": flow.expired,
            "tokens_per_edge": ratio(flow.hops - self._hops_before, self.links),
        }

    def earlier(self, column: str, steps_back: int) -> float:
        """A column's value some steps before the one being measured; 0 before the start."""
        step = self.steps - steps_back
        return float(self.datacollector.model_vars[column][step]) if step > 0 else 0.0

    # Interventions cost nothing, and keep every invariant.

    @intervention("link 1-2")
    def link(self, pair: Pair) -> None:
        """Make two agents peers, or with `1>2` make the first the superior."""
        self._relate(*self._ends(pair), SUBORDINATE if pair.directed else PEER)

    @intervention("cut 1-2")
    def cut(self, pair: Pair) -> None:
        """Dissolve a link."""
        self._relate(*self._ends(pair), UNRELATED)

    def _ends(self, pair: Pair) -> tuple[Worker, Worker]:
        return self.member(pair.source), self.member(pair.target)

    def _relate(self, one: Worker, other: Worker, state: Relation) -> None:
        if one is not other and one.relation_to(other) == state:
            how = "already have that relation" if state else "have no link to cut"
            raise InputError(f"Agents {one.unique_id} and {other.unique_id} {how}.")
        self.organisation.change(one, other, state)

    @intervention("shift")
    def shift_demand(self) -> None:
        """Give every agent new favourite resources."""
        if self.params.demand == "uniform":
            raise InputError("Uniform demand has no favourite resources to shift.")
        self.workload.draw_favourites(list(self.members))

    @intervention("rate 0.2")
    def set_rate(self, rate: Annotated[float, Field(ge=0, le=1)]) -> None:
        """Change the chance that an agent receives a task."""
        self.workload.rate = rate

    @intervention("remove 3")
    def dismiss(self, worker: Worker) -> None:
        """An agent leaves, and the tokens that it holds expire."""
        if len(self.members) <= 2:
            raise InputError("A network needs at least two agents.")
        if self._adapting:
            raise InputError("An agent cannot be removed during a round of adaptation.")
        rest = {
            each: [other for other in each.links if other is not worker]
            for each in self.members.values()
            if each is not worker
        }
        if not nx.is_connected(nx.Graph(rest)):
            raise InputError(
                f"Removing agent {worker.unique_id} would split the network. Link its neighbours "
                "first."
            )
        self.flow.abandon(worker, self.steps + 1)
        self.unlink(worker)
        del self.workload.favourites[worker.unique_id]
        self.departed.append(worker)
        super().deregister_agent(worker)
        self.refresh_offers()

    def unlink(self, worker: Worker) -> None:
        """Take away all the edges of an agent that is leaving."""
        for other in list(worker.neighbours):
            self.organisation.relate(worker, other, UNRELATED)

    def deregister_agent(self, agent: Worker) -> None:
        self.intervene(f"remove #{agent.number}")

    @intervention("add", adds_agent=True)
    def hire(self) -> None:
        """A newcomer joins, as the peer of two random agents."""
        peers = self.population.sample(list(self.members.values()), 2)
        worker = self.new_worker()
        self.workload.draw_favourites([worker.unique_id])
        for peer in peers:
            self.organisation.relate(worker, peer, PEER)
        self.refresh_offers()

    # What pictures are made from

    def legend(self) -> dict[str, str]:
        tokens = {"token": "token", "working": "at work", "done": "done", "expired": "expired"}
        return {"hierarchy": "superior of", "peer": "peers", **tokens}

    def node(self, agent: Worker) -> Node:
        load = min(1.0, max(0.0, agent.free - self.steps) / max(self.params.backlog, 1.0))
        return Node(agent.number, load=round(load, 2))

    def traffic(self) -> Traffic:
        hops, work = Counter[tuple[int, int]](), Counter[int]()
        for token in self.flow.ended:
            path = [agent.number for agent in token.path]
            hops.update([(a, b) if a < b else (b, a) for a, b in itertools.pairwise(path)])
            if token.state == "completed" and path[-1] != path[0]:
                work[path[-1]] += token.work
        return Traffic(hops, work)

    def snapshot(self, since: int | None = None) -> Snapshot:
        after, snapshot = self.steps - 1 if since is None else since, super().snapshot()
        ended = itertools.takewhile(lambda token: token.end > after, reversed(self.flow.ended))
        snapshot["tokens"] = [
            TokenView(token.number, token.path[-1].number, token.path[-2:][0].number, token.state)
            for token in itertools.chain(self.flow.alive(), ended)
        ]
        return snapshot

    def label(self, agent: Id) -> str:
        """What inspectors call an agent, which may have left."""
        return self.roster.label(agent) + ("" if agent in self.members else " (gone)")

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        if kind != "token":
            return super().inspect(kind, numbers)
        for token in itertools.chain(self.flow.alive(), self.flow.ended):
            if token.number == numbers[0]:
                panels, path = inspectors.token(token, self.label), [x.number for x in token.path]
                return Inspection(title=f"Token #{token.number}", panels=panels, path=path)
        return None

    def inspect_agent(self, agent: Worker) -> list[Panel]:
        queue = [x for x in self.flow.alive() if x.state == "accepted" and x.path[-1] is agent]
        favourites = self.workload.favourites[agent.unique_id]
        about, *history = inspectors.worker(agent, self.label, favourites, queue)
        return [about, *self.rule.inspect_agent(agent, self.label), *history]

    def inspect_pair(self, one: Worker, other: Worker) -> list[Panel]:
        about = inspectors.link(one, other, self.label)
        return about + self.rule.inspect_link(one, other, self.label)
