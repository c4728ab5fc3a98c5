"""Elementary functions and random numbers on vectors of lanes."""

import hashlib
import math
from pathlib import Path

import numpy as np
from numba import njit

from coordlab.model.core.randomness import GOLDEN, MULTIPLIERS
from coordlab.model.engine.lanes import Lanes, fma, reinterpret, spread, sqrt, where

# Python allocates all the engine's memory, so the kernels need no reference counting (_nrt).
inline = njit(_nrt=False, forceinline=True, error_model="numpy", no_cpython_wrapper=True)

SOURCE_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()
"""Numba checks only an entry point's own file for changes. Entry points close over this digest,
which makes it part of their cache key, so that a change to any engine file recompiles them."""

_EXP2 = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 9, domain=[-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
)
_ATANH = tuple(2 / math.log(2) / (2 * k + 1) for k in reversed(range(10)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(9)))
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in the low bits.
_ONE = 1023 << 52
_FRACTION = (1 << 52) - 1
_GOLDEN, _FIRST, _SECOND = (np.uint64(each) for each in (GOLDEN, *MULTIPLIERS))


@inline
def maximum(left: Lanes, right: Lanes) -> Lanes:
    """The larger of the two, lane by lane."""
    return where(left > right, left, right)


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    total = spread(coefficients[0])
    for k in range(1, len(coefficients)):
        total = fma(total, x, coefficients[k])
    return total


@inline
def exp2(x: Lanes) -> Lanes:
    """2 to the power x, for x up to 1,000, within 1e-13 of its value or 1e-300."""
    x = maximum(x, -1000.0)
    rounded = x + _ROUNDER
    near_one = _polynomial(_EXP2, x - (rounded - _ROUNDER))
    return reinterpret(reinterpret(near_one) + (reinterpret(rounded) << 52))


@inline
def log2(x: Lanes) -> Lanes:
    """The binary logarithm of a positive x."""
    bits = reinterpret(x)
    exponent = reinterpret((bits >> 52) + reinterpret(spread(_ROUNDER))) - (_ROUNDER + 1023)
    mantissa = reinterpret((bits & _FRACTION) | _ONE)
    ratio = (mantissa - math.sqrt(2)) / (mantissa + math.sqrt(2))
    return fma(ratio, _polynomial(_ATANH, ratio * ratio), exponent + 0.5)


@inline
def uniform(keys: Lanes, counters: Lanes) -> Lanes:
    """`randomness.uniform`, lane by lane."""
    bits = keys + counters * _GOLDEN
    bits = (bits ^ (bits >> 30)) * _FIRST
    bits = (bits ^ (bits >> 27)) * _SECOND
    return reinterpret(((bits ^ (bits >> 31)) >> 12) | _ONE) - 1.0


@inline
def normal_pair(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """Two independent standard normal numbers from two uniform ones (Box and Muller)."""
    radius = sqrt(maximum(log2(1.0 - first) * (-2 * math.log(2)), 0.0))
    # The series converge fast on a quarter of the angle, which is then doubled twice.
    quarter = (second - 0.5) * (math.pi / 2)
    square = quarter * quarter
    sine, cosine = quarter * _polynomial(_SINE, square), _polynomial(_COSINE, square)
    for _ in range(2):
        sine, cosine = 2.0 * sine * cosine, cosine * cosine - sine * sine
    return radius * sine, radius * cosine
