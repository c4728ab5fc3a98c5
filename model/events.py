"""Interventions, and their one-line text form: `50:cut 1-2; 80:rate 0.2`."""

import re
from dataclasses import dataclass

from coordlab.model.errors import InputError, quoted, unknown

MAX_EVENTS = 500
_PAIR = r"([0-9]{1,6}) *([->]) *([0-9]{1,6})"
_FORMS = {
    "link": (_PAIR, "link 1-2' or 'link 1>2"),
    "cut": (_PAIR, "cut 1-2"),
    "shift": ("", "shift"),
    "rate": (
        r"(0?\.[0-9]{1,17}|[01](?:\.0{0,17})?)",
        "rate 0.2', with a rate from 0 to 1, such as 'rate 0.05",
    ),
    "remove": (r"([0-9]{1,6})", "remove 3"),
    "add": ("", "add"),
}


@dataclass(frozen=True)
class Event:
    """A change from outside, made when `step` steps have been run."""

    step: int
    kind: str
    arguments: tuple[str, ...]

    @classmethod
    def parse(cls, step: int, text: str) -> "Event":
        """Read an intervention such as `cut 1-2`."""
        kind, _, rest = text.strip().partition(" ")
        if kind not in _FORMS:
            raise unknown("intervention", kind, _FORMS)
        pattern, example = _FORMS[kind]
        match = re.fullmatch(pattern, rest.strip())
        if not match:
            raise InputError(
                f"Cannot read the intervention {quoted(text)}. Write it like '{example}'."
            )
        return cls(step, kind, match.groups())

    @property
    def agents(self) -> list[int]:
        """The agents that it names."""
        return [] if self.kind == "rate" else [int(text) for text in self.arguments[::2]]

    @property
    def action(self) -> str:
        """The text without the step."""
        return f"{self.kind} {''.join(self.arguments)}".strip()

    def __str__(self) -> str:
        return f"{self.step}:{self.action}"


def parse_events(text: str) -> list[Event]:
    """Read a list of timed events, and put it in order of time."""
    parts = [part for part in text.split(";") if part.strip()]
    if len(parts) > MAX_EVENTS:
        raise InputError(f"A run takes at most {MAX_EVENTS} events, not {len(parts):,}.")
    events = []
    for part in parts:
        match = re.fullmatch(r"([0-9]{1,9}) *:(.*)", part.strip())
        if not match:
            raise InputError(f"Start the event {quoted(part)} with its step, as in '50:cut 1-2'.")
        events.append(Event.parse(int(match[1]), match[2]))
    return sorted(events, key=lambda event: event.step)


def format_events(events: list[Event]) -> str:
    """The text that `parse_events` reads."""
    return "; ".join(map(str, events))
