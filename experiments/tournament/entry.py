"""One entry, and what happens in the process that plays it."""

import contextlib
import math
import multiprocessing
import os
import random
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from coordlab.agents import LEARNERS, RULES, Learner
from coordlab.agents.errors import InputError, described
from coordlab.experiments.tournament.assignment import Assignment
from coordlab.experiments.tournament.blindfold import blindfolded
from coordlab.experiments.tournament.stopwatch import Stopwatch
from coordlab.model import run_seeds
from coordlab.model.formats.text import as_text
from coordlab.model.plugins import run_source

MOST_SOURCE_BYTES = 1_000_000
_MOST_CHARACTERS = 600


class Entry(NamedTuple):
    """A student's file, or with no `file` a built-in method."""

    name: str
    file: str = ""
    source: bytes = b""


class Ready(NamedTuple):
    """Tells the referee that the process has started, so that the time limit can begin."""


class Scored(NamedTuple):
    """Tells the referee the score of a run that has ended."""

    value: float
    sees: str


class Failed(NamedTuple):
    """The entry is out, with a message for its author."""

    message: str


def too_slow(assignment: Assignment) -> str:
    """What to tell the author of an entry that passed the time limit."""
    return (
        f"Stopped: one run took more than {assignment.seconds:g} seconds. "
        "It is stuck in a loop, or too slow for this assignment."
    )


def play(entry: Entry, assignment: Assignment, seed: int, folder: str, referee: Connection) -> None:
    """In a new process, make all of an entry's runs, and report each to the referee."""
    _isolate(folder)
    watch = _Watch(entry, assignment, referee)
    referee.send(Ready())
    watch.start()
    where = ""
    try:
        for label, number, run_seed in _runs(assignment, seed):
            watch.clock, where = Stopwatch(), ""
            random.seed(run_seed)  # For an entry that draws from Python's or NumPy's own generator.
            np.random.seed(run_seed % 2**32)
            method = _method(entry, assignment)  # Loaded anew, so that no run learns from another.
            scenario = assignment.scenario(label, method)
            where = f" (run {number}" + f", {label}" * (len(assignment.settings) > 1) + ")"
            model = assignment.model(setup=scenario, run_seed=run_seed)
            model.run_model()
            value = model.metrics()[assignment.metric]
            if value is None or not math.isfinite(value):
                raise InputError(f"The run gave no {assignment.metric}.")
            referee.send(
                Scored(float(value), str(method.sees) if issubclass(method, Learner) else "")
            )
    except BaseException as error:  # An entry may even call exit().
        place = _place(entry, traceback.extract_tb(error.__traceback__))
        referee.send(Failed(f"{place}{described(error)[:_MOST_CHARACTERS]}{where}"))


def _runs(assignment: Assignment, seed: int) -> Iterator[tuple[str, int, int]]:
    seeds = run_seeds(seed, 0, assignment.runs).tolist()
    return ((label, *each) for label in assignment.settings for each in enumerate(seeds, 1))


def _isolate(folder: str) -> None:
    """Discard what an entry prints, run it in a temporary folder, and limit it to one core."""
    # Ignore Ctrl-C here: the referee handles it, and ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(folder)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    threadpool_limits(1)


def _method(entry: Entry, assignment: Assignment) -> Any:
    if not entry.file:
        return assignment.offered[entry.name]
    with LEARNERS.on_loan() as learners, RULES.on_loan() as rules:
        module = run_source("entry", entry.file, as_text(entry.source, MOST_SOURCE_BYTES))
    method = _handed_in(vars(module).values(), {*learners, *rules}, assignment.base)
    if objection := assignment.objection(method):
        raise InputError(objection)
    if issubclass(method, Learner):
        return blindfolded(method, entry.name)
    method.name = entry.name
    return method


def _handed_in(defined: Iterable[Any], registered: set[Any], base: type) -> Any:
    """The one class that a file offers. A class that others in the file extend is only a helper."""
    own = {
        x
        for x in defined
        if isinstance(x, type) and x.__module__ == "entry" and issubclass(x, base)
    }
    meant = (own & registered) or own
    found = {x for x in own if issubclass(x, tuple(meant))}
    found = (found & registered) | {x for x in found if not own.intersection(x.__subclasses__())}
    if len(found) != 1:
        names = ", ".join(sorted(each.__name__ for each in found)) or "none"
        raise InputError(
            f"An entry needs exactly one class that extends {base.__name__}. This file has {names}."
            + " Register only the one to be graded." * bool(found)
        )
    return found.pop()


def _place(entry: Entry, frames: traceback.StackSummary) -> str:
    """The last line of the student's own file that was running, if any was."""
    lines = [frame.lineno for frame in frames if frame.filename == entry.file]
    return f"{entry.file}, line {lines[-1]}: " if lines else ""


class _Watch(threading.Thread):
    """Ends the process if a run passes the time limit, or if the referee has gone.

    It first reports the line at which the entry is stuck.
    """

    def __init__(self, entry: Entry, assignment: Assignment, referee: Connection) -> None:
        super().__init__(daemon=True)
        self.entry, self.assignment, self.referee = entry, assignment, referee
        self.clock = Stopwatch()

    def run(self) -> None:
        parent = multiprocessing.parent_process()
        assert parent
        while parent.is_alive() and self.clock.read() < self.assignment.seconds:
            parent.join(0.2)
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        with contextlib.suppress(OSError):
            place = _place(self.entry, traceback.extract_stack(frame))
            self.referee.send(Failed(place + too_slow(self.assignment)))
        os._exit(1)
