"""Multi-Agent Thompson Sampling (Verstraeten et al. 2020), with Jeffreys' priors."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coordlab.agents.compiled import compiled
from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Group, register_learner
from coordlab.agents.coordination.rivals import planner
from coordlab.agents.coordination.rivals.plan import Plan, eliminate
from coordlab.agents.coordination.rivals.planner import (
    BERNOULLI,
    FIXED,
    NORMAL,
    POISSON,
    Book,
    Planner,
    climb,
    put_untried_first,
)
from coordlab.agents.method import Option


def gamma_and_a_half(count: float, rng: np.random.Generator) -> float:
    """A draw from Gamma(½ + count). Half the square of a normal number is a quick Gamma(½)."""
    return rng.standard_gamma(0.5 + count) if count else rng.standard_normal() ** 2 / 2


def posterior_draw(
    likelihood: int, count: float, total: float, scatter: float, rng: np.random.Generator
) -> float:
    """Draw a cell's mean reward from its posterior, given n rewards with the sum s.

    Returns NaN if there are too few rewards for a posterior.

    - Bernoulli: Beta(½ + s, ½ + n - s).
    - Poisson: Gamma(½ + s) / n.
    - Normal: s / n + Student(n - 1) · √(sample variance / n).
    """
    if likelihood == BERNOULLI:
        won = gamma_and_a_half(total, rng)
        return won / (won + gamma_and_a_half(count - total, rng))
    if count < (2 if likelihood == NORMAL else 1):
        return math.nan
    if likelihood == POISSON:
        return gamma_and_a_half(total, rng) / count
    error = 0.0 if likelihood == FIXED else math.sqrt(scatter / (count - 1) / count)
    return total / count + (error * rng.standard_t(count - 1) if error else 0.0)


def propose(plan: Plan, book: Book, play: int, rng: np.random.Generator) -> None:
    """Algorithm 1: draw a mean for every cell, and play the joint action with the largest sum."""
    for group in range(len(book.signs)):
        likelihood, sign = book.likelihoods[group], book.signs[group]
        for cell in range(plan.starts[group], plan.starts[group + 1]):
            count, total, scatter = book.counts[cell], sign * book.sums[cell], book.scatters[cell]
            book.values[cell] = sign * posterior_draw(likelihood, count, total, scatter, rng)
    put_untried_first(book, 0.0, rng)
    if len(plan.steps):
        eliminate(plan, book.values, book.replies, book.actions)
    else:
        climb(plan, book, 0.0, rng)


@register_learner("mats")
class MatsLearner(Planner):
    """Thompson sampling: the team plays each joint action with the probability, given the rewards
    so far, that this joint action is the best.
    """

    title = "MATS"
    source = "Verstraeten et al. 2020"
    engine = "planner"
    helpers = (propose, posterior_draw, gamma_and_a_half, eliminate, *planner.HELPERS)
    propose = compiled(*helpers[1:])(propose)

    likelihood = Option(
        "known",
        "known uses the true type of distribution of each group's reward. normal assumes that "
        "all rewards are normally distributed.",
        choices=("known", "normal"),
    )

    @classmethod
    def open_book(
        cls, sizes: tuple[int, ...], groups: Sequence[Group], options: Mapping[str, Any]
    ) -> tuple[Plan, Book]:
        plan, book = super().open_book(sizes, groups, options)
        if options["likelihood"] == "normal":
            book.likelihoods[:] = NORMAL
        return plan, book

    def shown(self) -> Mapping[str, Reals]:
        return {**super().shown(), "Last draw": self.book.values}
