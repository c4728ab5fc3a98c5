"""One viewer's state on the server, and the requests that the page may make of it."""

import base64
import functools
import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, validate_call

from coordlab.experiments import Experiment, Results
from coordlab.experiments.storage.writing import to_csv
from coordlab.experiments.sweeps import SweepFile
from coordlab.model import MODELS, InputError, model_type
from coordlab.model.core.parameters import Plain, checked_seed
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.formats.toml import read_toml
from coordlab.viz.dashboard.background import Background, Backgrounds, Present
from coordlab.viz.dashboard.faults import explained
from coordlab.viz.dashboard.hosts import Host
from coordlab.viz.dashboard.lab import Encoded, Lab, bands
from coordlab.viz.dashboard.limits import ALONE, MAX_TEXT, Limits, fingerprint, seconds
from coordlab.viz.dashboard.links import read_link
from coordlab.viz.dashboard.side import Message
from coordlab.viz.dashboard.uploads import Uploads
from coordlab.viz.lessons import BUILT_IN, Lesson, lesson_files, load_lessons, read_lesson

_MOST_SWEEP_SETTINGS = 40

Which = Annotated[int, Field(ge=0, le=1)]
Step = Annotated[int, Field(ge=0)]
Numbers = Annotated[list[int], Field(min_length=1, max_length=2)]
Target = tuple[Which, Literal["agent", "edge", "token"], Numbers]


@dataclass
class Site:
    """What all viewers of a server share."""

    limits: Limits = ALONE
    lessons: dict[str, Lesson] = field(default_factory=lambda: load_lessons(BUILT_IN))
    folder: Path | None = None
    """Where parameters may name files. None on a server, whose viewers may read nothing."""
    hosts: Sequence[Host] = field(default_factory=lambda: [Host()])
    backgrounds: Backgrounds = field(default_factory=Backgrounds)


class Session:
    """Each `on_*` method is a request. Nothing runs between requests, but background work."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._lab: Lab | None = None
        self.host = site.hosts[0]
        self._hosting = ExitStack()
        self.uploads = Uploads(site.limits)
        self._background: Background | None = None

    def answer(self, request: Message) -> str:
        """Reply to `{"id", "name", "args"}` in JSON, with the id and a `result` or an `error`."""
        try:
            with explained():
                result = Encoded.of(self._handle(request["name"], request["args"]))
            return f'{{"id":{json.dumps(request["id"])},"result":{result}}}'
        except InputError as error:
            return json.dumps({"id": request["id"], "error": str(error)})

    def _handle(self, name: str, arguments: Message) -> object:
        try:
            return getattr(self, f"on_{name}")(**arguments)
        except ValidationError:
            raise InputError(
                "The page sent a request that the server cannot read. Reload the page."
            ) from None

    @property
    def lab(self) -> Lab:
        """The model on the page."""
        if self._lab is None:
            raise InputError("No model is open. Reload the page.")
        return self._lab

    def close(self) -> None:
        """Let go of the model, and stop background work."""
        self.on_cancel()
        self._hosting.close()
        self._lab = None

    def on_site(self) -> Message:
        """What the header and the home page list."""
        return {
            "models": {name: kind.title for name, kind in MODELS.items()},
            "lessons": {name: lesson.model_dump() for name, lesson in self.site.lessons.items()},
            "numbered": list(lesson_files(BUILT_IN)),
            "uploadBytes": self.site.limits.upload_bytes,
        }

    def on_resume(self) -> Message:
        """Show the model that is already open."""
        return self.lab.opened()

    @validate_call
    def on_open(self, address: str) -> Message:
        """Restore the run that a link describes."""
        link = read_link(address, self.site.lessons)
        opened = self.start(link.model, link.sides, link.seed)
        return opened | {"lesson": link.lesson, "goTo": link.step}

    @validate_call
    def on_configure(
        self,
        model: str,
        sides: Annotated[list[dict[str, Plain]], Field(min_length=1, max_length=2)],
        seed: int | str | None,
    ) -> Message:
        """Start afresh with these values. With no seed, one is drawn."""
        return self.start(model, sides, fresh_seed() if seed is None else seed)

    def start(self, model: str, sides: list[dict[str, Any]], seed: object) -> Message:
        """Build a model for each side. If anything is refused, the old ones stay."""
        kind = model_type(model)
        scenarios = [kind.prepare(self.uploads.filled_in(x), self.site.folder) for x in sides]
        for scenario in scenarios:
            self.uploads.remember(scenario)
        build = functools.partial(Lab, scenarios, checked_seed(seed), self.site.limits)
        leaving = self._lab and self.host
        host = min(self.site.hosts, key=lambda each: len(each.tickets) - (each is leaving))
        with ExitStack() as hosting:
            lab = hosting.enter_context(host.opened(build))
            opened = lab.opened()
            self.close()
            self._lab, self.host, self._hosting = lab, host, hosting.pop_all()
        return opened

    @validate_call
    def on_upload(self, name: Annotated[str, Field(max_length=255)], content: str) -> str:
        """Keep a problem or graph file in memory. Returns the name by which parameters know it."""
        return self.uploads.add(name, content)

    @validate_call
    def on_lesson(self, name: str, content: str) -> Message:
        """Open a teacher's own lesson file."""
        lesson = read_lesson(name, self.uploads.decode(name, content))
        return self.start(lesson.model, lesson.sides, lesson.seed) | {
            "ownLesson": lesson.model_dump()
        }

    @validate_call
    def on_advance(
        self,
        count: Annotated[int, Field(ge=1, le=50)],
        stride: Annotated[int, Field(ge=1)],
        until: Step,
        target: Target | None = None,
    ) -> Encoded:
        """The next frames, and a look inside the selected thing after the last."""
        return self.lab.advance(count, stride, until, target)

    @validate_call
    def on_step(self, until: Step, target: Target | None = None) -> Encoded:
        """One step, which as a click waits for no turn."""
        return self.lab.advance(1, 1, until, target)

    def on_pause(self) -> None:
        """Nothing to do here. Like any click, it takes back steps that still wait for a turn."""

    @validate_call
    def on_seek(self, step: Step) -> Message:
        """Rewind or skip ahead."""
        return self.lab.seek(step)

    @validate_call
    def on_inspect(self, target: Target | None) -> Any:
        """Look inside an agent, an edge or a token."""
        return self.lab.inspect(target)

    @validate_call
    def on_intervene(
        self, action: Annotated[str, Field(max_length=100)], side: Which | None = None
    ) -> Message:
        """Act on one side, or on both."""
        reply = self.lab.intervene(action, side)
        self.on_cancel()
        return reply

    @validate_call
    def on_download(
        self, what: Literal["data", "graph", "picture", "python"], side: Which
    ) -> Message:
        """A file about one side's run."""
        name, content = self.lab.download(what, side)
        return {"name": name, "content": base64.b64encode(content).decode()}

    def on_many_runs(self) -> Message:
        """Start computing means and intervals for the charts."""
        experiment = self.lab.many_runs()
        key = repr(([fingerprint(case.scenario) for case in experiment.cases], experiment.seed))
        return self._follow(key, experiment, bands)

    @validate_call
    def on_sweep(
        self,
        text: Annotated[str, Field(max_length=MAX_TEXT)],
        origin: Annotated[str, Field(pattern=r"^https?://[^/\s]+$")],
    ) -> Message:
        """Start a small sweep. Its report links back to this server."""
        limits = self.site.limits
        experiment = SweepFile.parse(read_toml(text.encode())).experiment(
            None, _MOST_SWEEP_SETTINGS
        )
        for case in experiment.cases:
            limits.check(case.scenario)
        each = [seconds(case.scenario, experiment.in_batches(case)) for case in experiment.cases]
        slow = experiment.runs * sum(each) > limits.sweep_seconds or max(each) > limits.band_seconds
        if slow or experiment.total_runs > 200_000 or experiment.series:
            raise InputError(
                "This sweep is too large for the dashboard. Lower runs or steps, drop series, or "
                "use 'coordlab sweep'."
            )

        def present(results: Results) -> Message:
            from coordlab.viz.reports import experiment_report  # matplotlib is slow to load.

            return {
                "report": experiment_report(results, origin),
                "summary": to_csv(results.summary),
                "drawnSeed": results.manifest["seed"] if drawn else None,
            }

        if drawn := experiment.seed is None:
            experiment = replace(experiment, seed=fresh_seed())
        return self._follow(repr((text, origin, experiment.seed)), experiment, present)

    def _follow(self, key: str, experiment: Experiment, present: Present) -> Message:
        self.on_cancel()
        self._background = self.site.backgrounds.follow(key, experiment, present)
        return self.on_poll()

    def on_poll(self) -> Message:
        """How the background work stands."""
        return self._background.poll() if self._background else {"state": "cancelled"}

    def on_cancel(self) -> None:
        """Stop following the background work. A viewer has one piece of it at most."""
        if self._background:
            self.site.backgrounds.leave(self._background)
        self._background = None
