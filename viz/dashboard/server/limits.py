"""What one viewer may ask of the server. Python and the command line have no such caps."""

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from coordlab.agents.errors import naming
from coordlab.experiments.advice.study import work_factor
from coordlab.experiments.experiment import Experiment, identity
from coordlab.experiments.running.timing import alike, run_seconds
from coordlab.experiments.storage import own_code
from coordlab.model import InputError, ModelType, model_type
from coordlab.model.core import progress
from coordlab.model.core.events import parse_events
from coordlab.model.core.parameters import Description, span
from coordlab.model.core.scenario import Scenario
from coordlab.model.formats.pydcop import MAX_WORK
from coordlab.viz.lessons import Lesson

MAX_ADDRESS = 400_000
"""The most characters in a link: enough for an uploaded graph's edge list on each side."""
MAX_TEXT = 50_000
"""The most characters in a sweep file, or in one parameter such as a graph's edge list."""
MAX_SETTINGS = 40
"""The most settings in a grid."""
MAX_POINTS = 1_000
"""The most settings in a sampled design."""
MAX_TRIALS = 100
_SETTING_SECONDS = 0.03  # To store and read a setting's runs, or to propose a trial.
_MAX_RUNS = 200_000
_ALWAYS = {
    "steps": 20_000,
    "n_actions": 30,
    "degree": 20,
    "n_resources": 50,
    "max_subtasks": 5,
    "lifetime": 50,
    "history": 10,
    "iterations": 1_000,
    "strangers": 20,
    "trial_plays": 1_000,
    "probes": 100,
}
_IN_A_ROOM = {"fits": 100, "tested": 50, "memory": 5_000}


def fingerprint(scenario: Scenario[Any]) -> str:
    """A text that is equal for scenarios that give the same runs."""
    return repr((scenario.model.name, identity(scenario), own_code.digest(scenario)))


@cached(
    LRUCache(1000),
    key=lambda scenario, in_batches=False: (fingerprint(scenario), in_batches),
    condition=threading.Condition(),
)
def seconds(scenario: Scenario[Any], in_batches: bool = False) -> float:
    """The processor time of one run. It is measured once, however many viewers ask."""
    return run_seconds(scenario, in_batches)


def mean_seconds(experiment: Experiment) -> float:
    """The processor time of one of an experiment's runs, to judge by a few of its settings."""
    groups = alike(experiment, range(count := len(experiment.cases)), 3)
    total = sum(seconds(x.scenario, experiment.in_batches(x)) * len(own) for x, own in groups)
    return max(1e-9, total / count)


@dataclass(frozen=True)
class Limits:
    """The caps for one viewer, by default for one who is alone. Seconds are processor time."""

    room: bool = False
    cells: int = 2**20
    step_seconds: float = 10
    run_seconds: float = 1200
    band_seconds: float = 30
    sweep_seconds: float = 600
    upload_bytes: int = 5_000_000
    upload_work: int = MAX_WORK

    def caps(self, kind: ModelType) -> dict[str, int]:
        """The largest value of each parameter that drives the cost."""
        return (
            _ALWAYS | (_IN_A_ROOM if self.room else {}) | {"n_agents": kind.most_agents[self.room]}
        )

    def fields(self, kind: ModelType) -> list[Description]:
        """A model's parameters, with the ranges that hold here."""
        fields, caps = kind.parameters_type.describe(), self.caps(kind)
        for field in fields:
            if field["name"] in caps and field["kind"] == "int":
                field["high"] = min(caps[field["name"]], field["high"] or math.inf)
        return fields

    def prepare(
        self, kind: ModelType, values: Mapping[str, Any], folder: Path | None = None
    ) -> Scenario[Any]:
        """The scenario with these values, unless it is past a cap."""
        # The caps come first, as the model's own messages would name limits that are too high here.
        self._check_values(kind, values)
        try:
            scenario: Scenario[Any] = kind.prepare(values, folder)
        except InputError:
            for field in self.fields(kind):
                name, low = field["name"], field["low"] or 0
                if name in self.caps(kind) and _number(values.get(name)) < low:
                    allowed = span(low, field["high"])
                    raise InputError(f"{name} must be {allowed}, not {values[name]}.") from None
            raise
        self.check_size(scenario)
        return scenario

    def _check_values(self, kind: ModelType, values: Mapping[str, Any]) -> None:
        caps = self.caps(kind)
        if values.get("staff") is not None:  # The tables decide these, and `check_size` the rest.
            del caps["n_resources"], caps["lifetime"]
        for name, cap in caps.items():
            if name in values and _number(text := str(values[name]).strip()) > cap:
                raise _too_large(f"{name} is {text[:20]}, and may be at most {cap:,} here")

    def check_size(self, scenario: Scenario[Any]) -> None:
        """Refuse a model that is past a cap."""
        values: dict[str, Any] = scenario.params.plain()
        events = parse_events(scenario.params.events)
        values["n_agents"] = scenario.agents + sum(
            scenario.intervention(event.kind).adds_agent for event in events
        )
        self._check_values(scenario.model, values)
        if max(scenario.cells, scenario.agents * values.get("n_resources", 0)) > self.cells:
            raise _too_large(f"its tables hold more than {self.cells:,} numbers")

    def check_time(self, scenario: Scenario[Any]) -> None:
        """Refuse a model that would tie up the server, to judge by the start of a run."""
        whole, last = seconds(scenario), scenario.last_step_weight
        self.check_seconds(whole, whole * last / (scenario.params.steps - 1 + last))

    def check_seconds(self, run: float, step: float) -> None:
        """Refuse a run that takes so long, or has a step that does."""
        if run > self.run_seconds:
            raise _too_large(
                f"a run takes over {self.run_seconds:,g} seconds. Lower steps or n_agents"
            )
        if step > self.step_seconds:
            raise _too_large(f"one step takes over {self.step_seconds:g} seconds")

    def step_watch(self, run: float) -> progress.Listener:
        """A listener that stops a step that takes too long, in a run of `run` seconds."""
        last, step = time.thread_time(), 0.0

        def hear(_share: float) -> None:
            nonlocal last, step
            # One long silence counts for little, since it may be the compiler's.
            step += min(time.thread_time() - last, self.step_seconds / 4)
            last = time.thread_time()
            self.check_seconds(run, step)

        self.check_seconds(run, 0)
        return hear

    def check_lesson(self, name: str, lesson: Lesson) -> None:
        """Refuse now a lesson that no viewer could open."""
        with naming(f"the lesson {name!r}"):
            for scene in lesson.scenes:
                for side in scene.sides:
                    self.check_time(self.prepare(model_type(lesson.model), side))
            lesson.check_pointers(self.run_seconds)

    def check_sweep(self, experiment: Experiment) -> float:
        """Refuse a sweep that is too large. Returns about how long it takes on one core."""
        for case in experiment.cases:
            self.check_size(case.scenario)
        if experiment.series:
            raise InputError("The dashboard keeps no series. Drop series, or use 'coordlab sweep'.")
        each, settings = mean_seconds(experiment), len(experiment.cases) * experiment.repeats
        each *= work_factor(experiment)
        keeping = settings * _SETTING_SECONDS
        most = min((self.sweep_seconds - keeping) / each, _MAX_RUNS) / settings
        if each > self.band_seconds:
            remedy = "steps or agents"
        elif experiment.runs > most:
            less = "samples" if experiment.design else "trials" * (experiment.repeats > 1)
            remedy = f"runs to {max(1, int(0.8 * most)):,}, or {less or 'vary less'}"
            remedy = less if less and most < 3 else remedy
        else:
            return each * settings * experiment.runs + keeping
        raise InputError(
            f"This sweep is too large for the dashboard. Lower {remedy}, or use 'coordlab sweep'."
        )


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _too_large(reason: str) -> InputError:
    return InputError(f"Too large for the dashboard: {reason}. 'coordlab run' has no such cap.")


ALONE = Limits()
ROOM = Limits(
    room=True,
    cells=2**16,
    step_seconds=0.5,
    run_seconds=30,
    band_seconds=12,
    sweep_seconds=60,
    upload_bytes=300_000,
    upload_work=MAX_WORK // 20,
)
