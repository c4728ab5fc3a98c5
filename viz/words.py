"""Plain names for the choices and values of parameters, and for recorded columns."""

import re
from collections.abc import Sequence
from typing import Any

from coordlab.model.core.parameters import Parameters
from coordlab.model.core.words import field_name
from coordlab.model.tasks.parameters import HELP_DESK

COLUMNS = {
    "current_temperature": "Temperature",
    "watch_edges": "Watching arrows",
    "mean_degree": "Neighbours per agent",
    "max_degree": "Most neighbours of any agent",
    "mutual_edges": "Pairs linked both ways",
    "one_way_edges": "Pairs linked one way",
    "edges_formed": "Links just made",
    "edges_dissolved": "Links just ended",
    "central_profit": "Profit of a central dispatcher",
    "created": "Tokens created",
    "travelling": "Tokens travelling",
    "accepted": "Tokens accepted and not yet done",
    "completed": "Tokens completed",
    "expired": "Tokens expired",
    "tokens_per_edge": "Hops per link",
    "offered": "Work offered",
    "settled": "Work done or expired",
}
"""Charts' titles for the columns that are no metrics."""
_CHOICES = {
    "": "Automatic",
    "True": "Yes",
    "False": "No",
    "matched": "Fits the problem",
    "independent": "Nobody watches",
    "complete": "All watch all",
    "neighbours": "All who share a table",
    "pairwise": "Tables on a topology",
    "colouring": "Graph colouring",
    "scale-free": "Scale-free",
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
    HELP_DESK: "Made-up help desk",
    "uniform": "Any resource",
    "max": "Payoffs: maximise",
    "min": "Costs: minimise",
}


def choice_name(parameters: type[Parameters], name: str, choices: Sequence[str], value: str) -> str:
    """A choice as a menu shows it."""
    if method := parameters.slots.get(name, {}).get(value):
        return str(vars(method).get("title") or value)
    if not value and HELP_DESK in choices:
        return _CHOICES["random"]
    if value in _CHOICES or value not in choices:
        return _CHOICES.get(value) or in_brief(value)
    return value.replace("-", " ").capitalize()


def setting_in_words(parameters: type[Parameters], name: str, value: Any) -> str:
    """A parameter and its value, as the form has them."""
    text = f"{value:g}" if isinstance(value, float) else in_brief(value)
    if name in parameters.model_fields and value in (choices := parameters.choices(name)):
        text = choice_name(parameters, name, choices, value)
    return f"{field_name(name).lower()}: {text}"


def in_brief(value: Any) -> str:
    """A value as a short text. A long edge list becomes its number of edges."""
    text = "none" if value in (None, "") else str(value)
    if text == HELP_DESK:
        return f"{text} (made up)"
    if len(text) > 12 and re.fullmatch(r"\d+[->]\d+(,\d+[->]\d+)*", text):
        return f"{text.count(',') + 1} edges"
    return text if len(text) <= 30 else f"{text[:22]}…{text[-7:]}"
