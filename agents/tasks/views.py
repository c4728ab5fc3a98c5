"""One agent's opinion of another, in Dezert-Smarandache theory as Ye et al. 2012 use it."""

from typing import NamedTuple


class View(NamedTuple):
    """Four degrees of belief (masses), written t, d, u and c. They are at least 0, and sum to 1.

    With no evidence, ignorance is 1.
    """

    trust: float = 0.0
    distrust: float = 0.0
    ignorance: float = 1.0
    contradiction: float = 0.0


def from_evidence(good: int, bad: int, middling: int) -> View:
    """Trust, distrust and ignorance are the shares of good, bad and middling subtasks.

    Ours: we count the subtasks. The paper sums their qualities, and then the worst work, of quality
    0, would add no distrust.
    """
    total = good + bad + middling
    return View(good / total, bad / total, middling / total) if total else View()


def combined(one: View, other: View) -> View:
    """Merge two views of the same agent.

    t = t₁t₂ + t₁u₂ + u₁t₂, d likewise, and u = u₁u₂. The contradiction c is what remains of 1.
    """
    (t1, d1, u1, _), (t2, d2, u2, _) = one, other
    t, d, u = t1 * t2 + t1 * u2 + u1 * t2, d1 * d2 + d1 * u2 + u1 * d2, u1 * u2
    return View(t, d, u, max(0.0, 1 - t - d - u))


def hearsay(witness: View, told: View) -> View:
    """Discount the view `told` by a witness, given the listener's view of that `witness`.

    The told t, d and c are multiplied by the trust in the witness. The rest becomes ignorance. The
    paper adds a share of the contradiction in the view of the witness. That is always 0 here,
    because an agent judges a witness by its own evidence.

    Ours: the paper multiplies d by the distrust in the witness. That believes a witness more the
    more it is distrusted, and can make ignorance negative.
    """
    share = witness.trust
    t, d, c = share * told.trust, share * told.distrust, share * told.contradiction
    return View(t, d, max(0.0, 1 - t - d - c), c)
