"""Start a process for each entry, keep it within its limits, and gather its scores."""

import contextlib
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any

import psutil

from coordlab.experiments.tournament.assignment import Assignment
from coordlab.experiments.tournament.entry import Entry, Failed, Ready, Scored, play, too_slow
from coordlab.experiments.tournament.stopwatch import Stopwatch

MOST_BYTES = 2 * 2**30
_STARTING_SECONDS = 300
# Extra time in which the process can report where it is stuck. If it is stuck outside Python, it
# may be unable to, and the referee ends it.
_GRACE_SECONDS = 5


@dataclass
class Outcome:
    """An entry's score in each run, setting by setting, or else a message for its author."""

    scores: list[float] = field(default_factory=list)
    sees: str = ""
    message: str = ""


def _context() -> Any:
    """How to start processes: if possible, by copying one that has loaded Coordlab already."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([play.__module__])
    return context


class _Match:
    """One entry's process."""

    def __init__(self, entry: Entry, assignment: Assignment, seed: int) -> None:
        self.entry, self.assignment, self.outcome = entry, assignment, Outcome()
        self._folder, context = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), _context()
        self.pipe, theirs = context.Pipe(duplex=False)
        self._process = context.Process(
            target=play, args=(entry, assignment, seed, self._folder.name, theirs)
        )
        self._process.start()
        theirs.close()
        self._clock, self._allowed = Stopwatch(), float(_STARTING_SECONDS)

    @property
    def is_over(self) -> bool:
        wanted = self.assignment.runs * len(self.assignment.settings)
        return bool(self.outcome.message) or len(self.outcome.scores) == wanted

    def follow(self) -> None:
        """Take in what the process has said, and check its time and its memory."""
        while not self.is_over and self.pipe.poll():
            try:
                self._hear(self.pipe.recv())
            except (EOFError, OSError):
                self.outcome.message = "Its process ended without a result. It crashed, or quit."
        if self.is_over:
            return
        if self._clock.read() > self._allowed:
            self.outcome.message = too_slow(self.assignment)
        elif self._bytes() > MOST_BYTES:
            self.outcome.message = f"Stopped: it used more than {MOST_BYTES >> 30} GB of memory."

    def _hear(self, news: Ready | Scored | Failed) -> None:
        self._clock, self._allowed = Stopwatch(), self.assignment.seconds + _GRACE_SECONDS
        if isinstance(news, Scored):
            self.outcome.scores.append(news.value)
            self.outcome.sees = news.sees
        elif isinstance(news, Failed):
            self.outcome.message = news.message

    def _bytes(self) -> int:
        with contextlib.suppress(psutil.Error):
            return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0

    def close(self) -> None:
        """End the process, and any that it has started."""
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                child.kill()
        self._process.kill()
        self._process.join()
        self.pipe.close()
        self._folder.cleanup()


def referee(
    entries: Sequence[Entry],
    assignment: Assignment,
    seed: int,
    jobs: int,
    progress: Callable[[int, int], None],
) -> Iterator[tuple[Entry, Outcome]]:
    """Play `jobs` entries at a time, and yield each with its outcome as it ends.

    `progress` is called with the number of runs done and the total.
    """
    waiting, matches = list(reversed(entries)), list[_Match]()
    each, ended = assignment.runs * len(assignment.settings), 0
    try:
        while waiting or matches:
            while waiting and len(matches) < jobs:
                matches.append(_Match(waiting.pop(), assignment, seed))
            wait([match.pipe for match in matches], timeout=0.1)
            for match in list(matches):
                match.follow()
                if match.is_over:
                    match.close()
                    matches.remove(match)
                    ended += 1
                    yield match.entry, match.outcome
            begun = sum(len(match.outcome.scores) for match in matches)
            progress(ended * each + begun, len(entries) * each)
    finally:
        for match in matches:
            match.close()
