"""The constants that agents in a task network go by. `TaskParameters` describes each one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Settings:
    """Prices, limits and learning constants, the same for all agents."""

    n_resources: int
    benefit: float
    deadline: int
    lifetime: int
    backlog: float
    hop_subordinate: float
    hop_peer: float
    hop_superior: float
    upkeep_subordinate: float
    upkeep_peer: float
    upkeep_superior: float
    change_cost: float
    search_cost: float
    search_step: float
    window: int
    history: int
    options: Mapping[str, Any]
    """Those of the adaptation rules. Each can also be read as an attribute."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["options"][name]
        except KeyError:
            raise AttributeError(name) from None

    @cached_property
    def hop_costs(self) -> tuple[float, ...]:
        """The cost of sending a token, by what the receiver is to the sender."""
        return float("inf"), self.hop_peer, self.hop_subordinate, self.hop_superior

    @cached_property
    def upkeeps(self) -> tuple[float, ...]:
        """An agent's cost a step, by what the other is to it."""
        return 0.0, self.upkeep_peer, self.upkeep_subordinate, self.upkeep_superior

    def payment(self, work: int, delay: int) -> float:
        """Full benefit up to the deadline, then falling in a line to nothing at the lifetime."""
        left = (self.lifetime - delay) / (self.lifetime - self.deadline)
        return self.benefit * work * min(1.0, left)
