"""What the four models share: seeding, data collection, graph statistics and interventions."""

import inspect
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import mesa
import networkx as nx
import numpy as np

from coordlab.agents.errors import InputError
from coordlab.model import progress
from coordlab.model.events import MAX_EVENTS, Event, parse_events
from coordlab.model.parameters import Parameters, check_used, checked_seed
from coordlab.model.randomness import SEED_LIMIT, fresh_seed, key
from coordlab.model.roster import Id
from coordlab.model.views import Curve, Edge, Inspection, Snapshot

P = TypeVar("P", bound=Parameters)
Row = dict[str, float | None]


class LabModel(mesa.Model, Generic[P]):
    """A Mesa model that one seed decides, with a networkx graph and a DataCollector.

    Pass parameters as keywords, or a checked `Parameters` object as the first argument.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    parameters_type: type[P]
    metric_names: ClassVar[tuple[str, ...]]
    """The columns whose last values sum up a run; the first is the headline."""
    series_names: ClassVar[tuple[str, ...]]
    """The columns that experiments follow step by step; the first is the headline."""
    outcome_names: ClassVar[tuple[str, ...]] = ()
    """Attributes that hold results in words."""
    curves: ClassVar[tuple[Curve, ...]]
    edge_columns: ClassVar[Mapping[str, str]] = {"watches": "watch_edges"}
    agent_columns: ClassVar[Mapping[str, Any]]

    steps: int

    def __init__(
        self,
        params: P | None = None,
        /,
        *,
        run_seed: int | None = None,
        rng: Any = None,
        **parameters: Any,
    ) -> None:
        seeds = {checked_seed(x) for x in (run_seed, parameters.pop("seed", None)) if x is not None}
        if len(seeds) > 1:
            raise InputError("seed and run_seed are the same thing. Give one of them.")
        if params is not None and parameters:
            raise InputError("Pass a Parameters object or keyword parameters, not both.")
        self.params: P = params or self.parameters_type.parse(parameters)
        if params is None:
            check_used([self.params])
        self.run_seed = seeds.pop() if seeds else _seed_from(rng)
        super().__init__(rng=key(self.run_seed, "mesa"))
        self.running = True
        self.roster = self.params.roster()
        self.graph = nx.DiGraph()
        self.events: list[Event] = []
        """The interventions made so far."""
        self.scheduled = deque(parse_events(self.params.events))
        self._changes: Counter[str] = Counter()
        self._graph_statistics: Row = {}
        self._building = True
        self.build()
        self._building = False
        self.row = self._measure()
        self.datacollector = mesa.DataCollector(
            model_reporters={name: partial(_cell, name) for name in self.row},
            agent_reporters={k: partial(_ask, v) for k, v in self.agent_columns.items()}
            if self.params.collect_agents
            else None,
            tables={"graph_changes": ["step", "source", "target", "before", "after"]},
        )
        self.datacollector.collect(self)

    def build(self) -> None:
        """Create the world, the agents and the graph."""
        raise NotImplementedError

    def advance(self) -> None:
        """Schedule the agents for one step. `steps` already counts it."""
        raise NotImplementedError

    def measure(self) -> Row:
        """This model's own columns."""
        raise NotImplementedError

    def apply(self, kind: str, target: Any) -> None:
        """Carry out an intervention, or raise InputError and change nothing."""
        raise NotImplementedError

    def snapshot(self, since: int | None = None) -> Snapshot:
        """The picture of this step, with tokens that ended after step `since`."""
        raise NotImplementedError

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        """Look inside an `agent`, an `edge` or a `token`; None if it is not there."""
        raise NotImplementedError

    def labels(self) -> dict[int, str]:
        """The name of each agent, by number."""
        return {self.roster.numbers[node]: label for node, label in self.graph.nodes(data="label")}

    def add_node(self, agent: Id) -> None:
        """Put an agent in the graph, with the user's own attributes."""
        self.graph.add_nodes_from([(agent, self.roster.node(agent))])

    def add_edge(self, source: Id, target: Id, kind: str) -> None:
        """Put an edge in the graph. One that the user brought has its own attributes too."""
        own = self.params.edge_attributes(source, target)
        self.graph.add_edges_from([(source, target, {**own, "kind": kind})])

    def drawn_edges(self) -> list[Edge]:
        """The graph's edges for a snapshot, with a pair of peers once."""
        numbers = self.roster.numbers
        edges = (Edge(numbers[a], numbers[b], kind) for a, b, kind in self.graph.edges(data="kind"))
        return [edge for edge in edges if edge.kind != "peer" or edge.source < edge.target]

    def constraints(self) -> list[Edge]:
        """The true constraint weights, from 0 to 1, which no agent sees."""
        return []

    def step(self) -> None:
        """Make the interventions that are due, advance, and collect."""
        self.steps -= 1  # Mesa counts a step before it runs.
        if not self.running:
            return
        self.apply_due_events()
        self.steps += 1
        self.advance()
        self.row = self._measure()
        self.datacollector.collect(self)
        if self.steps >= self.params.steps:
            self.running = False
            self.steps += _batch_run_drops_last_row(self.datacollector)

    def run_model(self) -> None:
        """Step until the run ends."""
        while self.running:
            with progress.part(self.steps, 1, self.params.steps):
                self.step()
                progress.report(1)

    def apply_due_events(self) -> None:
        """Make the scheduled interventions of this moment."""
        while self.scheduled and self.scheduled[0].step <= self.steps:
            event = self.scheduled.popleft()
            try:
                self.intervene(event.action)
            except InputError as error:
                raise InputError(f"The event '{event}' was refused. {error}") from None

    def intervene(self, action: str) -> Event:
        """Make an intervention now, such as `cut 1-2`. A refusal raises InputError."""
        event = Event.parse(self.steps, action)
        self.params.check_event_kind(event.kind)
        if not self.running:
            raise InputError("The run has ended. Go back to an earlier step to intervene.")
        if len(self.events) + len(self.scheduled) >= MAX_EVENTS:
            raise InputError(f"A run takes at most {MAX_EVENTS} events.")
        event, target = event.read(self.roster)
        self.apply(event.kind, target)
        self.events.append(event)
        self._graph_statistics = {}
        return event

    def metrics(self) -> Row:
        """The figures that sum up the run so far."""
        return {name: self.row[name] for name in self.metric_names}

    def outcome(self) -> dict[str, str]:
        """Results of the run that are not numbers."""
        return {name: getattr(self, name) for name in self.outcome_names}

    def record_change(self, source: Id, target: Id, before: str | None, after: str | None) -> None:
        """Note that an edge formed, dissolved or changed its kind."""
        self._graph_statistics = {}
        if not self._building:
            self._changes.update(formed=after is not None, dissolved=before is not None)
            change = {"source": source, "target": target, "before": before, "after": after}
            self.datacollector.add_table_row("graph_changes", {"step": self.steps, **change})

    def _measure(self) -> Row:
        self._graph_statistics = self._graph_statistics or _statistics(
            self.drawn_edges(), len(self.graph), self.edge_columns
        )
        changes = {
            f"edges_{verb}": int(self._changes.pop(verb, 0)) for verb in ("formed", "dissolved")
        }
        about = {"run_seed": self.run_seed, "finished": self.steps >= self.params.steps}
        return {**self.measure(), **self._graph_statistics, **changes, **about}


def _cell(name: str, model: LabModel[Any]) -> float | None:
    return model.row[name]


def _ask(column: str | Callable[[Any], Any], agent: mesa.Agent) -> Any:
    """Mesa would make a local function of an attribute's name, which cannot be pickled."""
    return getattr(agent, column, None) if isinstance(column, str) else column(agent)


def _seed_from(rng: Any) -> int:
    if rng is None:
        return fresh_seed()
    if isinstance(rng, int | np.integer) and 0 <= rng < SEED_LIMIT:
        return int(rng)
    return int(np.random.default_rng(rng).integers(SEED_LIMIT))


def _statistics(edges: Sequence[Edge], agents: int, columns: Mapping[str, str]) -> Row:
    """Degree counts an agent's neighbours in either direction; a mutual pair counts once."""
    kinds = Counter(edge.kind for edge in edges)
    pairs = {(min(edge[:2]), max(edge[:2])) for edge in edges}
    degrees = Counter(agent for pair in pairs for agent in pair)
    mutual = len(edges) + kinds["peer"] - len(pairs)
    return {
        **{column: kinds[kind] for kind, column in columns.items()},
        "mean_degree": 2 * len(pairs) / agents,
        "max_degree": max(degrees.values(), default=0),
        "mutual_edges": mutual,
        "one_way_edges": len(pairs) - mutual,
    }


def _batch_run_drops_last_row(datacollector: mesa.DataCollector) -> bool:
    """Whether the caller is a `batch_run` that reads rows only up to `model.steps - 1`.

    That of Mesa 3.3 does, so it would miss the final row of a model that stops by itself.
    Counting one step more, for that caller alone, gives the same results on every Mesa 3.
    """
    if hasattr(datacollector, "_collection_steps"):
        return False
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "mesa.batchrunner":
        frame = frame.f_back
    return frame is not None
