"""Arrange an experiment's settings by what was varied, for the axes of a figure or a table."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments.conclusion import caveats
from coordlab.experiments.labels import label_parts
from coordlab.experiments.ranges import Choices
from coordlab.experiments.storage.results import Results
from coordlab.experiments.storage.schema import StoredSetting
from coordlab.model.core.parameters import Plain
from coordlab.model.core.words import field_name

Levels = tuple[Plain, ...]


def picked(results: Results, wanted: Sequence[str] = ()) -> list[int]:
    """The settings whose labels have all the parts of one of the `wanted` texts. By default all."""
    labels = [set(each["label"].split(", ")) for each in results.settings]
    found: set[int] = set()
    for text in [wanted] if isinstance(wanted, str) else wanted:
        parts = set(text.split(", "))
        if not (fitting := {k for k, label in enumerate(labels) if parts <= label}):
            raise unknown("setting", text, sorted(set().union(*labels)))
        found |= fitting
    return sorted(found or range(len(labels)))


def runs_behind(counts: Iterable[int]) -> str:
    """How many runs some means rest on, such as `20 runs` or `18 to 20 runs`."""
    drawn = sorted({count for count in counts if count}) or [0]
    span = " to ".join(f"{count:,}" for count in dict.fromkeys([drawn[0], drawn[-1]]))
    return f"{span} run{'s' * (drawn != [1])}"


def level_text(value: Plain) -> str:
    """A parameter's value in print."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.12g}"
    return value or "none"


def _case(parts: dict[str, str], common: set[str]) -> str:
    """A case's name. One without a name goes by the values that not all labels spell out."""
    own = (f"{name}={value}" for name, value in parts.items() if name not in common)
    return parts.get("case") or ", ".join(own) or "defaults"


def _level(name: str, setting: StoredSetting, said: dict[str, str]) -> Plain:
    value = setting["parameters"].get(name)
    if name in said:  # A label names a file, where the stored value may hold its content.
        return said[name] if isinstance(value, str) else value
    return value if name in setting["identity"] else "not used"


class Pivot:
    """Some settings of `results`, with a column of values for each parameter, and for `case`.

    A *level* is one of a column's values. A *row* is a setting's index in the summary.
    """

    def __init__(self, results: Results, settings: Sequence[str] = ()) -> None:
        self.results, self.rows = results, picked(results, settings)
        self._wanted = [settings] if isinstance(settings, str) and settings else settings
        self.sampled = results.design.ranges if results.design else {}
        """The range of each parameter whose values were sampled."""
        stored = [each["parameters"] for each in results.settings]
        labels = [each["label"] for each in results.settings]
        parts = list(map(label_parts, results.settings))
        common = {name for name in parts[0] if all(name in each for each in parts)}
        self._labelled = common | {"case"}
        self.columns: dict[str, Sequence[Plain]] = {
            name: [_level(name, *each) for each in zip(results.settings, parts, strict=True)]
            for name in dict.fromkeys(name for values in stored for name in values)
        }
        # Older folders have a case's name only in the label. A sampled one has more there.
        cases = [] if self.sampled else [_case(each, common) for each in parts]
        stated = [each.get("case") for each in results.settings]
        self.columns["case"] = cases if len(set(cases)) > 1 else stated
        self.columns["setting"] = labels
        chosen = (name for each in results.settings for name in each.get("chosen", ()))
        # Derived defaults are in neither list. Only a sweep fills the first.
        given = dict.fromkeys([*(results.manifest["varied"] or chosen), "case"])
        self.varied = [name for name in given if self._count([name]) > 1]
        """The columns that the user varied among these settings."""

    def column(self, name: str, others: Sequence[str] = ()) -> str:
        """Return `name` if it is a column that varies, or else one of `others`."""
        if name in others or len(set(self.columns.get(name, ()))) > 1:
            return name
        valid = [*self.varied, *others]
        if name in self.columns:
            listed = ", ".join(valid) or "none"
            raise InputError(f"{name} is the same in all settings. Choose from: {listed}.")
        raise unknown(
            "parameter or metric" if others else "parameter", name, valid, always_list=True
        )

    def axes(self, *names: str | None) -> list[str]:
        """Check the columns that the user chose. Return them, and then all others that matter."""
        chosen = [self.column(name) for name in names if name]
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{max(chosen, key=chosen.count)} is given twice. Choose another.")
        free = [name for name in self.varied if name not in (*chosen, *self.sampled)]
        if not self.sampled and self._count([*chosen, *free]) < len(self.rows):
            return [*chosen, "setting"]
        # Tuned options also tell settings apart. But labels leave them out, and they fill no grid.
        labelled = [name for name in free if name in self._labelled]
        parameters = [name for name in free if name != "case"]
        whole = self._count([*chosen, *free])
        enough = [x for x in (labelled, parameters, free) if self._count([*chosen, *x]) == whole]
        return min(
            (self._fewest(chosen, each) for each in enough),
            key=lambda names: (self.cells(names), -len(names)),
        )

    def _fewest(self, chosen: list[str], free: list[str]) -> list[str]:
        """Both lists together, less each of `free` that follows from the other columns."""
        names = [*chosen, *free]
        for name in sorted(free, key=lambda name: self._count([name]))[::-1]:
            if self._count(rest := [x for x in names if x != name]) == self._count(names):
                names = rest
        return names

    def _count(self, names: Sequence[str]) -> int:
        return len({self.key(row, names) for row in self.rows})

    def cells(self, names: Sequence[str]) -> int:
        """The size of the full grid of these columns."""
        return math.prod(self._count([name]) for name in names)

    def key(self, row: int, names: Sequence[str]) -> Levels:
        """A setting's levels in these columns."""
        return tuple(self.columns[name][row] for name in names)

    def is_numeric(self, name: str) -> bool:
        """Whether all levels of a column are numbers."""
        return all(type(self.columns[name][row]) in (int, float) for row in self.rows)

    def levels(self, name: str) -> list[Any]:
        """A column's levels: numbers in rising order, and others in the order of the sweep."""
        found: list[Any] = list(dict.fromkeys(self.columns[name][row] for row in self.rows))
        if isinstance(listed := self.sampled.get(name), Choices):
            places = {level_text(value): k for k, value in enumerate(listed.values)}
            found.sort(key=lambda level: places.get(level_text(level), len(places)))
        return sorted(found) if self.is_numeric(name) else found

    def groups(self, names: Sequence[str]) -> dict[Levels, list[int]]:
        """The rows that have each combination of levels, in the order of `levels`."""
        places = [{level: k for k, level in enumerate(self.levels(name))} for name in names]
        groups: dict[Levels, list[int]] = {}
        for row in self.rows:
            groups.setdefault(self.key(row, names), []).append(row)
        return {
            key: groups[key] for key in sorted(groups, key=lambda x: [*map(dict.get, places, x)])
        }

    def title(self, name: str) -> str:
        """The words for a metric or a column."""
        if name == "steps":
            return f"{self.results.label('step').capitalize()}s"
        words = self.results.label(name)
        return field_name(name) if words == name or name not in self.results.metrics else words

    def heading(self, names: Sequence[str], key: Levels) -> str:
        """Some levels with their columns' names, such as `Agents: 5, Topology: ring`."""
        pairs = zip(names, map(level_text, key), strict=True)
        return ", ".join(
            x if n in ("case", "setting") else f"{self.title(n)}: {x}" for n, x in pairs
        )

    def remarks(self, names: Sequence[str]) -> list[str]:
        """Sentences on all that a figure or table of these columns does not show."""
        sentences = caveats(self.results)
        if len(self.rows) < len(self.results.settings):
            sentences.append(f"Only settings with {' or '.join(self._wanted)}.")
        if hidden := [name for name in self.varied if name not in (*names, "case")]:
            sentences.append(f"The settings also differ in {', '.join(hidden)}.")
        if failed := self.results.summary["failed"].iloc[self.rows].sum():
            sentences.append(f"{failed:,} runs failed, and are left out.")
        return sentences
