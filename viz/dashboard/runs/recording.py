"""One run of a model, from which any number of viewers can ask for any step."""

import copy
import dataclasses
import math
import pickle
import threading
import time
import weakref
from collections import deque
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cachetools import LRUCache

from coordlab.experiments.storage.own_code import own_classes
from coordlab.model import InputError, LabModel
from coordlab.model.core import progress
from coordlab.model.core.events import Event, format_events, parse_events
from coordlab.model.core.scenario import Scenario
from coordlab.viz.camera import Camera, Picture, encoded, row
from coordlab.viz.dashboard.server.limits import Limits, fingerprint
from coordlab.viz.layout import Layout

_MOST_LIVE = 4
_MOST_BYTES = 12_000_000  # For each cache: pictures, inspections and saved models.
_LEAST_SECONDS = 0.04  # The least time spent on stepping between two saves of a model.
_SKIPPED = "Skipped:"


def _is_plain(scenario: Scenario[Any]) -> bool:
    """Whether a scenario is free of a user's own code, which might not survive being pickled."""
    problem = scenario.own_problem
    return not (
        own_classes(scenario) or scenario.problem_function or (problem and problem.function)
    )


def share_key(scenario: Scenario[Any], seed: int, limits: Limits) -> str | None:
    """A key that is equal for identical runs, so that a room's viewers can share one recording.

    It is None outside a room, and for a run with a user's own problem, graph or code.
    """
    if not limits.room or scenario.own_problem or scenario.brought or not _is_plain(scenario):
        return None
    return repr((fingerprint(scenario), scenario.chosen(), seed))


def with_optional_events(scenario: Scenario[Any], but_at: Container[int] = ()) -> Scenario[Any]:
    """The scenario with events that are skipped if refused, but for those at the steps `but_at`."""
    events = parse_events(scenario.params.events)
    marked = [x if x.step in but_at else dataclasses.replace(x, optional=True) for x in events]
    return scenario.with_events(format_events(marked)) if events else scenario


class Recording:
    """Gives a run at any step, by stepping on from a model that is at an earlier step.

    This works because the seed decides the run. A recording keeps a few live models, pickled models
    from along the way, and the latest pictures. Viewers of the same run share all of these.
    """

    def __init__(self, scenario: Scenario[Any], seed: int, limits: Limits) -> None:
        self.scenario, self.seed, self._limits = scenario, seed, limits
        self.events = parse_events(scenario.params.events)
        self.last_step: int = scenario.params.steps
        self.rows: list[str] = []
        self.notices: dict[int, str] = {}
        """Why an event was skipped, by its step."""
        self.outcomes: dict[int, str] = {}
        """By an event's place in `events`: who left or joined, or that it was skipped and why."""
        self.rewinds = _is_plain(scenario)
        """Whether models are saved. If not, an earlier step is replayed from step 0."""
        self.shared = False
        """Whether a second viewer has opened this run."""
        self._looks: LRUCache[tuple[object, ...], str] = LRUCache(_MOST_BYTES, len)
        self._lock = threading.RLock()
        self._live: list[Camera] = []
        self._saved: LRUCache[int, bytes] = LRUCache(_MOST_BYTES, len)
        self._pictures: LRUCache[tuple[int, int], Picture] = LRUCache(_MOST_BYTES, _weight)
        self._first: Layout | None = None
        self._unsaved, self._between_saves = 0.0, _LEAST_SECONDS
        self._used = 0.0  # The processor time of the steps so far, not counting replays.
        self._paces = deque([0.0], 10)
        """The latest steps' times. The least shows early that a run cannot end in its time."""

    def nearest(self, step: int) -> int:
        """The latest step up to this one that can be had without stepping."""
        with self._lock:
            if (own := min(step, self.last_step)) in (starts := self._starts()):
                return step
            return max((each for each in starts if each <= own), default=0)

    def skipped(self, step: int) -> list[int]:
        """The step of each intervention up to this step that was skipped."""
        events = (self.events[k] for k, x in list(self.outcomes.items()) if x.startswith(_SKIPPED))
        return [event.step for event in events if event.step <= step]

    def has_picture(self, step: int, gap: int) -> bool:
        """Whether this picture is cached, so that no model has to be stepped for it."""
        return (step, gap) in self._pictures

    def picture(self, step: int, gap: int) -> Picture:
        """The picture of a step, with the tokens that ended in the `gap` steps before it.

        For a step after the end of the run, it is the picture of the last step.
        """
        with self._lock:
            if not (found := self._pictures.get((step, gap))):
                with self.at(step) as camera:
                    found = self._pictures[step, gap] = camera.picture(gap)
            return found

    def look(self, step: int, kind: str, numbers: Sequence[int], common: bool) -> str:
        """As JSON, the inspection of an agent, an edge or a token.

        Getting a model to the step is the costly part. So at a `common` step, which other viewers
        will look at too, all agents are inspected at once and the results are cached.
        """
        key = step, kind, *numbers
        with self._lock:
            if found := self._looks.get(key):
                return found
        with self.at(step) as camera:
            for number in (
                camera.model.labels() if common and self.shared and kind == "agent" else ()
            ):
                if (step, kind, number) not in self._looks:
                    self._looks[step, kind, number] = encoded(camera.model.inspect(kind, [number]))
            return encoded(camera.model.inspect(kind, numbers))

    @contextmanager
    def at(self, step: int) -> Iterator[Camera]:
        """Lend a camera whose model is at this step. Other viewers wait until it is given back."""
        with self._lock:
            step = min(step, self.last_step)
            camera = self._take(step)
            while camera.model.steps < step and camera.model.running:
                self._step(camera)
            self._live = [*self._live, camera][-(_MOST_LIVE if self.rewinds else 1) :]
            yield camera

    def model(self, step: int) -> LabModel[Any]:
        """The Mesa model at a step."""
        with self.at(step) as camera:
            return camera.model

    def branch(self, step: int, action: str) -> "Recording":
        """The run with an intervention at this step, and without any that were to come later."""
        with self.at(step) as camera:
            model, most = camera.model, self.scenario.model.most_agents[self._limits.room]
            adds = self.scenario.intervention(Event.parse(0, action).kind).adds_agent
            if adds and len(model.graph) >= most:
                raise InputError(f"The dashboard takes at most {most} agents.")
            outcome = _intervene(model, action)
            self._live.remove(camera)
        model.scheduled.clear()
        twin = Recording(
            self.scenario.with_events(format_events(model.events)), self.seed, self._limits
        )
        twin._first, twin._live, twin.rows = self._first, [camera], self.rows[: model.steps + 1]
        made = [x for k, x in list(self.outcomes.items()) if self.events[k].step <= step]
        twin.outcomes = dict(enumerate([*(x for x in made if not x.startswith(_SKIPPED)), outcome]))
        twin._save(camera)
        return twin

    def _starts(self) -> set[int]:
        return {*self._saved, *(camera.model.steps for camera in self._live)}

    def _take(self, step: int) -> Camera:
        """A camera whose model is at this step, or at the nearest earlier step that is kept.

        The model is taken out of the list of live models, so that one that fails in a step is not
        used again.
        """
        start = max((each for each in self._starts() if each <= step), default=None)
        for camera in self._live:
            if camera.model.steps == start:
                self._live.remove(camera)
                return camera
        if start is not None:
            return pickle.loads(self._saved[start])  # type: ignore[no-any-return]  # noqa: S301
        model = self.scenario.model(setup=self.scenario, run_seed=self.seed)
        self._first = self._first or Layout(model)
        self._settle(model)
        self._save(camera := Camera(model, copy.copy(self._first)))
        return camera

    def _step(self, camera: Camera) -> None:
        began, is_new = time.thread_time(), camera.model.steps + 1 == len(self.rows)
        needed = self._used + min(self._paces) * (self.last_step - camera.model.steps)
        with progress.listening(self._limits.step_watch(needed if is_new else 0)):
            camera.model.step()
        if is_new:
            self._paces.append(time.thread_time() - began)
            self._used += self._paces[-1]
        camera.follow()
        self._settle(camera.model)
        self._unsaved += time.thread_time() - began
        if self._unsaved > self._between_saves:
            self._save(camera)

    def _settle(self, model: LabModel[Any]) -> None:
        """Apply the due events and record the step's row.

        The model would apply the events at the start of its next step. Applying them now lets the
        picture of this step show them.
        """
        while model.scheduled and model.scheduled[0].step <= model.steps:
            place, event = len(self.events) - len(model.scheduled), model.scheduled.popleft()
            try:
                self.outcomes[place] = _intervene(model, event.action)
            except InputError as error:
                self.outcomes[place] = f"{_SKIPPED} {error}"
                if not event.optional:
                    self.notices[model.steps] = (
                        f"The event '{event}' was refused. {error} The run goes on without it."
                    )
        if model.steps == len(self.rows):
            self.rows.append(row(model, model.steps))
        if not model.running:
            self.last_step = model.steps

    def _save(self, camera: Camera) -> None:
        began, self._unsaved = time.thread_time(), 0.0
        try:
            if self.rewinds:
                self._saved[camera.model.steps] = pickle.dumps(camera)
        except (RecursionError, ValueError):  # A large network, or too many bytes for the cache.
            self.rewinds, self._between_saves = False, math.inf
        else:
            self._between_saves = max(_LEAST_SECONDS, 5 * (time.thread_time() - began))


_shared: weakref.WeakValueDictionary[str, Recording] = weakref.WeakValueDictionary()
_sharing = threading.Lock()


def recording_of(scenario: Scenario[Any], seed: int, limits: Limits) -> Recording:
    """The recording that another viewer has of this run, or else a new one."""
    own, key = Recording(scenario, seed, limits), share_key(scenario, seed, limits)
    with _sharing:
        found = _shared.setdefault(key, own) if key else own
    found.shared |= found is not own
    return found


def _intervene(model: LabModel[Any], action: str) -> str:
    """Make an intervention, and say which agents left or joined by it."""
    before = set(model.members)
    model.intervene(action)
    moves = [(x, "left" if x in before else "joined") for x in before ^ model.members.keys()]
    return " ".join(f"Agent {model.agent_ids.label(x)} {move}." for x, move in moves)


def _weight(picture: Picture) -> int:
    return min(_MOST_BYTES, len(picture.moving) + len(picture.structure) // 4)
