"""The Distributed Stochastic Algorithm (Zhang et al. 2005), by default in its variant B."""

import numpy as np

from coordlab.agents.coordination.choice import Reals
from coordlab.agents.coordination.learner import Names, register_learner
from coordlab.agents.coordination.rivals.solver import LocalSolver
from coordlab.agents.method import Option
from coordlab.agents.panels import Panel, facts


@register_learner("dsa")
class DsaSolver(LocalSolver):
    """Switches to a best response only with some probability, so that two neighbours seldom change
    their actions in the same play.
    """

    title = "DSA"
    source = "Zhang et al. 2005"

    move_chance = Option(
        0.7,
        "Probability (p) that an agent changes its action when the variant allows a change.",
        0,
        1,
        main=True,
    )
    variant = Option(
        "B",
        "In A, an agent changes action only for a gain. B also allows an equally good action if "
        "one of the agent's constraints is not at its best. C always allows an equally good "
        "action.",
        choices=("A", "B", "C"),
    )

    def in_conflict(self) -> bool:
        """Whether any of the agent's constraints now pays less than the most that it could pay."""
        action, tables = self.last[self.index], (np.asarray(group.table) for group in self.groups)
        return any(
            row[action] < table.max() for row, table in zip(self.rows(), tables, strict=True)
        )

    def probabilities(self, temperature: float) -> Reals:
        values, staying = self.values(), self.staying()
        others = (values == values.max()) & (staying == 0)
        if not others.any():
            return staying
        sideways = self.variant == "C" or (self.variant == "B" and self.in_conflict())
        chance = self.move_chance if sideways or self.gain() > 0 else 0.0
        return np.asarray((1 - chance) * staying + chance * others / others.sum())

    def inspect(self, names: Names) -> list[Panel]:
        conflict = "yes" if self.last and self.in_conflict() else "no"
        return [facts("", {"Gain of the best reply": self.gain(), "In conflict": conflict})]
