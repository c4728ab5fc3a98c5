"""An experiment: some settings of one model, each run on the same seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments.designs import Design
from coordlab.model import ModelType, model_type
from coordlab.model.core.graph_metrics import GRAPH_METRICS
from coordlab.model.core.parameters import Plain, checked_seed
from coordlab.model.core.scenario import Scenario, check_used

Engine = Literal["auto", "mesa", "compiled"]
MAX_RUNS = 100_000_000
_SMALL_SIZE, _SMALL_STEPS = 400_000, 15_000  # Each is about 70 default runs of coordination.
CONTENT = "content "


def identity(scenario: Scenario[Any]) -> dict[str, Plain]:
    """The parameters that decide the results, with problems and tables by their content."""
    unused = {"ids", "names", *scenario.unused}
    values = {k: value for k, value in scenario.params.plain().items() if k not in unused}
    if (problem := scenario.own_problem) and not problem.function:
        values["problem"] = f"{CONTENT}{problem.fingerprint}"
    return values | {name: f"{CONTENT}{x.fingerprint}" for name, x in scenario.tables.items()}


def is_small(scenarios: Sequence[Scenario[Any]], runs: int) -> bool:
    """Whether Mesa agents do these runs much sooner than the engine could be compiled."""
    size, steps = sum(x.size for x in scenarios), sum(x.params.steps for x in scenarios)
    return runs * size <= _SMALL_SIZE and runs * steps <= _SMALL_STEPS


def first_runs_only(scenario: Scenario[Any]) -> dict[str, int]:
    """The costly metrics that only the first runs get, each with the number of those runs."""
    return dict(scenario.model.batch.first_runs_only(scenario)) if scenario.model.batch else {}


@dataclass(frozen=True)
class Setting:
    """One row of an experiment."""

    label: str
    scenario: Scenario[Any]
    baseline: int | None = None
    """The index of the setting that this one is compared with."""
    newer_defaults: dict[str, Plain] = field(default_factory=dict)
    """Today's default of each parameter whose value was taken from a results folder instead."""
    case: str = ""
    """The name of the sweep file's case that this setting comes from."""


@dataclass(frozen=True)
class Experiment:
    """Some settings of one model, each to be run `runs` times on the same seeds.

    Build one with `Experiment.of` or `load_sweep`, and pass it to `run_experiment`. `cases` holds
    the settings. All run seeds follow from `seed`; if that is None, a seed is drawn, or taken from
    the folder that is being resumed. `name` titles the reports, and `varied` names the parameters
    that get a column in the summary. `engine` is "mesa", "compiled", or "auto", which uses the
    compiled engine where it can, unless the work is small.

    >>> from coordlab.experiments import Experiment
    >>> cases = {"alone": {"graph": "independent"}, "together": {"graph": "complete"}}
    >>> experiment = Experiment.of("coordination", cases, runs=10, seed=1)
    >>> experiment.total_runs
    20
    """

    cases: list[Setting]
    runs: int = 1
    seed: int | None = None
    name: str = ""
    series: bool = False
    """Whether to keep every run's values at every step, besides their mean."""
    metric: str | None = None
    """The metric that the conclusion is about; by default the model's first."""
    varied: list[str] = field(default_factory=list)
    engine: Engine = "auto"
    graphs: bool = False
    """Whether to keep every run's last graph, for `Results.graph`."""
    curves: bool = True
    """Whether to keep the mean at every step."""
    repeats: int = 1
    """How many experiments like this one are to be run. It decides what counts as small work."""
    tuned: Sequence[str] = ()
    """The parameters that tuning has set. Settings that differ in these are still rivals."""
    design: Design | None = None
    """How the settings were sampled, if they were."""
    with_seed: Callable[[int], "Experiment"] | None = field(default=None, compare=False)
    """If the settings follow from a seed that was drawn: the same experiment on another seed."""

    def __post_init__(self) -> None:
        if not self.cases:
            raise InputError("An experiment needs at least one setting.")
        if not (names := self.model.metric_names):
            raise InputError(f"The model {self.model.name} declares no metric_names.")
        if self.metric not in (None, *self.with_graph_metrics(names)):
            if self.metric in GRAPH_METRICS:
                raise InputError(
                    f'To compare on {self.metric}, set graph_metrics = "{self.metric}".'
                )
            raise unknown("metric", self.metric, names)
        if not 1 <= self.runs <= MAX_RUNS:
            raise InputError(f"runs must be between 1 and {MAX_RUNS:,}, not {self.runs}.")
        if self.seed is not None:
            checked_seed(self.seed)
        if self.engine not in ("auto", "mesa", "compiled"):
            raise unknown("engine", self.engine, ("auto", "mesa", "compiled"))
        for setting in self.cases if self.engine == "compiled" else []:
            if obstacle := self._obstacle(setting):
                raise InputError(f"Use --engine auto here: {obstacle}.")

    @classmethod
    def of(
        cls, model: str | ModelType, cases: Mapping[str, Mapping[str, Any]], **options: Any
    ) -> "Experiment":
        """Return an experiment on `model`, which is a model's name or class.

        `cases` maps each setting's label to its parameter values. The first setting is the baseline
        that the others are compared with. `options` are the other fields, such as `runs` and
        `seed`.
        """
        prepare = model_type(model).prepare
        made = [Setting(x, prepare(cases[x]), 0 if k else None) for k, x in enumerate(cases)]
        check_used([each.scenario for each in made])
        return cls(made, **options)

    @property
    def model(self) -> ModelType:
        """The model's class."""
        return model_type(self.cases[0].scenario.model)

    @property
    def total_runs(self) -> int:
        """The number of runs of all settings together."""
        return self.runs * len(self.cases)

    def with_graph_metrics(self, names: Sequence[str]) -> list[str]:
        """Return `names`, followed by the graph metrics that any setting asks for."""
        return list(
            dict.fromkeys(x for each in self.cases for x in each.scenario.with_graph_metrics(names))
        )

    def in_batches(self, setting: Setting) -> bool:
        """Whether this setting runs on the compiled engine, and not on Mesa agents."""
        wanted = self._is_large if self.engine == "auto" else self.engine == "compiled"
        return wanted and bool(self.model.batch) and not self._obstacle(setting)

    def _obstacle(self, setting: Setting) -> str | None:
        if self.graphs or setting.scenario.graph_metrics:
            return setting.scenario.obstacle or "the compiled engine builds no networkx graph"
        return setting.scenario.obstacle

    @cached_property
    def _is_large(self) -> bool:
        able = [each.scenario for each in self.cases if not self._obstacle(each)]
        return not is_small(able, self.runs * self.repeats)
