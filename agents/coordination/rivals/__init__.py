"""Other methods from the literature, to compare LJAL with. Each declares what it sees."""

from coordlab.agents.coordination.rivals import dsa, hysteretic, lenient, mats, mauce, max_sum, mgm

__all__ = ["dsa", "hysteretic", "lenient", "mats", "mauce", "max_sum", "mgm"]
