"""An assignment: a sweep file's settings and seeds, and the rules that entries must keep."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from coordlab.agents import Learner, Rule, Sight
from coordlab.agents.errors import InputError, naming, unknown
from coordlab.experiments.experiment import Experiment, Setting, identity
from coordlab.experiments.sweeps import SweepFile, Values
from coordlab.model import ModelType, model_type
from coordlab.model.core.scenario import Scenario, check_used
from coordlab.model.formats.text import read_bytes
from coordlab.model.formats.toml import MAX_BYTES, read_toml

_MOST_RUNS = 100_000
_SIGHTS = {str(each.name).lower(): each for each in Sight}


class _File(SweepFile):
    replaces: str = ""
    best: Literal["highest", "lowest"] | None = None
    sees: list[str] = ["team_reward", "partners"]
    seconds: float = Field(30, ge=1, le=86_400)


class Assignment:
    """What every entry faces. Files that the parameters name are looked for in `folder`."""

    def __init__(self, file: _File, folder: Path) -> None:
        self.name, self.runs, self.seed, self.folder = file.name, file.runs, file.seed, folder
        self.model = kind = model_type(file.model)
        self.seconds = file.seconds
        """The time limit for one run."""
        self.slot = slot = _slot(kind, file.replaces)
        """The parameter that an entry stands in for, such as `learner`."""
        self.offered: dict[str, Any] = dict(kind.parameters_type.slots[slot])
        """The built-in methods that an entry could be compared with, by name."""
        named = file.parameters.get(slot, [])
        self.rivals = [str(name) for name in (named if isinstance(named, list) else [named])]
        """The built-in methods that the file enters in the tournament, beside the students'."""
        for name in self.rivals:
            if name not in self.offered:
                raise unknown(slot, name, self.offered)
        self.settings = settings = _settings(file, slot)
        """The other parameters, by each setting's label."""
        cases = [Setting(label, self.scenario(label)) for label in settings]
        self.total_runs = Experiment(cases, file.runs, file.seed, metric=file.metric).total_runs
        if file.runs < 2 or self.total_runs > _MOST_RUNS:
            raise InputError(f"an entry needs 2 runs or more, and at most {_MOST_RUNS:,} in all.")
        self.metric = metric = file.metric or kind.metric_names[0]
        lowest = {kind.is_cost(metric, case.scenario) for case in cases}
        if len(lowest) > 1:
            raise InputError(f"{metric} is a cost in some settings and a payoff in others.")
        self.lowest_wins = file.best == "lowest" if file.best else lowest.pop()
        self.sees = _sight(file.sees)
        """The most that a learner may ask to see."""
        contents = [identity(case.scenario) for case in cases]
        self.fingerprint = repr((kind.name, slot, file.runs, metric, self.sees, settings, contents))
        """A text that is equal for assignments that give the same runs from the same seed."""
        theirs = [self.scenario(label, self.offered[x]) for label in settings for x in self.rivals]
        check_used([*(case.scenario for case in cases), *theirs])

    @property
    def base(self) -> type:
        """The class that an entry must extend."""
        return Learner if issubclass(next(iter(self.offered.values())), Learner) else Rule

    def objection(self, method: Any) -> str:
        """Why a method may not take part; empty if it may."""
        if issubclass(method, Rule):
            return "A rule may not hand its work to Central." if method.dispatches else ""
        if not isinstance(method.sees, Sight):
            return "Its attribute sees must be a Sight, such as Sight.TEAM_REWARD."
        if method.replies and Sight.CHOSEN not in self.sees:
            return 'It sets replies, which an assignment allows only with "chosen" in its sees.'
        beyond = method.sees & ~self.sees
        return f"It asks to see {beyond}. This assignment allows only {self.sees}." * bool(beyond)

    def scenario(self, label: str, method: Any = None) -> Scenario[Any]:
        """One setting, with this method or the default. A learner that needs one graph gets it."""
        values = self.settings[label] | ({self.slot: method} if method else {})
        if method and self.slot == "learner" and method.forced_graph():
            values = {name: x for name, x in values.items() if name not in ("graph", "degree")}
        scenario: Scenario[Any] = self.model.prepare(values, self.folder)
        return scenario


def load_assignment(path: Path) -> Assignment:
    """Read and check a tournament's file."""
    content = read_bytes(path, MAX_BYTES)
    with naming(path):
        file = _File.parse({"name": path.stem} | read_toml(content))
        return Assignment(file, (path.parent / file.files_in).resolve())


def _settings(file: _File, slot: str) -> dict[str, Values]:
    """The file's settings by label, without the parameter that entries stand in for."""
    if keys := file.model_fields_set & {"ranges", "design", "samples", "tune", "tuned"}:
        raise InputError(f"a tournament has no {min(keys)}. List its settings instead.")
    if any(slot in case for case in file.cases):
        raise InputError(f"each entry is the {slot}, so a case cannot choose one.")
    others = {name: value for name, value in file.parameters.items() if name != slot}
    points = file.model_copy(update={"parameters": others}).points()
    return {label: {k: x for k, x in values.items() if k != "name"} for label, values in points}


def _sight(words: list[str]) -> Sight:
    sees = Sight.NOTHING
    for word in words:
        if word.lower() not in _SIGHTS:
            raise unknown("sight", word, _SIGHTS)
        sees |= _SIGHTS[word.lower()]
    return sees


def _slot(kind: ModelType, wanted: str) -> str:
    slots = [
        name
        for name, offered in kind.parameters_type.slots.items()
        if all(issubclass(each, Learner | Rule) for each in offered.values())
    ]
    if not slots:
        raise InputError(f"the model {kind.name} has no learner or rule for an entry to replace.")
    if wanted and wanted not in slots:
        raise unknown("value of replaces", wanted, slots)
    return wanted or slots[0]
