"""A token: one subtask and the path it has travelled (Ye 2010, section 2)."""

from dataclasses import dataclass, field
from typing import Generic, Literal, Protocol, TypeVar


class Searcher(Protocol):
    """All that a token needs of the agents that it visits."""

    def learn_search_cost(self, cost: float) -> None: ...


Holder = TypeVar("Holder", bound=Searcher)
State = Literal["travelling", "accepted", "completed", "expired"]


@dataclass(slots=True, eq=False)
class Token(Generic[Holder]):
    """A subtask looking for an agent that holds its resource and has time."""

    number: int
    owner: Holder
    resource: int
    work: int
    birth: int
    state: State = "travelling"
    end: int = 0
    """Once accepted, when the work is done; once expired, when that happened."""
    hop_cost: float = 0.0
    path: list[Holder] = field(default_factory=list)
    way_back: list[Holder] = field(default_factory=list)
    first_visit: bool = True
    searchers: dict[Holder, float] = field(default_factory=dict)
    """Agents that knew of no holder, with the token's hop cost at that moment."""

    def __post_init__(self) -> None:
        self.path.append(self.owner)

    def move(self, receiver: Holder, cost: float) -> None:
        """Take one hop."""
        self.first_visit = receiver not in self.path
        self.path.append(receiver)
        self.hop_cost += cost

    def send_receipts(self, loss: float) -> None:
        """Tell each searcher what its search cost in the end."""
        for searcher, cost_then in self.searchers.items():
            searcher.learn_search_cost(self.hop_cost - cost_then + loss)
        self.searchers.clear()
