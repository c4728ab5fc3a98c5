"""Each parameter is declared once. Checks, controls, links and the reference derive from that."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypedDict, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from coordlab.agents.errors import InputError, quoted, unknown
from coordlab.model.events import parse_events
from coordlab.model.files import naming
from coordlab.model.graph_files import NamedGraph
from coordlab.model.randomness import SEED_LIMIT
from coordlab.model.roster import Id, Roster, join_names, split_names, typed_ids

Plain = str | int | float | bool | None
MAX_STEPS = 1_000_000


def parameter(
    default: Any,
    help_text: str,
    low: float | None = None,
    high: float | None = None,
    *,
    main: bool = False,
) -> Any:
    """Declare a parameter. The dashboard shows `main` ones first."""
    return Field(default, description=help_text, ge=low, le=high, json_schema_extra={"main": main})


class Description(TypedDict):
    """One parameter, as plain data."""

    name: str
    help: str
    kind: str
    default: Plain
    low: float | None
    high: float | None
    choices: list[str]
    main: bool


class Spec(BaseModel):
    """A checked set of named values, whose errors read well."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True
    )
    noun: ClassVar[str] = "key"

    @classmethod
    def parse(cls, values: Mapping[str, Any], folder: Path | None = Path()) -> Self:
        """Check `values`. Relative file names start at `folder`; None forbids reading files."""
        cleaned = {}
        for name, given in values.items():
            if name not in cls.model_fields:
                raise unknown(cls.noun, name, cls.model_fields)
            value = given.item() if isinstance(given, np.generic) else given
            if isinstance(value, bool) and cls.model_fields[name].annotation in (int, float):
                raise InputError(f"{name} must be a number, not {value}.")
            if isinstance(value, str):
                value = value.strip()
                if cls.model_fields[name].default is None and value.lower() in ("", "none"):
                    value = None
            cleaned[name] = value
        try:
            return cls.model_validate(cleaned, context={"folder": folder})
        except ValidationError as error:
            raise cls._explain(error) from None

    @classmethod
    def _explain(cls, error: ValidationError) -> InputError:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            return cause
        name, given = str(first["loc"][0]) if first["loc"] else "input", first["input"]
        if first["type"] == "missing":
            return InputError(f"The {cls.noun} {name!r} is missing.")
        if first["type"] == "literal_error" and (choices := cls.choices(name)):
            return unknown(name, given, choices)
        if first["type"] in ("greater_than_equal", "less_than_equal"):
            low, high = cls._range(name)
            return InputError(f"{name} must be between {low:,.15g} and {high:,.15g}, not {given}.")
        reason = first["msg"].split(",")[0].replace("Input should", "must")
        return InputError(f"{name} {reason}, not {quoted(given)}.")

    @classmethod
    def choices(cls, name: str) -> list[str]:
        """The named values of a field."""
        annotation = cls.model_fields[name].annotation
        options = [annotation, *get_args(annotation)]
        return [
            value for each in options if get_origin(each) is Literal for value in get_args(each)
        ]

    @classmethod
    def _range(cls, name: str) -> tuple[Any, Any]:
        limits = cls.model_fields[name].metadata
        return (
            next((each.ge for each in limits if hasattr(each, "ge")), None),
            next((each.le for each in limits if hasattr(each, "le")), None),
        )


class Parameters(Spec):
    """What all four models take. Some defaults depend on other values: see `settle`."""

    noun = "parameter"
    event_kinds: ClassVar[Collection[str]] = ()
    no_event_reason: ClassVar[str] = ""

    steps: int = parameter(200, "Length of the run.", 1, MAX_STEPS)
    events: str = parameter("", "Timed interventions, such as '50:cut 1-2; 80:link 3>1'.")
    collect_agents: bool = parameter(False, "Also record a row for each agent at each step.")

    ids: str = parameter("", "The agents' own ids, split by |. A graph of your own fills this in.")
    _brought: NamedGraph | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _settle_and_check(self, info: ValidationInfo) -> Self:
        self.settle((info.context or {}).get("folder"))
        roster = self.roster()
        for event in parse_events(self.events):
            self.check_event_kind(event.kind)
            with naming(f"the event '{event}'"):
                event.read(roster)
            if event.kind == "add":
                roster.add()
            if event.step >= self.steps:
                raise InputError(
                    f"The event '{event}' comes too late for a run of {self.steps} steps."
                )
        return self

    def settle(self, folder: Path | None) -> None:
        """Read files, derive dependent defaults and check values against each other."""

    def labels(self) -> list[str]:
        """What pictures call the agents, if not by their ids."""
        return []

    def roster(self) -> Roster:
        """The agents at the start."""
        count, brought = getattr(self, "n_agents", 0), self._brought
        ids = typed_ids(split_names(self.ids)) if self.ids else list(range(1, count + 1))
        if len(ids) != count:
            raise InputError(f"ids names {len(ids):,} agents, but there are {count:,}.")
        own = {str(node): node for node in brought.nodes} if brought else {}
        ids = [own.get(str(each), each) for each in ids]
        return Roster(ids, self.labels(), brought.nodes if brought else None)

    def edge_attributes(self, source: Id, target: Id) -> Mapping[str, Any]:
        """What the user's graph says of an edge at the start."""
        return self._brought.attributes.get((source, target), {}) if self._brought else {}

    def adopt(self, ids: Sequence[Id], brought: NamedGraph | None = None) -> None:
        """While settling, take the ids and attributes of the user's graph."""
        self._brought = brought
        if [str(each) for each in ids] != [str(k + 1) for k in range(len(ids))] and not self.ids:
            self.replace(ids=join_names(ids))
            self.model_fields_set.add("ids")

    def methods(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        """Each chosen method, the parameters that it reads, and those that its kind may read."""
        return []

    def ignored(self) -> dict[str, str]:
        """The parameters that were changed in vain, each with the method that ignores it."""
        fields = type(self).model_fields
        return {
            name: method
            for method, reads, offered in self.methods()
            for name in offered
            if name in self.model_fields_set
            and name not in reads
            and getattr(self, name) != fields[name].default
        }

    def check_event_kind(self, kind: str) -> None:
        """Refuse an intervention that this model does not have."""
        if kind not in self.event_kinds:
            raise InputError(f"This model has no '{kind}' intervention: {self.no_event_reason}")

    def check_choice(self, name: str) -> None:
        """Refuse a value that is not among the field's named ones."""
        if getattr(self, name) not in self.choices(name):
            raise unknown(name, getattr(self, name), self.choices(name))

    def derive(self, **defaults: Any) -> None:
        """While settling, replace the defaults of parameters that the user did not set."""
        self.replace(**{k: v for k, v in defaults.items() if k not in self.model_fields_set})

    def replace(self, **values: Any) -> None:
        """While settling, replace values by their normal form."""
        self.__dict__.update(values)

    def check_degree(self, degree: int, agents: int) -> None:
        """Refuse a degree that no graph on these agents has."""
        if degree >= agents:
            raise InputError(f"degree must be below the number of agents ({agents}), not {degree}.")

    def plain(self) -> dict[str, Plain]:
        """Every parameter as JSON would hold it; a problem appears as its file or name."""
        return {name: value if isinstance(value, Plain) else str(value) for name, value in self}

    def chosen(self) -> dict[str, Plain]:
        """The parameters that the user set, less any that the method ignores."""
        wanted = self.model_fields_set - set(self.ignored())
        return {name: value for name, value in self.plain().items() if name in wanted}

    @classmethod
    def describe(cls) -> list[Description]:
        """Every parameter, for controls and the reference page."""
        descriptions = []
        for name, field in cls.model_fields.items():
            kinds = {field.annotation, *get_args(field.annotation)}
            kind = next((each.__name__ for each in (bool, int, float) if each in kinds), "str")
            low, high = cls._range(name)
            descriptions.append(
                Description(
                    name=name,
                    help=field.description or "",
                    kind=kind,
                    default=field.default,
                    low=low,
                    high=high,
                    choices=cls.choices(name),
                    main=field.json_schema_extra == {"main": True},
                )
            )
        return descriptions


def check_used(settings: Sequence[Parameters]) -> None:
    """Refuse a parameter that was set, but that none of the settings under comparison uses."""
    ignored = [each.ignored() for each in settings]
    used = {
        name
        for each, unused in zip(settings, ignored, strict=True)
        for name in each.model_fields_set - set(unused)
        if any(name in reads for _, reads, _ in each.methods())
    }
    for unused in ignored:
        for name, method in unused.items():
            if name not in used:
                raise InputError(f"{method} does not use {name}. Leave {name} unset.")


def checked_seed(seed: object) -> int:
    """A seed as an int, from a number or its text."""
    text = str(seed).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) < SEED_LIMIT):
        raise InputError(
            f"A seed is a whole number from 0 to {SEED_LIMIT - 1}, not {quoted(seed)}."
        )
    return int(text)
