"""Plain names for parameters and their choices, and a run in a few words."""

import re
from typing import Any

from coordlab.model.core.parameters import Description, Parameters
from coordlab.viz.dashboard.lab import Message

_FIELDS = {
    "n_agents": "Agents",
    "n_actions": "Actions",
    "n_resources": "Resource types",
    "unseen": "Unseen cells",
    "max_partners": "Most partners",
    "sigma": "Spread \N{GREEK SMALL LETTER SIGMA}",
    "alpha": "Learning rate \N{GREEK SMALL LETTER ALPHA}",
    "epsilon": "Exploration ε",
    "temperature": "Temperature τ",
    "step_size": "Step size \N{GREEK SMALL LETTER ALPHA}",
    "window": "Window W",
    "first_q": "First Q",
}
_CHOICES = {
    "": "Automatic",
    "True": "Yes",
    "False": "No",
    "matched": "Fits the problem",
    "independent": "Nobody watches",
    "complete": "All watch all",
    "neighbours": "All who share a table",
    "chain": "0101 chain",
    "random": "Drawn at random",
    "clustered": "Clustered constraints",
    "bandit": "One large table",
    "climbing": "Climbing game",
    "penalty": "Penalty game",
    "crisp": "Plain links",
    "weighted": "Links with a strength",
    "patterned": "Favourite resources",
    "shifting": "Favourites that shift",
    "uniform": "Any resource",
    "max": "Payoffs: maximise",
    "min": "Costs: minimise",
}


def field_name(name: str) -> str:
    """A parameter's label."""
    return _FIELDS.get(name) or name[0].upper() + name[1:].replace("_", " ")


def choice_name(parameters: type[Parameters], field: Description, value: str) -> str:
    """A choice as a menu shows it."""
    if method := parameters.slots.get(field["name"], {}).get(value):
        return str(vars(method).get("title") or value)
    if value in _CHOICES or value not in field["choices"]:
        return _CHOICES.get(value) or in_brief(value)
    return value.replace("-", " ").capitalize()


def in_brief(value: Any) -> str:
    """A value as a short text. A long edge list becomes its number of edges."""
    text = "none" if value is None else str(value)
    if len(text) > 12 and re.fullmatch(r"\d+[->]\d+(,\d+[->]\d+)*", text):
        return f"{text.count(',') + 1} edges"
    return text if len(text) <= 30 else f"{text[:22]}…{text[-7:]}"


def caption(run: Message, side: int) -> str:
    """What sets a side apart: its differences from the other, or else what was chosen."""
    sides, own = run["sides"], run["sides"][side]
    chosen = dict.fromkeys(name for each in sides for name in each["values"])
    names = [name for name in chosen if name not in ("events", "ids", "names")]
    if len(sides) == 1:
        names, usual = [name for name in names if name != "steps"][:4], run["title"]
    else:
        names = [name for name in names if len({x["resolved"].get(name) for x in sides}) > 1]
        usual = "same settings"
    shown = {name: own["resolved"].get(name) for name in names}
    parts = [
        f"{field_name(name).lower()}: {f'{x:g}' if isinstance(x, float) else in_brief(x)}"
        for name, x in shown.items()
    ]
    if sides[0]["sees"] != sides[-1]["sees"]:
        parts.append(f"sees {own['sees']}")
    if sides[0]["events"] != sides[-1]["events"]:
        count = len(own["events"])
        parts.append(f"{count or 'no'} intervention{'s' * (count != 1)}")
    return ("" if side else f"seed {run['seed']} · ") + (", ".join(parts) or usual)
