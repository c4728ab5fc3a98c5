"""The schedule that the task network and the workshop share: one step is one tick of tokens."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeVar

from coordlab.agents import RULES
from coordlab.agents.tasks.organisation import Organisation
from coordlab.agents.tasks.relations import PEER, SUBORDINATE, SUPERIOR, UNRELATED, Relation
from coordlab.agents.tasks.worker import Worker
from coordlab.model.base import LabModel, Row
from coordlab.model.randomness import stream
from coordlab.model.tasks import interventions, panels
from coordlab.model.tasks.central import Dispatcher
from coordlab.model.tasks.flow import Flow
from coordlab.model.tasks.parameters import NetworkParameters
from coordlab.model.tasks.world import Workload, first_links
from coordlab.model.views import Curve, Edge, Inspection, Node, Snapshot, TokenView

P = TypeVar("P", bound=NetworkParameters)

FLOW_METRICS = ("completion", "hops", "peer_links", "hierarchy_links", "changes", "pairs_evaluated")
LINKS = Curve("Links", {"hierarchy_links": "hierarchy", "peer_links": "peer"})
_CHANGE_NAMES = {UNRELATED: None, PEER: "peer", SUBORDINATE: "above", SUPERIOR: "below"}


def ratio(part: float, whole: float) -> float | None:
    """None when there is nothing to divide by."""
    return part / whole if whole else None


class NetworkModel(LabModel[P]):
    """In `graph`, peers have an edge each way, and a superior has one to its subordinate."""

    edge_columns = {"peer": "peer_links", "hierarchy": "hierarchy_links"}
    agent_columns = {
        "agent_profit": "profit",
        "busy_until": "free",
        "fee": "fee",
        "search_cost": "search_cost",
    }

    def first_workers(self) -> list[Worker]:
        """The agents at the start."""
        raise NotImplementedError

    def new_worker(self, number: int) -> Worker:
        """One more agent, drawn like the first ones."""
        raise NotImplementedError

    def draw_capacity(self) -> int:
        """One agent's work a step."""
        return self.population.randint(self.params.min_capacity, self.params.max_capacity)

    def build(self) -> None:
        params, seed = self.params, self.run_seed
        self.settings = params.settings
        self.population = stream(seed, "population")
        self.workload = Workload(params, stream(seed, "workload"))
        self.flow = Flow(self.settings, stream(seed, "routing"))
        self.organisation = Organisation(self._relation_changed)
        self.workers = self.organisation.members
        self.rule = RULES[params.adaptation](
            self.organisation, self.settings, stream(seed, "adaptation")
        )
        self.dispatcher = Dispatcher(self.settings)
        self.central = params.adaptation == "central"
        self.departed: list[Worker] = []
        self.upkeep_paid = 0.0
        self.changes = self.links = self._hops_before = 0
        self._adapting = False
        self._edges: list[Edge] = []  # For snapshots, until a relation changes.
        for worker in self.first_workers():
            self.enrol(worker)
        for source, target, directed in first_links(params, stream(seed, "network")):
            self.organisation.relate(
                self.workers[self.roster[source]],
                self.workers[self.roster[target]],
                SUBORDINATE if directed else PEER,
            )
        self.refresh_offers()

    def enrol(self, worker: Worker) -> None:
        """Add an agent, as yet without links."""
        self.workers[worker.unique_id] = worker
        self.add_node(worker.unique_id)
        self.workload.draw_favourites([worker.unique_id])

    def refresh_offers(self) -> None:
        """After a change in who holds what."""
        self.organisation.update_all_quotes()
        self.dispatcher.survey(self.workers.values())

    def advance(self) -> None:
        now = self.steps - 1
        self._hops_before = self.flow.hops
        if self.params.demand == "shifting" and now == self.params.steps // 2:
            self.shift_demand()
        self._create_tokens(now)
        self.flow.route(now)
        self.flow.pay(self.steps)
        self.dispatcher.pay(self.steps)
        if not self.central:
            for worker in self.workers.values():
                worker.profit -= worker.upkeep
                self.upkeep_paid += worker.upkeep
        if self.steps % self.params.window == 0:
            self._close_window()

    def shift_demand(self) -> None:
        """Give every agent new favourite resources."""
        self.workload.draw_favourites(list(self.workers))

    def _create_tokens(self, now: int) -> None:
        for owner, resource, work in self.workload.subtasks():
            token = self.flow.create(self.workers[owner], resource, work, now)
            chosen = self.dispatcher.assign(resource, work, now)
            if self.central:
                self.flow.hand_over(
                    token, self.workers[self.roster[chosen]] if chosen else None, now
                )
            else:
                self.flow.travelling.append(token)

    def _close_window(self) -> None:
        for worker in self.workers.values():
            worker.review()
        self.organisation.update_all_quotes()
        if self.steps < self.params.steps:
            self._adapting = True
            self.rule.run_round()
            self._adapting = False
        for worker in self.workers.values():
            worker.history.open_window()

    def _relation_changed(
        self, one: Worker, other: Worker, before: Relation, after: Relation
    ) -> None:
        """Mirror a change in the graph, and charge for it if the agents chose it."""
        a, b = one.unique_id, other.unique_id
        self.graph.remove_edges_from([(a, b), (b, a)])
        for source, target, state in (a, b, after), (b, a, after.reverse):
            if state in (PEER, SUBORDINATE):
                self.add_edge(source, target, "peer" if state == PEER else "hierarchy")
            elif state == UNRELATED:
                del self.flow.traffic[source, target]
        self._edges = []
        self.links += bool(after) - bool(before)
        self.record_change(a, b, _CHANGE_NAMES[before], _CHANGE_NAMES[after])
        if self._adapting:
            self.changes += 1
            one.profit -= self.params.change_cost / 2
            other.profit -= self.params.change_cost / 2

    @property
    def profit(self) -> float:
        """Payments, less hop costs, upkeep and the cost of changes."""
        costs = self.flow.hop_costs + self.upkeep_paid + self.changes * self.params.change_cost
        return self.flow.payments - costs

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

    def apply(self, kind: str, target: Any) -> None:
        interventions.apply(self, kind, target)

    def node(self, worker: Worker) -> Node:
        """How an agent is drawn."""
        load = min(1.0, max(0.0, worker.free - self.steps) / max(self.params.backlog, 1.0))
        return Node(worker.number, load=round(load, 2))

    def snapshot(self, since: int | None = None) -> Snapshot:
        after = self.steps - 1 if since is None else since
        ended = itertools.takewhile(lambda token: token.end > after, reversed(self.flow.ended))
        tokens = [
            TokenView(token.number, token.path[-1].number, token.path[-2:][0].number, token.state)
            for token in itertools.chain(self.flow.alive(), ended)
        ]
        self._edges = self._edges or self.drawn_edges()
        return Snapshot(
            step=self.steps,
            nodes=list(map(self.node, self.workers.values())),
            edges=list(self._edges),
            tokens=tokens,
        )

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        if kind == "token":
            return panels.token(self, numbers[0])
        present = {worker.number: worker for worker in self.workers.values()}
        if not all(number in present for number in numbers):
            return None
        workers = [present[number] for number in numbers]
        return panels.worker(self, *workers) if kind == "agent" else panels.link(self, *workers)
