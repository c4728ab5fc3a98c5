"""The values over which a parameter is sampled or tuned."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import StrictFloat

from coordlab.agents.errors import InputError, naming, quoted
from coordlab.model.core.parameters import Plain, Spec

_DIGITS = 6


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included.

    With `log`, every factor of ten gets the same weight. With `whole`, only whole numbers occur.

    >>> Range(1, 100, log=True).at(0.5), Range(2, 5, whole=True).at(0.3)
    (10.0, 3)
    """

    low: float
    high: float
    log: bool = False
    whole: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise InputError(f"low must be below high, unlike {self.low:g} and {self.high:g}.")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale must start above 0, not at {self.low:g}.")
        if self.whole and (self.low % 1 or self.high % 1):
            raise InputError(f"it takes whole numbers, unlike {self.low:g} to {self.high:g}.")

    def at(self, share: float) -> float:
        """Return the value that lies this share of the way from `low` (0) to `high` (1)."""
        margin = self.whole / 2  # So that the two ends are as likely as their neighbours.
        low, high, share = self.low - margin, self.high + margin, float(share)
        value = low ** (1 - share) * high**share if self.log else low + share * (high - low)
        if self.whole:
            return int(min(max(math.floor(value + 0.5), self.low), self.high))
        # Rounding keeps labels short, and makes the value the same on every machine.
        scale = min(value, high - low) if self.log else high - low
        return float(min(max(round(value, _DIGITS - math.ceil(math.log10(scale))), low), high))

    def share(self, value: float) -> float:
        """Return how far along a value lies, from 0 at `low` to 1 at `high`."""
        low, high, place = map(math.log if self.log else float, (self.low, self.high, value))
        return (place - low) / (high - low)


@dataclass(frozen=True)
class Choices:
    """Some values that are all equally likely."""

    values: tuple[Plain, ...]

    def at(self, share: float) -> Plain:
        """Return the value that lies this share of the way through the list."""
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]


class _Bounds(Spec):
    low: StrictFloat
    high: StrictFloat
    scale: Literal["linear", "log"] = "linear"


def read_range(name: str, given: Any, whole: bool = False) -> Range | Choices:
    """The range that a file gives for `name`. `whole` says if that parameter is a whole number.

    The forms are `[low, high]`, `{ low = 1, high = 1000, scale = "log" }`, a list of words or of
    true and false, and `{ choices = [1, 2, 4] }`.
    """
    with naming(f"the range of {name}"):
        match given:
            case {"choices": [*values], **others} if not others:
                return _choices(values)
            case [*values] if values and all(isinstance(x, str | bool) for x in values):
                return _choices(values)
            case [low, high]:
                given = {"low": low, "high": high}
        if not isinstance(given, Mapping) or "choices" in given:
            raise InputError(
                'write [low, high], { low = 1, high = 100, scale = "log" } or '
                f"{{ choices = [1, 2, 4] }}, not {quoted(given)}."
            )
        bounds = _Bounds.parse(given)
        return Range(bounds.low, bounds.high, bounds.scale == "log", whole)


def _choices(values: list[Any]) -> Choices:
    if not all(isinstance(x, Plain) for x in values) or not 1 < len(set(values)) == len(values):
        raise InputError(f"list two or more different words or numbers, not {quoted(values)}.")
    return Choices(tuple(values))
