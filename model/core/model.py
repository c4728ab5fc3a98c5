"""What all models share: seeding, the graph, data collection and interventions."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.errors import InputError
from coordlab.agents.registry import Registry
from coordlab.model.core import progress
from coordlab.model.core.collector import RowCollector
from coordlab.model.core.drawing import DrawnModel
from coordlab.model.core.events import MAX_EVENTS, Event, declared_by, parse_events
from coordlab.model.core.mesa_versions import methods_compared
from coordlab.model.core.parameters import Parameters, checked_seed
from coordlab.model.core.randomness import SEED_LIMIT, Seeds, fresh_seed, key
from coordlab.model.core.scenario import Scenario, check_used
from coordlab.model.core.set_once import set_once
from coordlab.model.core.snapshot import AS_COSTS, Curve
from coordlab.model.core.words import field_name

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
    """Given a scenario, maps each costly column to the number of runs that measure it.

    Only the first runs of an experiment get such a column, on either engine.
    """


class LabModel(DrawnModel, Generic[S]):
    """The base class of all models: a Mesa model with a networkx graph and a DataCollector.

    A new model defines `build`, `advance` and `measure`, and declares `metric_names`.

    Pass the parameters as keywords, or pass as `setup` a scenario that `prepare` made, but not
    both. `run_seed` (or `seed`) decides the whole run. Without it, the seed comes from `rng`, which
    may be an integer or a NumPy generator, or else is drawn afresh. An invalid parameter raises
    InputError.

    A model has its checked parameters in `params`, its seed in `run_seed`, its network in `graph`,
    the latest measurements in `row`, and those of every step in `datacollector`.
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
    """The metrics for which a lower value is better."""
    outcome_names: ClassVar[tuple[str, ...]] = ()
    """The names of attributes that hold a run's results as text."""
    curves: ClassVar[tuple[Curve, ...]] = ()
    """The charts. If a subclass does not set this, each metric that it adds gets a chart."""
    words: ClassVar[Mapping[str, str]] = {}
    """Readable labels by column name. The key `step` gives the model's word for a step."""
    agent_columns: ClassVar[Mapping[str, Any]] = {"action": "action"}
    batch: ClassVar[Batch | None] = None
    """A faster way to play many runs, or None.

    A subclass does not inherit it, because the batch code would ignore what the subclass changes.
    """
    most_agents: ClassVar[tuple[int, int]] = 2000, 100
    speeds: ClassVar[tuple[int, int]] = 10, 10
    """The dashboard's steps a second: first for a single viewer, then for a room.

    `most_agents` gives the dashboard's cap on the number of agents in the same way.
    """
    run_seed: int = set_once("Make a new model with that run_seed.")
    setup: S = set_once("Make a new model with that setup.")
    params: Any = set_once("Make a new model with those parameters, or use model.intervene.")

    def __init_subclass__(cls, **more: Any) -> None:
        super().__init_subclass__(**more)
        own = vars(cls)
        # A metric that a subclass lists once more is its own, like any that it adds.
        added = Counter(cls.metric_names) - Counter(super(cls, cls).metric_names)
        cls.metric_names = tuple(dict.fromkeys(cls.metric_names))
        if "series_names" not in own:
            cls.series_names = tuple(dict.fromkeys([*cls.series_names, *added]))
        if "curves" not in own:
            titles = {x: cls.words.get(x) or field_name(x) for x in added}
            cls.curves += tuple(Curve(title, {x: title}) for x, title in titles.items())
        cls.name, cls.title = own.get("name", cls.__name__), own.get("title", cls.__name__)
        cls.batch = own.get("batch")
        taken = {*_TAKEN, *cls.parameters_type.model_fields}
        if clash := taken & {*cls.metric_names, *cls.series_names, *cls.outcome_names}:
            raise InputError(f"{cls.__name__}: results have a column {min(clash)!r} already.")
        if "step" in own and cls.advance is LabModel.advance:
            raise InputError(f"{cls.__name__}: define advance() in place of step().")

    @classmethod
    def prepare(cls, values: Mapping[str, Any], folder: Path | None = Path()) -> Any:
        """Check the parameter `values`, and return a scenario to pass to the model as `setup`.

        One scenario serves any number of runs. Relative file names in `values` start at `folder`,
        and `folder=None` forbids reading files. An invalid value raises InputError.
        """
        return cls.scenario_type(cls, values, folder)

    @classmethod
    def is_cost(cls, metric: str, setup: Scenario[Any]) -> bool:
        """Return whether a lower value of `metric` is better in the scenario `setup`.

        This is so for the metrics in `cost_names`, and for the first of `metric_names` and
        `net_reward` if the scenario's problem is one of minimising.
        """
        return metric in cls.cost_names or (
            setup.minimise and metric in (cls.metric_names[0], *AS_COSTS)
        )

    def __init__(
        self, *, setup: S | None = None, run_seed: int | None = None, rng: Any = None, **kwargs: Any
    ) -> None:
        values = kwargs  # SolaraViz accepts extra keywords only if the argument is called `kwargs`.
        seeds = {checked_seed(x) for x in (run_seed, values.pop("seed", None)) if x is not None}
        if len(seeds) > 1:
            raise InputError("seed and run_seed are the same thing. Give one of them.")
        if setup is None:
            setup = self.prepare(values)
            if setup.ignored():
                check_used([setup, *map(setup.with_values, methods_compared(setup.methods))])
        elif values:
            raise InputError(
                "Pass a scenario or keyword parameters, not both. A model's own defaults belong "
                "in its parameters_type, not in __init__."
            )
        self.run_seed = seeds.pop() if seeds else _seed_from(rng)
        self.setup = setup.for_run(self.run_seed)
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
        asked = self.agent_columns if self.params.collect_agents else {}
        self.datacollector = RowCollector(self.row, asked)
        self.datacollector.collect(self)

    def build(self) -> None:
        """Create the agents and connect them. Every model defines this method.

        It is called once, when `params`, `setup` and `run_seed` are ready.
        """
        raise NotImplementedError

    def advance(self) -> None:
        """Let the agents act for one step. Every model defines this method.

        `steps` already counts the present step, so it is 1 in the first call. Set `running` to
        False to end the run early.
        """
        raise NotImplementedError

    def measure(self) -> Row:
        """Return a dictionary from column names to numbers. Every model defines this method.

        It is called after `build` and after each step, and must give the same columns each time.
        They must include all of `metric_names` and `series_names`, apart from the columns that
        Coordlab measures on the graph. Use None for a value that is not known.
        """
        raise NotImplementedError

    def step(self) -> None:
        """Make one step: apply the interventions that are due, call `advance`, and record a row.

        After the run has ended, this does nothing. A new model defines `advance`, not `step`.
        """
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
        """Step until the run ends: after `params.steps` steps, or when `running` becomes False."""
        steps, last = self.params.steps, self.setup.last_step_weight
        outer, done = progress.listener(), self.steps

        def within_step(share: float) -> None:
            outer((done + share * (last if done == steps - 1 else 1)) / (steps - 1 + last))

        with progress.listening(within_step):
            while self.running:
                done = self.steps
                self.step()
                within_step(1)

    def _measure(self) -> Row:
        own, about = self.measure(), {"run_seed": self.run_seed, "finished": not self.running}
        return {**own, **self.graph_columns(), **own, **about}  # Its own come first, and win.

    def metrics(self) -> Row:
        """Return a dictionary with the latest value of `metric_names` and `graph_metrics`."""
        return {name: self.row[name] for name in self.setup.with_graph_metrics(self.metric_names)}

    def series(self) -> NDArray[np.float64]:
        """Return an array with a row for each step from 1, and a column for each of `series_names`.

        Any `graph_metrics` follow as further columns. There are always `params.steps` rows. Steps
        that are still to come hold NaN. A run that ended early repeats its last values.
        """
        names = self.setup.with_graph_metrics(self.series_names)
        table = np.empty((self.params.steps, len(names)))
        for column, name in enumerate(names):
            table[: self.steps, column] = self.datacollector.model_vars[name][1:]
            table[self.steps :, column] = np.nan if self.running else self.row[name]
        return table

    def apply_due_events(self) -> None:
        """Make the scheduled interventions that are due by the present step. `step` calls this.

        If the model refuses one, it raises InputError, unless that event is marked as optional.
        """
        while self.scheduled and self.scheduled[0].step <= self.steps:
            event = self.scheduled.popleft()
            try:
                self.intervene(event.action)
            except InputError as error:
                if not event.optional:
                    raise InputError(f"The event '{event}' was refused. {error}") from None

    def example_interventions(self) -> dict[str, str]:
        """Return an example of each intervention that suits this run now, by its first word."""
        declared = declared_by(type(self)).items()
        return {kind: x.example for kind, x in declared if kind not in self.setup.refused}

    def intervene(self, action: str) -> Event:
        """Make the intervention that the text `action` describes, such as `cut 1-2`, at once.

        Returns its `Event`. The event is also added to `events`, unless the model made the
        intervention itself while building or stepping. Raises InputError if the text is not
        understood, the model refuses, the run has ended, or the run has too many events.
        """
        event = Event.parse(self.steps, action)
        form = self.setup.intervention(event.kind)
        if not self.running:
            raise InputError("The run has ended. Go back to an earlier step to intervene.")
        if len(self.events) + len(self.scheduled) >= MAX_EVENTS:
            raise InputError(f"A run takes at most {MAX_EVENTS} events.")
        event, values = event.read(form, self.agent_ids)
        from_outside, self._busy = not self._busy, True
        try:
            getattr(self, form.method)(*(map(self.member, values) if form.names_agent else values))
        finally:
            self._busy = not from_outside
        # Record only outside interventions: a replay makes the model's own again by itself.
        if from_outside:
            self.events.append(event)
        return event


ModelType = type[LabModel[Any]]
MODELS: Registry[ModelType] = Registry("model")
register_model = MODELS.register


def model_type(model: str | ModelType) -> ModelType:
    """A model's class, given that or its name."""
    is_class = isinstance(model, type) and issubclass(model, LabModel)
    return model if is_class else MODELS[str(model)]  # type: ignore[return-value]


def _seed_from(rng: Any) -> int:
    if rng is None:
        return fresh_seed()
    if isinstance(rng, int | np.integer) and 0 <= rng < SEED_LIMIT:
        return int(rng)
    return int(np.random.default_rng(rng).integers(SEED_LIMIT))
