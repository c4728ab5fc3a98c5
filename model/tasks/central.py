"""Central: an all-knowing dispatcher with no costs. It is greedy, so not a proven optimum."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.worker import TOLERANCE, Worker


class Dispatcher:
    """Keeps its own books, so that it can shadow any run on the same tasks."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profit = 0.0
        self._free = np.zeros(1)
        self._due: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)

    def survey(self, workers: Iterable[Worker]) -> None:
        """Learn who holds what now. Work queued at an agent that has left is lost."""
        present = {worker.number: worker for worker in workers}
        self._free = np.pad(self._free, (0, max(0, max(present) + 1 - len(self._free))))
        self._holders = []
        for resource in range(self.settings.n_resources):
            numbers = [k for k, worker in present.items() if resource in worker.resources]
            self._holders.append(
                (np.array(numbers, int), np.array([present[k].capacity for k in numbers], float))
            )
        for due in self._due.values():
            due[:] = [entry for entry in due if entry[0] in present]

    def assign(self, resource: int, work: int, now: int) -> int | None:
        """Give a new subtask to the holder that would finish first; None if it expires."""
        numbers, capacities = self._holders[resource]
        if not len(numbers):
            return None
        finishes = np.maximum(self._free[numbers], now) + work / capacities
        first = (finishes <= finishes[finishes.argmin()] + TOLERANCE).argmax()
        number, end = int(numbers[first]), math.ceil(finishes[first] - TOLERANCE)
        if end - now >= self.settings.lifetime:
            return None
        self._free[number] = finishes[first]
        self._due[end].append((number, self.settings.payment(work, end - now)))
        return number

    def pay(self, step: int) -> None:
        """Collect for the work that ends at this step."""
        for _, payment in self._due.pop(step, []):
            self.profit += payment
