"""What the four models share: seeding, data collection, graph statistics and interventions."""

import inspect
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import mesa
import networkx as nx
import numpy as np

from coordlab.model.errors import InputError
from coordlab.model.events import MAX_EVENTS, Event, parse_events
from coordlab.model.parameters import Parameters, checked_seed
from coordlab.model.randomness import SEED_LIMIT, fresh_seed, key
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
        run_seed = parameters.pop("seed", run_seed)
        if params is not None and parameters:
            raise InputError("Pass a Parameters object or keyword parameters, not both.")
        self.params: P = params or self.parameters_type.parse(parameters)
        self.run_seed = _choose_seed(run_seed, rng)
        super().__init__(rng=key(self.run_seed, "mesa"))
        self.running = True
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
            agent_reporters=dict(self.agent_columns) if self.params.collect_agents else None,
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

    def apply(self, event: Event) -> None:
        """Carry out an intervention, or raise InputError and change nothing."""
        raise NotImplementedError

    def snapshot(self, since: int | None = None) -> Snapshot:
        """The picture of this step, with tokens that ended after step `since`."""
        raise NotImplementedError

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        """Look inside an `agent`, an `edge` or a `token`; None if it is not there."""
        raise NotImplementedError

    def labels(self) -> dict[int, str]:
        """The name of each agent."""
        return dict(self.graph.nodes(data="label"))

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
        for number in event.agents:
            if number not in self.graph:
                raise InputError(f"There is no agent {number}.")
        self.apply(event)
        self.events.append(event)
        self._graph_statistics = {}
        return event

    def metrics(self) -> Row:
        """The figures that sum up the run so far."""
        return {name: self.row[name] for name in self.metric_names}

    def outcome(self) -> dict[str, str]:
        """Results of the run that are not numbers."""
        return {name: getattr(self, name) for name in self.outcome_names}

    def record_change(
        self, source: int, target: int, before: str | None, after: str | None
    ) -> None:
        """Note that an edge formed, dissolved or changed its kind."""
        self._graph_statistics = {}
        if not self._building:
            self._changes.update(formed=after is not None, dissolved=before is not None)
            change = {"source": source, "target": target, "before": before, "after": after}
            self.datacollector.add_table_row("graph_changes", {"step": self.steps, **change})

    def _measure(self) -> Row:
        self._graph_statistics = self._graph_statistics or _statistics(
            self.graph, self.edge_columns
        )
        changes = {
            f"edges_{verb}": int(self._changes.pop(verb, 0)) for verb in ("formed", "dissolved")
        }
        return {**self.measure(), **self._graph_statistics, **changes, "run_seed": self.run_seed}


def _cell(name: str, model: LabModel[Any]) -> float | None:
    return model.row[name]


def _choose_seed(run_seed: int | None, rng: Any) -> int:
    if run_seed is not None:
        return checked_seed(run_seed)
    if rng is None:
        return fresh_seed()
    if isinstance(rng, int | np.integer) and 0 <= rng < SEED_LIMIT:
        return int(rng)
    return int(np.random.default_rng(rng).integers(SEED_LIMIT))


def _statistics(graph: nx.DiGraph, columns: Mapping[str, str]) -> Row:
    """Degree counts an agent's neighbours in either direction; a mutual pair counts once."""
    edges = list(graph.edges(data="kind"))
    kinds = Counter(kind for a, b, kind in edges if kind != "peer" or a < b)
    pairs = {(min(a, b), max(a, b)) for a, b, _ in edges}
    degrees = Counter(agent for pair in pairs for agent in pair)
    return {
        **{column: kinds[kind] for kind, column in columns.items()},
        "mean_degree": 2 * len(pairs) / len(graph),
        "max_degree": max(degrees.values(), default=0),
        "mutual_edges": len(edges) - len(pairs),
        "one_way_edges": 2 * len(pairs) - len(edges),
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
