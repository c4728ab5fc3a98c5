"""Central: an all-knowing dispatcher with no costs. It is greedy, so not a proven optimum."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from coordlab.agents.compiled import compiled
from coordlab.agents.tasks.settings import Settings
from coordlab.agents.tasks.worker import TOLERANCE, Worker

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]


@compiled()
def dispatch(
    subtasks: Integers,
    firsts: Integers,
    holders: Integers,
    speeds: Reals,
    free: Reals,
    now: int,
    lifetime: int,
) -> Integers:
    """Give each subtask, a row of resource and work, to the holder that would finish it first.

    `holders[firsts[r] : firsts[r + 1]]` hold resource r, and a tie goes to the first of them.
    Returns each subtask's holder, or -1 if it would expire, and the step at which it ends.
    """
    given = np.empty((len(subtasks), 2), np.int64)
    for k in range(len(subtasks)):
        resource, work = subtasks[k, 0], subtasks[k, 1]
        best, soonest = -1, now + 2.0 * lifetime
        for place in range(firsts[resource], firsts[resource + 1]):
            holder = holders[place]
            finish = max(free[holder], float(now)) + work / speeds[holder]
            if finish < soonest - TOLERANCE:
                best, soonest = holder, finish
        end = math.ceil(soonest - TOLERANCE)
        if end - now < lifetime:
            free[best] = soonest
        given[k, 0], given[k, 1] = best if end - now < lifetime else -1, end
    return given


class Dispatcher:
    """Computes what Central would earn on the same tasks, with its own queues and profit.

    It runs beside every rule, as the benchmark for that rule's profit.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profit = 0.0
        self._workers: list[Worker] = []
        self._free = np.zeros(0)
        self._due: defaultdict[int, list[tuple[Worker, float]]] = defaultdict(list)

    def survey(self, workers: Iterable[Worker]) -> None:
        """Read each worker's resources and true speed. Work queued at a departed agent is lost."""
        before = dict(zip(self._workers, self._free.tolist(), strict=True))
        self._workers = list(workers)
        self._free = np.array([before.pop(each, 0.0) for each in self._workers])
        self._speeds = np.array([each.capacity / each.slowness for each in self._workers])
        held = sorted((r, k) for k, each in enumerate(self._workers) for r in each.resources)
        resources, self._holders = np.array(held, np.int64).reshape(-1, 2).T.copy()
        self._firsts = np.searchsorted(resources, np.arange(self.settings.n_resources + 1))
        for due in self._due.values() if before else ():
            due[:] = [entry for entry in due if entry[0] not in before]

    def assign(self, subtasks: Sequence[tuple[int, int]], now: int) -> list[Worker | None]:
        """The worker that gets each new subtask (resource, work); None if the subtask expires."""
        tasks, settings = np.array(subtasks, np.int64).reshape(-1, 2), self.settings
        given = dispatch(
            tasks, self._firsts, self._holders, self._speeds, self._free, now, settings.lifetime
        )
        chosen: list[Worker | None] = []
        for (_, work), (holder, end) in zip(subtasks, given.tolist(), strict=True):
            chosen.append(worker := self._workers[holder] if holder >= 0 else None)
            if worker:
                self._due[end].append((worker, settings.payment(work, end - now)))
        return chosen

    def pay(self, step: int) -> None:
        """Collect for the work that ends at this step."""
        for _, payment in self._due.pop(step, []):
            self.profit += payment
