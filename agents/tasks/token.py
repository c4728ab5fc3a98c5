"""A token: one subtask and the path it has travelled (Ye 2010, section 2)."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from coordlab.agents.tasks.worker import Worker

State = Literal["travelling", "accepted", "completed", "expired"]


@dataclass(slots=True, eq=False)
class Token:
    """A subtask looking for an agent that holds its resource and has time."""

    number: int
    owner: "Worker"
    resource: int
    work: int
    birth: int
    state: State = "travelling"
    end: int = 0
    """Once accepted, when the work is done; once expired, when that happened."""
    hop_cost: float = 0.0
    path: list["Worker"] = field(default_factory=list)
    way_back: list["Worker"] = field(default_factory=list)
    first_visit: bool = True
    searchers: dict["Worker", float] = field(default_factory=dict)
    """Agents that knew of no holder, with the token's hop cost at that moment."""

    def __post_init__(self) -> None:
        self.path.append(self.owner)

    def move(self, receiver: "Worker", cost: float) -> None:
        """Take one hop."""
        self.first_visit = receiver not in self.path
        self.path.append(receiver)
        self.hop_cost += cost

    def send_receipts(self, loss: float) -> None:
        """Tell each searcher what its search cost in the end."""
        for searcher, cost_then in self.searchers.items():
            searcher.learn_search_cost(self.hop_cost - cost_then + loss)
        self.searchers.clear()
