"""Interventions, and their one-line text form: `50:cut 1-2; 80:rate 0.2`."""

import re
from dataclasses import dataclass
from typing import Any

from coordlab.agents.errors import InputError, quoted, unknown
from coordlab.model.roster import Roster

MAX_EVENTS = 500
KINDS = ("link", "cut", "shift", "rate", "remove", "add")


@dataclass(frozen=True)
class Event:
    """A change from outside, made when `step` steps have been run."""

    step: int
    kind: str
    argument: str

    @classmethod
    def parse(cls, step: int, text: str) -> "Event":
        """Read an intervention such as `cut 1-2`."""
        kind, _, rest = text.strip().partition(" ")
        if kind not in KINDS:
            raise unknown("intervention", kind, KINDS)
        return cls(step, kind, rest.strip())

    def read(self, roster: Roster) -> tuple["Event", Any]:
        """The event with its agents written as ids, and what it acts on."""
        value: Any = None
        text = self.argument
        if self.kind in ("link", "cut"):
            text = roster.link_text(value := roster.link(text))
        elif self.kind == "remove":
            text = roster.text(value := roster[roster.find(text)])
        elif self.kind == "rate":
            if not re.fullmatch(r"0?\.[0-9]{1,17}|[01](\.0{0,17})?", text):
                raise InputError("Write it like 'rate 0.2', with a rate from 0 to 1.")
            value = float(text)
        elif text:
            raise InputError(f"Write '{self.kind}' alone.")
        return Event(self.step, self.kind, text), value

    @property
    def action(self) -> str:
        """The text without the step."""
        return f"{self.kind} {self.argument}".strip()

    def __str__(self) -> str:
        return f"{self.step}:{self.action}"


def parse_events(text: str) -> list[Event]:
    """Read a list of timed events, and put it in order of time."""
    parts = [part for part in re.findall(r'(?:"[^"]*"|[^;])+', text) if part.strip()]
    if len(parts) > MAX_EVENTS:
        raise InputError(f"A run takes at most {MAX_EVENTS} events, not {len(parts):,}.")
    events = []
    for part in parts:
        match = re.fullmatch(r"([0-9]{1,9}) *:(.*)", part.strip(), re.DOTALL)
        if not match:
            raise InputError(f"Start the event {quoted(part)} with its step, as in '50:cut 1-2'.")
        events.append(Event.parse(int(match[1]), match[2]))
    return sorted(events, key=lambda event: event.step)


def format_events(events: list[Event]) -> str:
    """The text that `parse_events` reads."""
    return "; ".join(map(str, events))
