"""What one viewer watches: one or two sides of a model, on one seed. It lives in a worker."""

import json
import math
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from coordlab.model import InputError, LabModel
from coordlab.model.core import progress
from coordlab.model.core.events import Event, format_events
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.snapshot import Journey, in_words
from coordlab.model.formats.graphs import GRAPH_SUFFIXES
from coordlab.viz import camera, chart_lines
from coordlab.viz.camera import encoded
from coordlab.viz.dashboard.runs.messages import Request, RunInfo, Settings, SideInfo, Target
from coordlab.viz.dashboard.runs.recording import recording_of
from coordlab.viz.dashboard.server.limits import Limits

SLICE_SECONDS = 0.1
"""The time after which a request stops stepping the model.

It is short, so that a click is answered soon and the work stops when a tab is closed.
"""
_MOST_DRAWN = 400_000
"""The most agents in all pictures of a film. A larger run skips some steps' pictures."""
_MOST_JOURNEYS = 50_000
"""The most tokens of a side for which a film has the path and the reasons."""


class Run:
    """Side A, and side B when comparing. Each side is a `Recording`."""

    def __init__(self, scenarios: Sequence[Scenario[Any]], seed: int, limits: Limits) -> None:
        self.kind, self.seed, self.limits = scenarios[0].model, seed, limits
        self.recordings = [recording_of(scenario, seed, limits) for scenario in scenarios]
        self.closed, self._served = False, 0

    @property
    def last_step(self) -> int:
        """The last step of the side that runs longer."""
        return max(recording.last_step for recording in self.recordings)

    @property
    def _rewinds(self) -> bool:
        return all(recording.rewinds for recording in self.recordings)

    def models(self, step: int) -> list[LabModel[Any]]:
        """Each side's Mesa model at a step."""
        return [recording.model(step) for recording in self.recordings]

    def describe(self, ticket: str = "") -> RunInfo:
        """The run at its start."""
        models, scenarios = self.models(0), [each.scenario for each in self.recordings]
        backdrops = list(map(camera.backdrop, models))
        notes = [note for x in scenarios for note in x.notes]
        notes += [f"{who} does not use {k}." for x in scenarios for k, who in x.ignored().items()]
        return RunInfo(
            ticket=ticket,
            notes=list(dict.fromkeys(notes)),
            title=self.kind.title,
            unit=chart_lines.unit(models[0]),
            speed=self.kind.speeds[self.limits.room],
            batch_seconds=1.6 if self.limits.room and self._rewinds else 0.6,
            columns=list(map(camera.columns, models)),
            usual=camera.View(next(iter(backdrops[0].modes)), charts=chart_lines.usual(models[0])),
            **self._changing(0, backdrops),
        )

    def _changing(self, step: int, backdrops: Sequence[camera.Backdrop]) -> dict[str, Any]:
        """The fields of the `RunInfo` that an intervention changes."""
        values, sides = [], []
        for recording, backdrop in zip(self.recordings, backdrops, strict=True):
            scenario = recording.scenario
            values.append({k: value for k, value in scenario.chosen().items() if value != ""})
            resolved = scenario.for_run(self.seed).params.plain()
            events = [(event.step, event.action) for event in recording.events]
            source = scenario.brought.source if scenario.brought else ""
            file = source * source.lower().endswith(GRAPH_SUFFIXES)
            about = scenario.own_events(), scenario.idle(), file
            sides.append(SideInfo(resolved, scenario.sight(), events, backdrop, *about))
        return {
            "id": uuid.uuid4().hex,
            "settings": Settings(self.kind.name, values, self.seed),
            "sides": sides,
            "first_frame": self._frames(Request(steps=[step])),
            "last_step": self.last_step,
            "charts": chart_lines.charts(self.models(step)),
        }

    def answer(self, request: Request) -> str:
        """As JSON, the frames, the look inside, or the step at which to pause."""
        if request.name == "pause":
            return str(self.acting_step(request.steps[0]))
        if request.name == "inspect":
            return self._inspect(self.acting_step(request.steps[0]), request.target, common=False)
        return self._frames(request)

    def acting_step(self, shown: int) -> int:
        """The step at which a click acts, if the screen is at the step `shown`.

        The player fetches frames ahead of the screen. If going back would mean replaying from step
        0, a click acts at the last step that was fetched.
        """
        return shown if self._rewinds else self._served

    def _frames(self, request: Request) -> str:
        """The frames of as many steps as there is time for, and a look at the last of them."""
        deadline, steps = time.monotonic() + SLICE_SECONDS, request.steps
        frames, structures = list[str](), dict[str, str]()
        for wanted in steps:
            self._served = self._approach(wanted, request.gap, deadline)
            if frames and self._served < wanted and self._rewinds:
                # Send no frame of an in-between step: no other viewer could reuse its picture.
                break
            frames.append(self._frame(step := self._served, request.gap, structures))
            if step >= self.last_step or time.monotonic() > deadline:
                break
        new = {k: text for k, text in structures.items() if k not in request.known}
        parts = self._parts(frames, new, request.rows, step)
        if step == min(steps[-1], self.last_step) or not self.limits.room:
            parts["inspection"] = self._inspect(step, request.target, common=len(steps) > 1)
        return joined(parts)

    def film(self) -> tuple[str, int]:
        """As JSON, the frames of the whole run, and the number of steps from each to the next."""
        # A second run leaves this one's models where the viewer has them.
        spare = Run([each.scenario for each in self.recordings], self.seed, self.limits)
        agents = sum(len(model.members) for model in spare.models(0))
        every = max(1, math.ceil(agents * self.last_step / _MOST_DRAWN))
        frames, structures, step = list[str](), dict[str, str](), -1
        journeys: list[dict[int, Journey]] = [{} for _ in self.recordings]
        while step < spare.last_step:
            if self.closed:
                raise InputError("The page was not saved, because the run changed in the meantime.")
            step = spare._approach(len(frames) * every, min(3, every), math.inf)
            frames.append(spare._frame(step, min(3, every), structures))
            for known, recording in zip(journeys, spare.recordings, strict=True):
                if drawn := json.loads(recording.picture(step, min(3, every)).moving)["tokens"]:
                    numbers = {x[0] for x in drawn if x[0] in known or len(known) < _MOST_JOURNEYS}
                    with recording.at(step) as lens:
                        known |= lens.model.journeys(numbers)
            progress.report(step / spare.last_step)
        parts = spare._parts(frames, structures, [0, 0], step)
        return joined(parts | {"journeys": encoded(journeys)}), every

    def _approach(self, step: int, gap: int, deadline: float) -> int:
        """Step the sides together towards `step` until time is up. Returns the step reached."""
        behind = [each for each in self.recordings if not each.has_picture(step, gap)]
        while (reached := min((each.nearest(step) for each in behind), default=step)) < step:
            for recording in behind:
                if recording.nearest(step) == reached:
                    recording.model(reached + 1)
            if time.monotonic() > deadline:
                return min(reached + 1, self.last_step)
        return min(step, self.last_step)

    def _frame(self, step: int, gap: int, structures: dict[str, str]) -> str:
        """One step's frame. The structures that it refers to are added to `structures`."""
        pictures = [recording.picture(step, gap) for recording in self.recordings]
        structures |= {x.digest: x.structure for x in pictures}
        notices = [x for y in self.recordings for x in list(y.notices.items()) if x[0] <= step]
        about = {"step": step, "last": self.last_step, "notice": max(notices, default=[0, ""])[1]}
        about["skipped"] = [recording.skipped(step) for recording in self.recordings]
        if step >= self.last_step:
            about["results"] = list(map(_result, self.models(step)))
        sides = ",".join(f'["{x.digest}",{x.moving}]' for x in pictures)
        return joined({"sides": f"[{sides}]", "about": encoded(about)})

    def _parts(
        self, frames: list[str], structures: dict[str, str], rows: list[int], step: int
    ) -> dict[str, str]:
        added = (x.rows[count : step + 1] for x, count in zip(self.recordings, rows, strict=False))
        return {
            "frames": f"[{','.join(frames)}]",
            "structures": joined(structures),
            "rows": "[" + ",".join(f"[{','.join(each)}]" for each in added) + "]",
        }

    def _inspect(self, step: int, target: Target | None, common: bool) -> str:
        if target is None or target[0] >= len(self.recordings):
            return "null"
        return self.recordings[target[0]].look(step, *target[1:], common)

    def examples(self, shown: int) -> dict[str, str]:
        """An example of each intervention that a side takes at this step. Side A's come first."""
        sides = [model.example_interventions() for model in self.models(self.acting_step(shown))]
        return sides[0] | sides[-1] | sides[0]

    def history(self) -> list[list[str]]:
        """Each side's interventions, with what came of those that the run has reached."""
        return [
            [
                f"{event.step}: {event.action}" + (f". {x}" if (x := side.outcomes.get(k)) else "")
                for k, event in enumerate(side.events)
            ]
            for side in self.recordings
        ]

    def intervene(
        self, info: RunInfo, shown: int, action: str, only: int | None, then: int
    ) -> tuple[RunInfo, int]:
        """Intervene on one side, or on both. It is an error only if every chosen side refuses.

        Returns the run `then` steps later, with notes on what was left out, and the step acted at.
        """
        which = range(len(self.recordings)) if only is None else [only]
        step, notes, dropped = self.acting_step(shown), [], list[Event]()
        for k in which:
            before = self.recordings[k]
            try:
                self.recordings[k] = before.branch(step, action)
            except InputError as error:
                notes.append(f"{'AB'[k]}: {error}" if len(self.recordings) > 1 else str(error))
            else:
                dropped += [event for event in before.events if event.step > step]
        if len(notes) == len(which):
            raise InputError(" ".join(notes))
        if later := format_events(list(dict.fromkeys(dropped)))[:200]:
            notes.append(f"Later interventions were dropped: {later}. Undo restores them.")
        changed = self._changing(step + then, [side.backdrop for side in info.sides])
        return info._replace(notes=notes, **changed), step


def joined(parts: Mapping[str, str]) -> str:
    """A JSON object of values that are JSON already."""
    return "{" + ",".join(f'"{name}":{text}' for name, text in parts.items()) + "}"


def _result(model: LabModel[Any]) -> str:
    name = model.metric_names[0]
    value, label = model.row[name], in_words(name, model.words, model.setup.minimise)
    if value is None:
        return f"{label}: none"
    return f"{label}: {value:{',.0f' if 1000 <= abs(value) < 1e15 else '.4g'}}"
