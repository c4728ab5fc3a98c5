"""A scenario is all that decides a run except its seed: the parameters, with files read."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from coordlab.agents.errors import InputError, naming, unknown
from coordlab.agents.method import Method
from coordlab.agents.registry import is_built_in
from coordlab.model.core.agent_ids import AgentIds, Id, join_names, split_names, typed_ids
from coordlab.model.core.events import Intervention, declared_by, parse_events
from coordlab.model.core.graph_metrics import read_names
from coordlab.model.core.named_graph import NamedGraph
from coordlab.model.core.pairs import Pair
from coordlab.model.core.parameters import Parameters, Plain
from coordlab.model.formats.records import TableFile
from coordlab.model.problems.drawn import ProblemFunction
from coordlab.model.problems.problem import Problem

P = TypeVar("P", bound=Parameters)


class Scenario(Generic[P]):
    """Checked parameters, made by a model's `prepare`. One scenario serves any number of runs."""

    obstacle: str | None = "this model has no compiled engine"
    """Why the compiled engine cannot run this scenario, or None if it can."""
    own_problem: Problem | None = None
    """The problem that the user brought."""
    problem_function: ProblemFunction | None = None
    """The user's function that draws each run's problem."""
    brought: NamedGraph | None = None
    """The graph that the user brought."""
    tables: Mapping[str, TableFile] = {}
    """The tables that the user brought, by parameter."""
    labels: Sequence[str] = ()
    """What pictures call the agents, if not by their ids."""
    cells = 0
    """How many numbers its reward tables hold."""
    last_step_weight = 1.0
    """For progress bars: the last step takes as long as this many ordinary steps."""

    notes: Sequence[str] = ()
    """Notes for the user on how the chosen methods treat this scenario."""
    refused: Mapping[str, str] = {}
    """The interventions that make no sense here, each with the reason."""

    def __init__(self, model: Any, values: Mapping[str, Any], folder: Path | None) -> None:
        """Relative file names start at `folder`, and None forbids reading files."""
        self.model, self.given = model, set(values)
        self._values, self._folder = dict(values), folder
        kind: type[P] = model.parameters_type
        self.methods: dict[str, Any] = {}
        """The class of each chosen method, by the parameter that chooses it."""
        names = {}
        for slot, offered in kind.slots.items():
            chosen = values.get(slot, kind.model_fields[slot].default)
            if isinstance(chosen, type) and issubclass(chosen, Method):
                self.methods[slot], names[slot] = chosen, vars(chosen).get("name", chosen.__name__)
            elif (name := str(chosen).strip()) in offered:
                self.methods[slot] = offered[name]
            else:
                raise unknown(slot, chosen, kind.choices(slot))
        self.params: P = kind.with_options({**values, **names}, self.methods)
        self._options = {slot: self._option_names(slot) for slot in self.methods}
        self.unused: dict[str, str] = {}
        """The parameters that belong to other methods, each with the method that ignores it."""
        for slot, method in self.methods.items():
            others = [x for own, x in self._options[slot].items() if own not in method.declared()]
            for name in *others, *self.skipped().get(slot, ()):
                self.unused[name] = f"{slot}={getattr(self.params, slot)}"
        self._defaults = kind.with_options({}, self.methods).plain()
        self.graph_metrics = read_names(self.params.graph_metrics)
        """The columns that the user asked for, besides the model's own."""
        if clash := set(self.graph_metrics) & set(self._defaults):
            raise InputError(f"{min(clash)} is a parameter here, so it cannot be a column too.")
        self.read(folder)
        self._check_events()
        self.notes = [*self.notes, *self._name_clashes()]

    def _name_clashes(self) -> Iterator[str]:
        """A note for each value that went to the model, but may have been meant for a method."""
        for slot, method in self.methods.items():
            for own, name in self._options[slot].items():
                if own in method.declared().keys() & self.given and name not in self.given:
                    yield f"{own} does not set the option of the {slot}. That is called {name}."

    def read(self, folder: Path | None) -> None:
        """Read files, derive the defaults that depend on other values, and check it all."""

    def for_run(self, run_seed: int) -> Self:
        """The scenario of one run: this one, unless the seed also decides the problem's shape."""
        return self

    def with_graph_metrics(self, names: Sequence[str]) -> tuple[str, ...]:
        """A model's metrics or series, followed by the graph metrics that the user asked for."""
        return tuple(dict.fromkeys([*names, *self.graph_metrics]))

    def sight(self) -> str:
        """A phrase for what the agents are shown. Empty if all of the model's methods see alike."""
        return ""

    def own_events(self) -> list[tuple[int, str]]:
        """The interventions that the parameters make the model carry out, each with its step."""
        return []

    def reward_range(self, run_seed: int) -> float:
        """The unit of options that are tuned relative to the rewards."""
        return 1.0

    def derive(self, **defaults: Any) -> None:
        """For use in `read`: give new defaults to the parameters that the user did not set."""
        self.replace(**{name: value for name, value in defaults.items() if name not in self.given})

    def replace(self, **values: Any) -> None:
        """For use in `read`: replace the parameters by a copy that has these values."""
        self.params = self.params.model_copy(update=values)

    def adopt(self, ids: Sequence[Id]) -> None:
        """For use in `read`: give the agents these ids, unless the parameter `ids` is set."""
        if join_names(ids) != join_names(range(1, len(ids) + 1)) and not self.params.ids:
            self.replace(ids=join_names(ids))
            self.given.add("ids")

    def check_degree(self, degree: int) -> None:
        """Refuse a degree that no graph on these agents has."""
        if degree >= self.agents:
            raise InputError(
                f"degree must be below the number of agents ({self.agents}), not {degree}."
            )

    def with_values(self, values: Mapping[str, Any], unset: Sequence[str] = ()) -> Self:
        """A scenario that is prepared afresh, with these parameters set as well, and some unset."""
        kept = {name: value for name, value in self._values.items() if name not in unset}
        return type(self)(self.model, {**kept, **values}, self._folder)

    def with_events(self, events: str) -> Self:
        """A copy with other timed interventions."""
        twin = copy.copy(self)
        twin.replace(events=events)
        twin.given, twin._values = self.given | {"events"}, self._values | {"events": events}
        return twin

    @property
    def agents(self) -> int:
        """The number of agents at the start; 0 if it is known only once the model is built."""
        return int(getattr(self.params, "n_agents", 0))

    @property
    def size(self) -> int:
        """A rough count of the operations in one run, which decides how many runs make a job."""
        return self.params.steps * max(1, self.agents)

    @property
    def minimise(self) -> bool:
        """Whether results are costs."""
        return False

    @property
    def ids_are_known(self) -> bool:
        """Whether only interventions add agents. If so, an event's agents can be checked early."""
        return is_built_in(self.model)

    def agent_ids(self) -> AgentIds:
        """The agents at the start."""
        count, text = self.agents, self.params.ids
        ids = typed_ids(split_names(text)) if text else list(range(1, count + 1))
        if count and len(ids) != count:
            raise InputError(
                f"The parameter ids names {len(ids):,} agents, but there are {count:,}."
            )
        own = {str(node): node for node in self.brought.nodes} if self.brought else {}
        return AgentIds([own.get(str(each), each) for each in ids], self.labels)

    def intervention(self, kind: str) -> Intervention:
        """One of the model's interventions, by its first word."""
        if kind in self.refused:
            raise InputError(f"The intervention {kind!r} makes no sense {self.refused[kind]}")
        offered = declared_by(self.model)
        if kind not in offered:
            hint = str(unknown("intervention", kind, offered)).partition(". ")[2]
            raise InputError(f"This model has no {kind[:40]!r} intervention. {hint}")
        return offered[kind]

    def _check_events(self) -> None:
        agent_ids, steps = self.agent_ids(), self.params.steps
        for event in parse_events(self.params.events):
            form = self.intervention(event.kind)
            if event.step >= steps:
                raise InputError(f"The event '{event}' comes too late for a run of {steps} steps.")
            names_agents = form.names_agent or form.takes is Pair
            known = self.agents and (event.step == 0 or self.ids_are_known)
            if known or not names_agents:  # Other models may create agents as they run.
                with naming(f"the event '{event}'"):
                    event.read(form, agent_ids)
            if form.adds_agent:
                agent_ids.add()

    def _option_names(self, slot: str) -> dict[str, str]:
        kind = type(self.params)
        options = kind.options_of(slot, *kind.slots[slot].values(), self.methods[slot])
        return {each.name: name for name, each in options.items() if hasattr(self.params, name)}

    def options(self, slot: str) -> dict[str, Any]:
        """The option values for the method that the parameter `slot` chooses."""
        return {own: getattr(self.params, name) for own, name in self._options[slot].items()}

    def skipped(self) -> Mapping[str, Sequence[str]]:
        """For each chosen method, the model's own parameters that it makes no use of."""
        return {}

    def idle(self) -> set[str]:
        """The parameters that have no effect here, or only one valid value. A form offers none."""
        idle = set(self.unused)
        for slot, method in self.methods.items():
            values = self.options(slot)
            without = {own for own, x in method.declared().items() if not x.applies(values)}
            idle.update(name for own, name in self._options[slot].items() if own in without)
        return idle

    def ignored(self) -> dict[str, str]:
        """The parameters that the user changed but a chosen method ignores, with that method."""
        return {
            name: method
            for name, method in self.unused.items()
            if name in self.given and getattr(self.params, name) != self.default(name)
        }

    def default(self, name: str) -> Plain:
        """A parameter's value as declared."""
        return self._defaults.get(name)

    def chosen(self) -> dict[str, Plain]:
        """The parameters that the user set, less any that the methods ignore."""
        wanted = self.given - set(self.unused)
        return {name: value for name, value in self.params.plain().items() if name in wanted}


def check_used(scenarios: Sequence[Scenario[Any]]) -> None:
    """Refuse a parameter that was set, but that none of the scenarios under comparison uses."""
    used = {name for each in scenarios for name in each.chosen()}
    for each in scenarios:
        for name, method in each.ignored().items():
            if name not in used:
                raise InputError(f"{method} does not use {name}. Leave {name} unset.")
