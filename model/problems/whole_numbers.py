"""A problem's payoffs as whole numbers, whose sums lose nothing to rounding."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coordlab.model.problems.problem import Problem

Costs = NDArray[Any]
"""Python's own integers, which have no largest value."""


def as_written(number: float) -> Fraction:
    """A float as the fraction that the user meant: 0.1 becomes exactly 1/10.

    A number with more than 15 digits keeps its exact binary value.
    """
    short = f"{number:.15g}"
    return Fraction(short) if abs(number) < 2**53 and float(short) == number else Fraction(number)


def whole_costs(problem: Problem) -> tuple[list[Costs], int]:
    """For each constraint, how far each cell falls short of its best one, in one common unit.

    Also returns the cost of a forbidden cell, which is above that of any allowed assignment.
    """
    distinct, places = np.unique(problem.payoffs, return_inverse=True)
    fractions = [as_written(number) for number in distinct.tolist()]
    unit = math.lcm(*{each.denominator for each in fractions})
    whole = np.array([each.numerator * (unit // each.denominator) for each in fractions], object)
    tables = problem.structure.tables(whole[places])
    banned = problem.structure.tables(problem.forbidden)
    costs = [
        np.where(no, 0, max(table[~no], default=0) - table)
        for table, no in zip(tables, banned, strict=True)
    ]
    divisor = math.gcd(*(math.gcd(*set(table.flat)) for table in costs)) or 1
    top = sum(table.max() for table in costs) // divisor + 1
    for table, no in zip(costs, banned, strict=True):
        table //= divisor
        table[no] = top
    return costs, top
