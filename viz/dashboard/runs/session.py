"""The one way from a viewer's pages to that viewer's run, files and background work."""

import contextlib
import json
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any, Concatenate, ParamSpec, TypeVar

from coordlab.experiments import Experiment
from coordlab.model import InputError, model_type
from coordlab.model.core.parameters import checked_seed
from coordlab.model.core.scenario import Scenario
from coordlab.viz.claims import Claim
from coordlab.viz.dashboard.runs.many_runs import Bands, Report, bands, on_many_seeds
from coordlab.viz.dashboard.runs.messages import Request, RunInfo, Settings
from coordlab.viz.dashboard.runs.recording import share_key
from coordlab.viz.dashboard.runs.run import Run, joined
from coordlab.viz.dashboard.runs.sweep_plan import SweepPlan
from coordlab.viz.dashboard.runs.uploads import Uploads
from coordlab.viz.dashboard.server.experiments import Background, Follower
from coordlab.viz.dashboard.server.faults import explain
from coordlab.viz.dashboard.server.limits import Limits
from coordlab.viz.dashboard.server.site import Site
from coordlab.viz.dashboard.server.workers import ENDED, Worker

P = ParamSpec("P")
T = TypeVar("T")
_runs: dict[str, Run] = {}
"""In a worker, the open runs by their tickets. The next three functions run there."""


def _open(ticket: str, sides: list[Scenario[Any]], seed: int, limits: Limits) -> RunInfo:
    info = (run := Run(sides, seed, limits)).describe(ticket)
    _runs[ticket] = run
    return info


def _apply(ticket: str, function: Callable[..., T], *args: Any, **named: Any) -> T:
    if ticket not in _runs:
        raise InputError(ENDED)
    return function(_runs[ticket], *args, **named)


def _close(ticket: str) -> None:
    if run := _runs.pop(ticket, None):
        run.closed = True


class Session:
    """A viewer's one open run. The component that holds the player sets `send`, for the replies."""

    def __init__(self, site: Site) -> None:
        self.site, self.worker, self.uploads = site, site.workers[0], Uploads(site.limits)
        self.run: RunInfo | None = None
        self.send: Callable[[str], None] = lambda _: None
        self.bands, self.claim, self.sweep = Follower(), Follower(), Follower()
        self._waiting: Request | None = None
        self._busy, self._thread = threading.Lock(), ThreadPoolExecutor(1)

    def prepare(self, model: str, values: Mapping[str, Any]) -> Scenario[Any]:
        """Check one side's settings, which may name uploads, and refuse those past a cap."""
        return self.site.limits.prepare(
            model_type(model), self.uploads.filled_in(values), self.site.folder
        )

    def start(self, settings: Settings, timed: bool = False) -> RunInfo:
        """Build a model for each side. If that fails, the old run stays.

        A run is stopped when it has used up its time. With `timed`, one that would is refused now.
        """
        self.leave_queue()
        limits, seed, ticket = self.site.limits, checked_seed(settings.seed), uuid.uuid4().hex
        sides = [self.prepare(settings.model, side) for side in settings.sides]
        worker = self._choose_worker(key := share_key(sides[0], seed, limits))
        worker.runs[ticket] = key
        try:
            for side in sides if timed else ():
                worker.call(limits.check_time, side)
            run = worker.call(_open, ticket, sides, seed, limits)
        except Exception:
            del worker.runs[ticket]
            raise
        self.close_run(keep_bands=bool(self.run and self.run.settings == run.settings))
        self.run, self.worker = run, worker
        for side in sides:
            self.uploads.remember(side)
        return run

    def _choose_worker(self, key: str | None = None) -> Worker:
        """The worker that has the run with this key already, or else the least busy one."""
        leaving = self.run and self.worker
        having = [x for x in self.site.workers if key and key in list(x.runs.values())]
        worker = min(having or self.site.workers, key=lambda x: len(x.runs) - (x is leaving))
        worker.start()
        return worker

    def ask(
        self, function: Callable[Concatenate[Run, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        """Call a function of the open run, such as one of its methods, in the run's worker."""
        if self.run is None:
            raise InputError("No model is open. Reload the page.")
        return self.worker.call(partial(_apply, self.run.ticket, function, *args, **named))

    def intervene(
        self, run: RunInfo, shown: int, action: str, side: int | None, then: int
    ) -> tuple[RunInfo, int]:
        """Change the open run: see `Run.intervene`."""
        self.leave_queue()
        self.run, step = self.ask(Run.intervene, run, shown, action[:200], side, then)
        self.bands.leave()
        return self.run, step

    def close_run(self, keep_bands: bool = False) -> None:
        """Let go of the models, and of the many runs of their settings."""
        run, self.run = self.run, None
        if not keep_bands:
            self.bands.leave()
        if run:
            del self.worker.runs[run.ticket]
            with contextlib.suppress(InputError):  # The worker has ended.
                self.worker.call(_close, run.ticket)

    def close(self) -> None:
        """Make no more steps, and stop following all background work."""
        self._thread.shutdown(wait=False)
        self.close_run()
        self.claim.leave()
        self.sweep.leave()

    # The player's requests

    def receive(self, request: Request) -> None:
        """Queue a request for frames, and answer any other at once.

        Any request but a look inside takes the waiting one out of the queue, since steps that were
        asked for before a click must not be made after it.
        """
        if request.name != "inspect":
            self.leave_queue()
        if request.name == "frames":
            self._waiting = request
            self._thread.submit(self._answer_in_turn, request)
            return
        with self._busy:
            reply = self.answer(request)
        self.send(reply)

    def leave_queue(self) -> None:
        """Answer the waiting request with null, or let it finish if its turn has begun."""
        with self._busy:
            request, self._waiting = self._waiting, None
        if request:
            self.send(json.dumps({"id": request.id, "result": None}))

    def _answer_in_turn(self, request: Request) -> None:
        with self.worker.turns.take(), self._busy:
            if self._waiting is not request:
                return
            self._waiting, reply = None, self.answer(request)
        self.send(reply)  # After the turn, so that a slow connection holds up nobody else.

    def answer(self, request: Request) -> str:
        """The reply as JSON: the request's `id`, and a `result` or an `error`."""
        try:
            current = self.run and self.run.id == request.run
            result = self.ask(Run.answer, request) if current else "null"
        except Exception as error:
            return json.dumps({"id": request.id, "error": explain(error)})
        return joined({"id": json.dumps(request.id), "result": result})

    # Background work

    def many_runs(
        self, follower: Follower, settings: Settings, claim: Claim | None = None
    ) -> Background[Bands]:
        """Start computing means and intervals for the charts, and perhaps the test of a claim."""
        sides = [self.prepare(settings.model, side) for side in settings.sides]
        runs = self.worker.call(on_many_seeds, sides, settings.seed, claim, self.site.limits)
        return follower.follow(runs, partial(bands, claim), claim)

    def read_sweep(self, text: str, trials: int | None = None) -> tuple[Experiment, float]:
        """A sweep file's experiment, which may name uploads, and the seconds that it would take."""
        plan, seconds = self._plan(text, trials)
        return plan.experiment, seconds

    def start_sweep(self, text: str, origin: str, trials: int | None = None) -> Background[Report]:
        """Start a small sweep, with `trials` of tuning. Its report links back to `origin`."""
        plan, _ = self._plan(text, trials)
        present = partial(plan.report, origin)
        return self.sweep.follow(plan.experiment, present, (text, origin, trials), plan.run)

    def _plan(self, text: str, trials: int | None) -> tuple[SweepPlan, float]:
        plan = SweepPlan(text, trials, self.uploads.filled_in)
        worker, check = self._choose_worker(), self.site.limits.check_sweep
        return plan, fmean(worker.call(check, x) for x in (plan.experiment, *plan.extremes()))
