"""What all models share: seeding, the graph, data collection and interventions."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import mesa
import numpy as np
from numpy.typing import NDArray

from coordlab.agents.errors import InputError
from coordlab.agents.registry import Registry
from coordlab.model.core import progress
from coordlab.model.core.events import MAX_EVENTS, Event, parse_events
from coordlab.model.core.parameters import Parameters, checked_seed
from coordlab.model.core.pictured import PicturedModel
from coordlab.model.core.randomness import SEED_LIMIT, Seeds, fresh_seed, key
from coordlab.model.core.scenario import Scenario, check_used
from coordlab.model.core.snapshot import Curve

S = TypeVar("S", bound=Scenario[Any])
Row = dict[str, float | None]
_TAKEN = (
    *("run", "run_seed", "step", "finished", "error"),
    *("setting", "baseline", "runs", "failed", "command", "link"),
)


class Batch(NamedTuple):
    """A way to play many runs at once, with the same results as the model's agents."""

    play: Callable[[Any, Seeds, int], Any]
    """Given a scenario, seeds and the first run's number, yields metrics and series by run."""
    job_size: Callable[[Any, int], int]
    """Given a scenario and the first run's number, how many runs to play at a time."""
    first_runs_only: Callable[[Any], Mapping[str, int]] = lambda _: {}
    """Given a scenario, the costly columns that only so many runs get, on either engine."""


class LabModel(PicturedModel, Generic[S]):
    """A Mesa model that one seed decides, with a networkx graph and a DataCollector.

    A new model defines `build`, `advance` and `measure`, and declares `metric_names`. Pass the
    parameters as keywords, or as `setup` a scenario that `prepare` made.
    """

    name: ClassVar[str] = ""
    title: ClassVar[str] = ""
    parameters_type: ClassVar[type[Parameters]] = Parameters
    scenario_type: ClassVar[type[Scenario[Any]]] = Scenario
    metric_names: ClassVar[tuple[str, ...]] = ()
    """The columns whose last values sum up a run; the first is the headline."""
    series_names: ClassVar[tuple[str, ...]] = ()
    """The columns that experiments follow step by step. By default, the metrics."""
    cost_names: ClassVar[tuple[str, ...]] = ()
    """The metrics of which less is better."""
    outcome_names: ClassVar[tuple[str, ...]] = ()
    """Attributes that hold results in words."""
    curves: ClassVar[tuple[Curve, ...]] = ()
    """The charts. Each metric that a subclass adds gets one, unless the subclass lists its own."""
    words: ClassVar[Mapping[str, str]] = {}
    """Plain words for columns, and under `step` the word for a step."""
    agent_columns: ClassVar[Mapping[str, Any]] = {"action": "action"}
    batch: ClassVar[Batch | None] = None
    """It is not inherited, as it would know nothing of what a subclass changes."""
    most_agents: ClassVar[tuple[int, int]] = 2000, 100
    speeds: ClassVar[tuple[int, int]] = 10, 10
    """The dashboard's cap on agents and its steps a second, each for one viewer and for a room."""
    records_step_0: ClassVar[bool] = True

    def __init_subclass__(cls, **more: Any) -> None:
        super().__init_subclass__(**more)
        own = vars(cls)
        added = [x for x in cls.metric_names if x not in super(cls, cls).metric_names]
        if "series_names" not in own:
            cls.series_names += tuple(added)
        if "curves" not in own:
            cls.curves += tuple(Curve(cls.words.get(x, x), {x: x}) for x in added)
        cls.name, cls.title = own.get("name", cls.__name__), own.get("title", cls.__name__)
        cls.batch = own.get("batch")
        taken = {*_TAKEN, *cls.parameters_type.model_fields}
        if clash := taken & {*cls.metric_names, *cls.series_names, *cls.outcome_names}:
            raise InputError(f"{cls.__name__}: results have a column {min(clash)!r} already.")
        if "step" in own and cls.advance is LabModel.advance:
            raise InputError(f"{cls.__name__}: define advance() in place of step().")

    @classmethod
    def prepare(cls, values: Mapping[str, Any], folder: Path | None = Path()) -> Any:
        """Check parameters, and read their files from `folder`. None forbids reading files."""
        return cls.scenario_type(cls, values, folder)

    @classmethod
    def is_cost(cls, metric: str, setup: Scenario[Any]) -> bool:
        """Whether less of a metric is better. The headline one follows the user's problem."""
        return metric in cls.cost_names or (setup.minimise and metric == cls.metric_names[0])

    def __init__(
        self, *, setup: S | None = None, run_seed: int | None = None, rng: Any = None, **kwargs: Any
    ) -> None:
        values = kwargs  # SolaraViz knows further keywords only by that name.
        seeds = {checked_seed(x) for x in (run_seed, values.pop("seed", None)) if x is not None}
        if len(seeds) > 1:
            raise InputError("seed and run_seed are the same thing. Give one of them.")
        if setup is None:
            check_used([setup := self.prepare(values)])
        elif values:
            raise InputError(
                "Pass a scenario or keyword parameters, not both. A model's own defaults belong "
                "in its parameters_type, not in __init__."
            )
        self.run_seed = seeds.pop() if seeds else _seed_from(rng)
        self.setup: S = setup.for_run(self.run_seed)
        self.params = self.setup.params
        super().__init__(self.setup, key(self.run_seed, "mesa"))
        self.events: list[Event] = []
        """The interventions made so far."""
        self.scheduled = deque(parse_events(self.params.events))
        self._busy = True
        self.build()
        self._building = self._busy = False
        if hasattr(self, "datacollector"):
            raise InputError("Coordlab makes the datacollector. Give its columns in measure().")
        self.row = self._measure()
        if missing := {*self.metric_names, *self.series_names} - set(self.row):
            raise InputError(f"{type(self).__name__}.measure() gives no {min(missing)!r}.")
        asked = {name: partial(_ask, column) for name, column in self.agent_columns.items()}
        self.datacollector = mesa.DataCollector(
            model_reporters={name: partial(_cell, name) for name in self.row},
            agent_reporters=asked if self.params.collect_agents else None,
            tables={"graph_changes": ["step", "source", "target", "before", "after"]},
        )
        self.datacollector.collect(self)

    def build(self) -> None:
        """Create the agents, and connect them."""
        raise NotImplementedError

    def advance(self) -> None:
        """Schedule the agents for one step. `steps` already counts it."""
        raise NotImplementedError

    def measure(self) -> Row:
        """This model's own columns."""
        raise NotImplementedError

    def step(self) -> None:
        """Make the interventions that are due, advance, and collect."""
        self.steps -= 1  # Mesa counts a step before it runs.
        if not self.running:
            return
        self.apply_due_events()
        self.steps += 1
        self._busy = True
        self.advance()
        self._busy = False
        self.running = self.running and self.steps < self.params.steps
        self.row = self._measure()
        self.datacollector.collect(self)

    def run_model(self) -> None:
        """Step until the run ends."""
        steps, last = self.params.steps, self.setup.last_step_weight
        while self.running:
            with progress.part(
                self.steps, last if self.steps == steps - 1 else 1, steps - 1 + last
            ):
                self.step()
                progress.report(1)

    def _measure(self) -> Row:
        about = {"run_seed": self.run_seed, "finished": not self.running}
        own = self.measure()
        return own | {k: v for k, v in self.graph_columns().items() if k not in own} | about

    def metrics(self) -> Row:
        """The figures that sum up the run so far."""
        return {name: self.row[name] for name in self.metric_names}

    def series(self) -> NDArray[np.float64]:
        """By step from 1, and by series. A run that stopped early keeps its last values."""
        table = np.empty((self.params.steps, len(self.series_names)))
        for column, name in enumerate(self.series_names):
            table[: self.steps, column] = self.datacollector.model_vars[name][1:]
            table[self.steps :, column] = np.nan if self.running else self.row[name]
        return table

    def apply_due_events(self) -> None:
        """Make the scheduled interventions of this moment."""
        while self.scheduled and self.scheduled[0].step <= self.steps:
            event = self.scheduled.popleft()
            try:
                self.intervene(event.action)
            except InputError as error:
                if not event.optional:
                    raise InputError(f"The event '{event}' was refused. {error}") from None

    def intervene(self, action: str) -> Event:
        """Make an intervention now, such as `cut 1-2`. A refusal raises InputError."""
        event = Event.parse(self.steps, action)
        form = self.setup.intervention(event.kind)
        if not self.running:
            raise InputError("The run has ended. Go back to an earlier step to intervene.")
        if len(self.events) + len(self.scheduled) >= MAX_EVENTS:
            raise InputError(f"A run takes at most {MAX_EVENTS} events.")
        event, values = event.read(form, self.roster)
        from_outside, self._busy = not self._busy, True
        try:
            getattr(self, form.method)(*(map(self.member, values) if form.names_agent else values))
        finally:
            self._busy = not from_outside
        if from_outside:  # What the model does to itself, it will do again in a replay.
            self.events.append(event)
        return event


ModelType = type[LabModel[Any]]
MODELS: Registry[ModelType] = Registry("model")
register_model = MODELS.register


def model_type(model: str | ModelType) -> ModelType:
    """A model's class, given that or its name."""
    is_class = isinstance(model, type) and issubclass(model, LabModel)
    return model if is_class else MODELS[str(model)]  # type: ignore[return-value]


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
