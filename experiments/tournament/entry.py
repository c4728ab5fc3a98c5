"""One entry, and what happens in the process that plays it."""

import contextlib
import functools
import gc
import itertools
import math
import os
import random
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from coordlab.agents import LEARNERS, RULES, Learner
from coordlab.agents.compiled import Compiled
from coordlab.agents.errors import InputError, described, naming
from coordlab.experiments.tournament.assignment import Assignment
from coordlab.experiments.tournament.blindfold import blindfolded
from coordlab.experiments.tournament.helpers import Helpers
from coordlab.experiments.tournament.processes import end_with_the_referee, go_on_in_a_child
from coordlab.model import run_seeds
from coordlab.model.formats.text import as_text
from coordlab.model.plugins import run_source

MOST_SOURCE_BYTES = 1_000_000
NO_CLASS = "This entry has none."
_SUBCLASS = re.compile(r"^\s*class\s+\w+\s*\(", re.MULTILINE)
_METHOD = re.compile(_SUBCLASS.pattern + r"[^)\n]*(Learner|Rule|LEARNERS|RULES)\b", re.MULTILINE)
_MOST_CHARACTERS = 600
_WARM_UP_SECONDS = 10


class Entry(NamedTuple):
    """What a student handed in, or with no `file` a built-in method."""

    name: str
    file: str = ""
    """Its file, or its folder with a slash at the end, or its student's name and number."""
    files: tuple[tuple[str, bytes], ...] = ()
    """The name and content of each of its own files."""


class Contest(NamedTuple):
    """What is the same for all entries."""

    assignment: Assignment
    seed: int
    folder: Path
    """The entries' folder, as an absolute path."""


class Clock(NamedTuple):
    """Tells the referee that the entry's own time begins, or that our warm-up does."""

    charged: bool


@dataclass
class Outcome:
    """An entry's score in each run, setting by setting, or else a message for its author."""

    scores: list[float] = field(default_factory=list)
    sees: str = ""
    message: str = ""
    helpers: dict[str, str] = field(default_factory=dict)
    """The digest of each helper module that the entry imported, by its file."""
    final: bool = True
    """False if the machine may be to blame, so that the entry is to be played again."""


def is_python(name: str) -> bool:
    """Whether this is a Python file's name."""
    return name.lower().endswith(".py")


def too_slow(assignment: Assignment) -> str:
    """The message for an entry that breaks the time limit."""
    return (
        f"Stopped: one run took more than {assignment.seconds:g} seconds of processor time. It is "
        "stuck in a loop, or too slow for this assignment."
    )


def play(
    entry: Entry, contest: Contest, scratch: str, referee: Connection, questions: Connection
) -> None:
    """In a new process, make an entry's runs, and send the referee its outcome piece by piece."""
    _isolate(scratch)
    go_on_in_a_child(referee, questions)
    threading.Thread(target=_say_where, args=(entry, scratch, questions), daemon=True).start()
    assignment, where = contest.assignment, ""
    try:
        _warm_up(contest, [None])
        sources = _unpack(entry, home := Path(scratch))
        own = [*dict.fromkeys((home / file).parent for file in sources), home]
        helpers = Helpers(own, contest.folder, lambda f, x: referee.send(Outcome(helpers={f: x})))
        load = functools.partial(_method, entry, assignment, sources, home, helpers)
        referee.send(Clock(charged=True))
        _seed_shared_generators(contest.seed)
        extended = [x for x in load().mro() if x in assignment.offered.values()]
        referee.send(Clock(charged=False))
        _warm_up(contest, extended[:1])
        referee.send(Clock(charged=True))
        seeds = enumerate(run_seeds(contest.seed, 0, assignment.runs).tolist(), 1)
        for label, (number, run_seed) in itertools.product(assignment.settings, seeds):
            start, where = _processor_seconds(), ""
            helpers.unload()
            _seed_shared_generators(run_seed)
            method = load()  # Loaded anew, so that no run learns from another.
            scenario = assignment.scenario(label, method)
            where = f" (run {number}" + f", {label}" * (len(assignment.settings) > 1) + ")"
            model = assignment.model(setup=scenario, run_seed=run_seed)
            model.run_model()
            value = model.metrics()[assignment.metric]
            if value is None or not math.isfinite(value):
                raise InputError(f"The run gave no {assignment.metric}.")
            sees = str(method.sees) if issubclass(method, Learner) else ""
            if _processor_seconds() - start > assignment.seconds:
                referee.send(Outcome(message=too_slow(assignment)))
                break
            referee.send(Outcome([float(value)], sees))
    except BaseException as error:  # An entry may even call exit().
        place = _place(entry, scratch, [*traceback.walk_tb(error.__traceback__)][::-1])
        what = described(error).replace(scratch + os.sep, "")[:_MOST_CHARACTERS]
        referee.send(Outcome(message=place + what + where))
    threading.Event().wait()  # The referee ends this process, once it has found its children.


def _warm_up(contest: Contest, methods: Iterable[Any]) -> None:
    """Play built-in methods, so that their imports and compiling are done. None is the default."""
    assignment, Compiled.compile_after = contest.assignment, 0.0
    for method, label in itertools.product(methods, assignment.settings):
        with contextlib.suppress(InputError):  # The entry's own run will show whether it matters.
            scenario = assignment.scenario(label, method)
            (model := assignment.model(setup=scenario, run_seed=contest.seed)).step()
            enough = time.process_time() + _WARM_UP_SECONDS
            while model.running and time.process_time() < enough:
                model.step()
            model.metrics()
    Compiled.compile_after = math.inf  # Nothing is compiled in the entry's own time.
    gc.freeze()  # Or a run would pay for searching all of our objects for garbage.


def _seed_shared_generators(seed: int) -> None:
    """For an entry that draws from Python's or NumPy's own generator."""
    random.seed(seed)
    np.random.seed(seed % 2**32)


def _processor_seconds() -> float:
    """The time of this process and its children, without those that are still running."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _isolate(folder: str) -> None:
    """Discard what an entry prints, run it in a temporary folder, and limit it to one core."""
    # Ignore Ctrl-C here: the referee handles it, and ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(folder)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    # Python's own streams may be tied to a Windows console, or lack the letters of a name.
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="ignore")
    threadpool_limits(1)
    # A loop that prints lets go of Python's lock every millisecond, and takes it straight back.
    # With the usual interval of 5 ms, the thread of `_say_where` might then never get its turn.
    sys.setswitchinterval(1e-4)


def _unpack(entry: Entry, home: Path) -> dict[str, str]:
    """Write an entry's files to `home`, and return the text of those that could hold its class.

    They are the least nested Python files that define a subclass, and any that plainly extends a
    learner or a rule. So a script is not run.
    """
    texts = {}
    for file, content in entry.files:
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        (home / file).write_bytes(content)
        if is_python(file):
            with naming(file):
                texts[file] = as_text(content, MOST_SOURCE_BYTES)
    files = [file for file, text in texts.items() if _SUBCLASS.search(text)] or list(texts)
    depth = min((file.count("/") for file in files), default=0)
    return {
        file: texts[file]
        for file in files
        if file.count("/") == depth or _METHOD.search(texts[file])
    }


def _method(
    entry: Entry, assignment: Assignment, sources: dict[str, str], home: Path, helpers: Helpers
) -> Any:
    if not entry.file:
        return assignment.offered[entry.name]
    with LEARNERS.on_loan() as learners, RULES.on_loan() as rules:
        ran = {
            file: run_source("entry", file, text, ".".join(Path(file).parent.parts))
            for file, text in sources.items()
        }
    # If one of these files imports another, its classes extend those of the imported copy.
    modules = [helpers.imported(home / file) or module for file, module in ran.items()]
    method = _handed_in(modules, {*learners, *rules}, assignment.base)
    if objection := assignment.objection(method):
        raise InputError(objection)
    if issubclass(method, Learner):
        return blindfolded(method, entry.name)
    method.name = entry.name
    return method


def _handed_in(modules: list[ModuleType], registered: set[Any], base: type) -> Any:
    """The one class that an entry offers. A class that its others extend is only a helper."""
    own = {
        x: Path(str(module.__file__)).name
        for module in modules
        for x in vars(module).values()
        if isinstance(x, type) and x.__module__ == module.__name__ and issubclass(x, base)
    }
    meant = (own.keys() & registered) or own
    found = {x for x in own if issubclass(x, tuple(meant))}
    found = (found & registered) | {x for x in found if own.keys().isdisjoint(x.__subclasses__())}
    if len(found) != 1:
        names = ", ".join(sorted(f"{x.__name__} in {own[x]}" for x in found))
        raise InputError(
            f"An entry needs exactly one class that extends {base.__name__}. "
            + (f"This one has {names}. Register only the one to be graded." if found else NO_CLASS)
        )
    return found.pop()


def _place(entry: Entry, scratch: str, innermost_first: Iterable[tuple[FrameType, int]]) -> str:
    """The last line of the student's own files that was running, if any was."""
    for frame, line in innermost_first:
        file = Path(frame.f_code.co_filename.removeprefix(scratch + os.sep)).as_posix()
        if file in dict(entry.files):
            return f"{file}, line {line}: "
    return ""


def _say_where(entry: Entry, scratch: str, questions: Connection) -> None:
    """Before the referee stops an entry, it asks which line is running."""
    with contextlib.suppress(EOFError, OSError):
        questions.recv()
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        questions.send(_place(entry, scratch, traceback.walk_stack(frame)))
    if sys.platform == "win32":  # Elsewhere, this process's parent does it.
        end_with_the_referee()
