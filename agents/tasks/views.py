"""A view of an agent, in the theory of Dezert and Smarandache as Ye et al. 2012 use it."""

from typing import NamedTuple


class View(NamedTuple):
    """Four masses, which are never negative and sum to 1. With no evidence, all is ignorance."""

    trust: float = 0.0
    distrust: float = 0.0
    ignorance: float = 1.0
    contradiction: float = 0.0


def from_evidence(good: int, bad: int, middling: int) -> View:
    """Each mass is a share of the subtasks.

    Ours: they are counted. The paper sums their qualities, so the worst would add no distrust.
    """
    total = good + bad + middling
    return View(good / total, bad / total, middling / total) if total else View()


def combined(one: View, other: View) -> View:
    """Two views of one agent: t = t₁t₂ + t₁u₂ + u₁t₂, d likewise, u = u₁u₂, and c is the rest."""
    (t1, d1, u1, _), (t2, d2, u2, _) = one, other
    t, d, u = t1 * t2 + t1 * u2 + u1 * t2, d1 * d2 + d1 * u2 + u1 * d2, u1 * u2
    return View(t, d, u, max(0.0, 1 - t - d - u))


def hearsay(witness: View, told: View, credit: float) -> View:
    """What a witness says, given one's view of the witness: t, d and c are scaled by t₁ + β · c₁.

    Ours: the paper scales d by d₁ + β · c₁, which believes a distrusted witness, and can leave less
    than nothing for ignorance. `credit` is β.
    """
    share = min(1.0, witness.trust + credit * witness.contradiction)
    t, d, c = share * told.trust, share * told.distrust, share * told.contradiction
    return View(t, d, max(0.0, 1 - t - d - c), c)
