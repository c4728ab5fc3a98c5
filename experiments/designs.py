"""Sampled designs: the points at which a model is run, to find out which parameters matter."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coordlab.agents.errors import InputError, unknown
from coordlab.agents.method import Method
from coordlab.experiments.ranges import Choices, Range, read_range
from coordlab.experiments.statistics import Reals
from coordlab.model.core.parameters import Parameters, Plain, span

Kind = Literal["latin", "morris", "sobol"]
DEFAULT_SAMPLES = {"latin": 100, "morris": 20, "sobol": 128}
_MORRIS_LEVELS = 4


@dataclass(frozen=True)
class Design:
    """How the settings of an experiment were sampled.

    The settings come group by group, and within a group sample by sample. Every group has the same
    points. A group is one of the file's cases, with one combination of its grid.
    """

    kind: Kind
    samples: int
    ranges: dict[str, Range | Choices]
    groups: list[str]

    @property
    def points_per_sample(self) -> int:
        """A Morris sample is a path that moves each parameter once. A Sobol sample is a point A,
        then A with each parameter in turn taken from a point B, and then B.
        """
        return {"latin": 1, "morris": len(self.ranges) + 1, "sobol": len(self.ranges) + 2}[
            self.kind
        ]

    @property
    def size(self) -> int:
        """The number of settings in each group."""
        return self.samples * self.points_per_sample

    @property
    def fewest_samples(self) -> int:
        """How many samples it takes to rank the parameters."""
        terms = (len(x.values) if isinstance(x, Choices) else 2 for x in self.ranges.values())
        return sum(terms) + 3 if self.kind == "latin" else 2

    def points(self, seed: int) -> list[dict[str, Plain]]:
        """The values of the parameters at each point. Points may repeat."""
        named = self.ranges.items()
        return [
            {name: each.at(share) for (name, each), share in zip(named, row, strict=True)}
            for row in self.shares(seed).tolist()
        ]

    def shares(self, seed: int) -> Reals:
        """The points in the unit cube."""
        count, random = len(self.ranges), np.random.default_rng([seed, *b"design"])
        cube = {"num_vars": count, "names": list(self.ranges), "bounds": [[0, 1]] * count}
        if self.kind == "latin":
            from scipy.stats import qmc  # It is slow to load, and so is SALib.

            return np.asarray(qmc.LatinHypercube(count, seed=random).random(self.samples))
        if self.kind == "morris":
            from SALib.sample import morris

            paths = np.asarray(morris.sample(cube, self.samples, _MORRIS_LEVELS, seed=random))
            return self._with_drawn_choices(paths, random)
        from SALib.sample import sobol

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The balance properties")  # Any number is valid.
            return np.asarray(
                sobol.sample(cube, self.samples, calc_second_order=False, seed=random)
            )

    def _with_drawn_choices(self, paths: Reals, random: np.random.Generator) -> Reals:
        """Choices have no order, so each Morris path moves between two that are drawn for it."""
        for column, each in zip(paths.T, self.ranges.values(), strict=True):
            if isinstance(each, Choices):
                places = (np.arange(len(each.values)) + 0.5) / len(each.values)
                for path in np.split(column, self.samples):
                    path[:] = np.where(path < 0.5, *random.choice(places, 2, replace=False))
        return paths


def read_ranges(
    table: Mapping[str, Any], kind: type[Parameters], settings: list[dict[str, Any]]
) -> dict[str, Range | Choices]:
    """A file's ranges, checked against the parameters of the model and of the settings' methods."""
    declared = [(x["name"], x["kind"], x["low"], x["high"]) for x in kind.describe()]
    for slot in kind.slots:
        chosen = (each.get(slot) for each in settings)
        classes = {x for x in chosen if isinstance(x, type) and issubclass(x, Method)}
        for name, x in kind.options_of(slot, *classes).items():
            declared.append((name, type(x.default).__name__, x.low, x.high))
    ranges = {}
    for name, given in table.items():
        if not (own := [each[1:] for each in declared if each[0] == name]):
            raise unknown("parameter", name, dict.fromkeys(each[0] for each in declared))
        types, lows, highs = map(set, zip(*own, strict=True))
        ranges[name] = found = read_range(name, given, types == {"int"})
        if isinstance(found, Range):
            if types <= {"str", "bool"}:
                raise InputError(f"{name} is not a number. List its values under [ranges].")
            low, high = None if None in lows else min(lows), None if None in highs else max(highs)
            if (low is not None and found.low < low) or (high is not None and found.high > high):
                raise InputError(f"the range of {name} must be {span(low, high)}.")
    return ranges
