"""The values that pass between the player in the browser, a page's state and a run."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic.dataclasses import dataclass

from coordlab.experiments.storage import replay
from coordlab.model import model_type
from coordlab.viz.camera import Backdrop, Framing, View
from coordlab.viz.chart_lines import Chart
from coordlab.viz.words import setting_in_words

Values = dict[str, Any]
"""One side's parameters, by name."""
Count = Annotated[int, Field(ge=0)]
Numbers = Annotated[list[int], Field(min_length=1, max_length=2)]
Target = tuple[Literal[0, 1], Literal["agent", "edge", "token"], Numbers]
"""What to inspect: a side, a kind of thing, and the numbers that identify it."""


class Request(BaseModel):
    """What the player asks of a run. `pause` and `inspect` name one step.

    `frames` waits for its turn. `step` asks the same for a click on Step, and does not wait.
    """

    id: float | str = 0
    run: str = ""
    name: Literal["frames", "step", "pause", "inspect"] = "frames"
    steps: list[Count] = Field(min_length=1, max_length=100)
    target: Target | None = None
    gap: int = Field(default=1, ge=1, le=3)
    """A frame includes the tokens that ended in so many steps before it."""
    known: list[str] = []
    """The digests of the structures that the player has. They are not sent again."""
    rows: list[Count] = [0, 0]
    """For each side, how many rows of data the player has."""


@dataclass
class Screen:
    """What the player shows."""

    view: View
    speed: int
    step: Count = 0
    playing: bool = False
    framings: tuple[Framing, ...] = ()
    """One for each side."""


class Settings(NamedTuple):
    """All that decides a run: side A, and side B when comparing, on one seed."""

    model: str
    sides: list[Values]
    seed: Any


class SideInfo(NamedTuple):
    """One side of a run."""

    resolved: Values
    """All parameters, with defaults and derived values."""
    sees: str
    events: list[tuple[int, str]]
    backdrop: Backdrop
    own_events: list[tuple[int, str]]
    """Those that follow from its parameters, such as a shift of demand halfway."""
    idle: set[str]
    """The parameters that have no effect."""
    graph_file: str
    """The name of the upload that its graph or network came from, if any."""

    def said(self, name: str) -> Any:
        """A parameter's value for a caption."""
        return (name in ("graph", "network") and self.graph_file) or self.resolved.get(name)

    def happenings(self, unit: str) -> str:
        """What is done to this side: one or two events in full, or else a count of each kind."""
        events = sorted([*self.events, *self.own_events])
        if len(events) <= 2:
            return ", ".join(f"{x} at {unit} {step:,}" for step, x in events) or "no interventions"
        kinds = Counter(action.split()[0] for _, action in events)
        return ", ".join(
            f"{kind} {n} times" if n > 1 else f"{kind} once" for kind, n in kinds.items()
        )


class RunInfo(NamedTuple):
    """What a page knows of its run."""

    id: str
    """It changes with each intervention, so that requests about an older run can be dropped."""
    ticket: str
    """The name under which a worker keeps the run. It changes only with a restart."""
    settings: Settings
    sides: list[SideInfo]
    notes: list[str]
    title: str
    unit: str
    last_step: int
    speed: int
    batch_seconds: float
    columns: list[list[str]]
    charts: dict[str, Chart]
    usual: View
    """What a viewer sees who has chosen nothing."""
    first_frame: str
    """As JSON, the frame that the run is at, so that the player need not ask for it."""

    @property
    def address(self) -> str:
        """A link to this run. Side B's differences from A have the prefix `b.`."""
        model, (a, *others), seed = self.settings
        query = a | {"seed": seed}
        for b in others:
            # An empty value means that side B does not set a parameter that side A sets.
            changed = {f"b.{k}": b.get(k, "") for k in a | b if a.get(k) != b.get(k)}
            query |= changed or {"compare": 1}
        return replay.address(model, query)

    def caption(self, side: int) -> str:
        """What sets a side apart: its differences from the other, or else what was chosen."""
        a, b, own = self.sides[0], self.sides[-1], self.sides[side]
        chosen, idle = self.settings.sides[0] | self.settings.sides[-1], a.idle & b.idle
        names = [name for name in chosen if name not in {"events", "ids", "names", *idle}]
        if len(self.sides) == 1:
            names, usual = [name for name in names if name != "steps"][:4], self.title
        else:
            names = [name for name in names if a.resolved.get(name) != b.resolved.get(name)]
            usual = "same settings"
        kind = model_type(self.settings.model).parameters_type
        parts = [setting_in_words(kind, name, own.said(name)) for name in names]
        if a.sees != b.sees:
            parts.append(f"sees {own.sees}")
        if a.events != b.events:
            parts.append(own.happenings(self.unit))
        return ("" if side else f"seed {self.settings.seed} · ") + (" · ".join(parts) or usual)

    def for_player(self, screen: Screen) -> dict[str, Any]:
        """The run as the player's JSON, with what the player is to show of it."""
        return {
            **self._asdict(),
            **asdict(screen),
            "settings": self.settings._asdict(),
            "view": screen.view._asdict(),
            "usual": self.usual._asdict(),
            "address": self.address,
            "sides": [
                x.backdrop._asdict() | {"caption": self.caption(k)}
                for k, x in enumerate(self.sides)
            ],
            "marks": sorted(step for x in self.sides for step, _ in x.events + x.own_events),
        }
