"""An experiment: some settings of one model, each run on the same seeds."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from coordlab.agents.errors import unknown
from coordlab.model import InputError, ModelType, model_type
from coordlab.model.coordination.ensemble import engine_obstacle
from coordlab.model.coordination.parameters import CoordinationParameters, TeamParameters
from coordlab.model.parameters import Parameters, check_used, checked_seed

Engine = Literal["auto", "mesa", "compiled"]
MAX_RUNS = 100_000_000
CONTENT = "content "


@dataclass(frozen=True)
class Setting:
    """One set of parameters."""

    label: str
    params: Parameters
    baseline: int | None = None
    """The index of the setting that this one is compared with."""

    @functools.cached_property
    def obstacle(self) -> str | None:
        """Why the compiled engine does not apply, if it does not."""
        if isinstance(self.params, TeamParameters):
            return engine_obstacle(self.params)
        return "the compiled engine plays only the coordination and graph-learning models"

    def identity(self) -> dict[str, Any]:
        """The parameters that decide the results, with a problem's tables by their content."""
        unused = {"ids", "names", *self.params.ignored()}
        values = {k: value for k, value in self.params.plain().items() if k not in unused}
        problem = getattr(self.params, "own_problem", None)
        if problem and not problem.function:
            values["problem"] = f"{CONTENT}{problem.fingerprint}"
        return values


@dataclass(frozen=True)
class Experiment:
    """With no `seed`, one is drawn, or taken from the folder that is being resumed."""

    model: str
    settings: list[Setting]
    runs: int = 1
    seed: int | None = None
    name: str = ""
    series: bool = False
    """Whether to keep every run's values at every step, besides their mean."""
    metric: str | None = None
    """The metric that the conclusion is about; by default the model's first."""
    varied: list[str] = field(default_factory=list)
    engine: Engine = "auto"

    def __post_init__(self) -> None:
        names = self.model_type.metric_names
        if self.metric not in (None, *names):
            raise unknown("metric", self.metric, names)
        if not 1 <= self.runs <= MAX_RUNS:
            raise InputError(f"runs must be between 1 and {MAX_RUNS:,}, not {self.runs}.")
        if self.seed is not None:
            checked_seed(self.seed)
        if self.engine not in ("auto", "mesa", "compiled"):
            raise unknown("engine", self.engine, ("auto", "mesa", "compiled"))
        for setting in self.settings if self.engine == "compiled" else []:
            if setting.obstacle:
                raise InputError(f"Use --engine auto here: {setting.obstacle}.")

    @classmethod
    def of(cls, model: str, cases: Mapping[str, Mapping[str, Any]], **options: Any) -> "Experiment":
        """From parameter values by label. Later cases are compared with the first."""
        parse = model_type(model).parameters_type.parse
        settings = [
            Setting(label, parse(values), 0 if k else None)
            for k, (label, values) in enumerate(cases.items())
        ]
        check_used([each.params for each in settings])
        return cls(model, settings, **options)

    @property
    def model_type(self) -> ModelType:
        """The model's class."""
        return model_type(self.model)

    @property
    def total_runs(self) -> int:
        """Over all settings."""
        return self.runs * len(self.settings)

    def side_by_side(self, setting: Setting) -> bool:
        """Whether whole runs go to the compiled engine. Graph learning uses it within a run."""
        return (
            self.engine != "mesa"
            and isinstance(setting.params, CoordinationParameters)
            and not setting.obstacle
        )
