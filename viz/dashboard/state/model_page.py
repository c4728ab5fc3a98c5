"""The state of a model's page, and what each control does. The components in `ui` draw it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import solara

from coordlab.model import InputError, model_type
from coordlab.model.core.events import format_events, parse_events
from coordlab.model.core.parameters import Description, checked_seed
from coordlab.model.core.randomness import fresh_seed
from coordlab.model.core.words import field_name
from coordlab.viz.camera import View
from coordlab.viz.chart_lines import Band
from coordlab.viz.dashboard.runs import downloads
from coordlab.viz.dashboard.runs.many_runs import Bands
from coordlab.viz.dashboard.runs.messages import RunInfo, Screen, Settings, Values
from coordlab.viz.dashboard.runs.run import Run
from coordlab.viz.dashboard.runs.saved_page import saved_page
from coordlab.viz.dashboard.runs.session import Session
from coordlab.viz.dashboard.runs.uploads import TABLES, TAKES_FILES
from coordlab.viz.dashboard.server.experiments import Background
from coordlab.viz.dashboard.state.notice import Notice, shows_errors
from coordlab.viz.words import in_brief

T = TypeVar("T")


def applies(field: Description, values: Mapping[str, Any]) -> bool:
    """Whether a form shows a parameter, given the methods (such as the learner) in `values`.

    A sweep may list several methods. The parameter is then shown if any of them uses it.
    """

    def chosen(slot: str) -> list[Any]:
        return values[slot] if isinstance(values[slot], list) else [values[slot]]

    own = all(
        any(x in methods for x in chosen(slot)) for slot, methods in field["only_with"].items()
    )
    return own and field["name"] not in ("events", "collect_agents")


def _entries(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that are set, with an entry for each intervention in place of `events`."""
    events = (f"the intervention '{x}'" for x in parse_events(values.get("events", "")))
    return {k: x for k, x in values.items() if k != "events" and x != ""} | {x: x for x in events}


class Click(NamedTuple):
    """A click on a side's graph: the nearest agent's number, and the edge's ends and kind."""

    side: int
    agent: int | None = None
    edge: Sequence[int] | None = None
    line: str | None = None


class Form(NamedTuple):
    """What one side's settings will run as."""

    values: Values
    """All parameters, with defaults and derived values."""
    idle: Collection[str] = ()
    error: str = ""
    """Why they cannot run yet, as when tasks wait for their staff."""


@dataclass(frozen=True)
class State:
    """All that the page's components depend on."""

    run: RunInfo
    draft: list[Values]
    """Each side's settings as the form shows them. They take effect on Reset."""
    seed: object
    due: bool = False
    """Whether the draft has edits that are not running yet."""
    side: int = 0
    tab: str = "Settings"
    tool: str = ""
    held: tuple[int, int] | None = None
    """While a link is being drawn, the side and the agent that was clicked first."""
    past: tuple[tuple[Sequence[str], int], ...] = ()
    """For each intervention that can be undone, each side's events before it, and its step."""
    many: Background[Bands] | None = None
    predicted: str | None = None
    """In a lesson, the outcome that the student expects of `many`."""
    place: int = 0
    """In a lesson, which of its steps, from 0."""
    cue: int = 0
    """Counts the times that a lesson has told the player what to show."""


def _fresh(run: RunInfo, **kept: Any) -> State:
    draft = [{k: x for k, x in side.items() if k != "events"} for side in run.settings.sides]
    return State(run, draft, run.settings.seed, **kept)


class ModelPage:
    """The page of a run that the session has just started."""

    def __init__(self, session: Session, notice: Notice, run: RunInfo) -> None:
        self.session, self.notice, self.kind = session, notice, model_type(run.settings.model)
        self.parameters = self.kind.parameters_type
        self.fields = session.site.limits.fields(self.kind)
        self.id = run.ticket
        """The name under which the page's widgets share what is selected, in the browser."""
        self.screen = Screen(run.usual, run.speed)
        self.state: solara.Reactive[State] = solara.reactive(_fresh(run))
        self.reached = solara.reactive((run.id, 0))
        """The run and the step of the last frame that the player has reported."""
        notice.tell(" ".join(run.notes))

    def for_player(self) -> dict[str, Any]:
        """What the player needs to know of the run."""
        return self.now.run.for_player(self.screen)

    @property
    def now(self) -> State:
        """The present state. Reading it here does not make a component redraw when it changes."""
        return cast(State, self.state.peek())

    def update(self, **changes: Any) -> None:
        """Change the state, and so the page."""
        self.state.set(replace(self.now, **changes))

    def show(self, run: RunInfo, step: int, play: bool, view: View) -> None:
        """Say where the player is to open. A layout or chart that the run lacks is ignored."""
        layout = view.layout if view.layout in run.sides[0].backdrop.modes else run.usual.layout
        charts = [name for name in view.charts if name in run.charts][:4] or run.usual.charts
        view = view._replace(layout=layout, charts=charts)
        self.screen = Screen(view, self.screen.speed, min(step, run.last_step), play)

    def moved(self, run_id: str, screen: Screen, reached: int = 0) -> None:
        """Hear from the player what is on screen, and how far it is on its way to that step."""
        if run_id == self.now.run.id:
            self.screen = screen
            self.reached.set((run_id, reached))

    # Giving back what an edit removes

    @shows_errors
    def _restore(self, state: State, screen: Screen) -> None:
        self.notice.tell()
        if state.run is self.now.run:
            self.update(draft=state.draft, due=state.due)
            return
        run, self.screen = self.session.start(state.run.settings), replace(screen, playing=False)
        self.state.set(replace(state, run=run, many=None, cue=self.now.cue + 1))

    def _work(self) -> list[dict[str, Any]]:
        """For each side, all that a viewer may have entered."""
        sides = zip(self.now.draft, self.events(), strict=True)
        return [_entries(x | {"events": events, "seed": self.now.seed}) for x, events in sides]

    @contextmanager
    def _undoable(
        self, replaced: Collection[str] = (), spare: Sequence[Mapping[str, Any]] = ({},)
    ) -> Iterator[None]:
        """Say which values and interventions the block removes, and offer them back.

        The parameters in `replaced` count as removed even if they only get another value. The
        values in `spare`, for each side, are not the viewer's work.
        """
        before, undo = self._work(), partial(self._restore, self.now, replace(self.screen))
        self.notice.tell()
        yield
        after, lost = self._work(), dict[str, str]()
        for side, own in enumerate(before):
            left, given = after[: side + 1][-1], _entries(spare[: side + 1][-1])
            for name, value in own.items():
                gone = name not in left or (name in replaced and left[name] != value)
                if gone and given.get(name) != value:
                    text = name if name == value else f"{field_name(name)} = {in_brief(value)}"
                    lost[text] = lost.get(text, "") + "AB"[side]
        named = [x if len(on) == len(before) else f"{x} (side {on})" for x, on in lost.items()]
        self.notice.removed(named, undo)

    # Settings

    def events(self) -> list[str]:
        """The interventions of each running side, as text."""
        return [side.get("events", "") for side in self.now.run.settings.sides]

    def form(self) -> Form:
        """What the chosen side will run as after Reset."""
        draft, run = self.now.draft[self.now.side], self.now.run
        try:
            scenario = self.session.prepare(self.kind.name, draft)
        except InputError as error:
            return Form(run.sides[self.now.side].resolved | draft, error=str(error))
        return Form(scenario.for_run(checked_seed(self.now.seed)).params.plain(), scenario.idle())

    def _start(self, sides: list[Values], seed: object, step: int = 0) -> State:
        """Start another run, and return the page's state with it."""
        now, run = self.now, self.session.start(Settings(self.kind.name, sides, seed))
        self.notice.tell(" ".join(run.notes))
        self.screen.step, self.screen.playing = step, False
        side = min(now.side, len(sides) - 1)
        state = _fresh(run, side=side, tab=now.tab, place=now.place, cue=now.cue)
        same = run.settings == now.run.settings
        return replace(state, many=now.many, predicted=now.predicted) if same else state

    def _fitting(self, items: Sequence[T], values: Callable[[list[T]], Values]) -> list[T]:
        """The items that the model accepts together. `values` makes a side's settings of them."""

        def accepts(chosen: list[T]) -> bool:
            try:
                return bool(self.session.prepare(self.kind.name, values(chosen)))
            except InputError:
                return False

        # If the settings are refused without any item, then no item is to blame.
        if not items or accepts([*items]) or not accepts([]):
            return [*items]
        kept: list[T] = []
        for item in items:
            kept += [item] * accepts([*kept, item])
        return kept

    def _start_draft(self, draft: list[Values], seed: object) -> State:
        """Start a draft's settings, with those of the running interventions that fit them."""

        def wanted(side: Values, events: str) -> Values:
            kept = self._fitting(
                parse_events(events), lambda x: side | {"events": format_events(x)}
            )
            return side | {"events": format_events(kept)}

        sides = [wanted(side, self.events()[: k + 1][-1]) for k, side in enumerate(draft)]
        return self._start(sides, seed)

    @shows_errors
    def restart(self, new_seed: bool = False) -> None:
        """Go back to step 0, with the settings of the form."""
        seed = fresh_seed() if new_seed else self.now.seed
        with self._undoable():
            self.state.set(self._start_draft(self.now.draft, seed))

    def _changed(self, name: str, value: Any, tied: bool = True) -> list[Values]:
        """The draft after an edit. A value that the viewer could not correct goes if refused."""
        draft, side = list(self.now.draft), self.now.side
        others = self.parameters.tied_values(name, value, draft[side]) if tied else {}
        form = self.form()
        hidden = [
            x["name"] for x in self.fields if name in x["only_with"] or not applies(x, form.values)
        ]
        others = dict.fromkeys({*form.idle, *hidden} & draft[side].keys()) | others
        others.pop(name, None)
        values = (
            draft[side] | {k: "" if x is None else x for k, x in others.items()} | {name: value}
        )
        doubtful = [(k, x) for k, x in draft[side].items() if others.get(k, "") is None]
        draft[side] = values | dict(self._fitting(doubtful, lambda kept: values | dict(kept)))
        return draft

    def _editing(self, name: str) -> AbstractContextManager[None]:
        """Watch an edit. The old value is offered back too if it is a file or a list of edges."""
        old = self.now.draft[self.now.side].get(name)
        listed = [[x["default"], *x["choices"]] for x in self.fields if x["name"] == name]
        if name in TAKES_FILES and old not in listed[0]:
            return self._undoable([name])
        return self._undoable(spare=[{name: old}])

    def _apply(self, draft: list[Values], seed: int, at_once: bool) -> None:
        """Run a draft, or keep it for Reset. Raises InputError if it cannot run."""
        if at_once:
            self.state.set(self._start_draft(draft, seed))
            return
        side, running = self.now.side, _fresh(self.now.run)
        chosen = self.session.prepare(self.kind.name, draft[side]).chosen()
        draft = [*draft[:side], {k: x for k, x in chosen.items() if x != ""}, *draft[side + 1 :]]
        due = (draft, seed) != (running.draft, running.seed)
        self.update(draft=draft, seed=seed, due=due)

    @shows_errors
    def edit(self, name: str, value: Any) -> None:
        """Change a setting. It waits for Reset, unless the run is still paused at step 0.

        A refused value changes nothing. But staff and tasks come one at a time, so while they do
        not fit, edits wait in the form.
        """
        with self._editing(name):
            seed = checked_seed(value if name == "seed" else self.now.seed)
            draft = self.now.draft if name == "seed" else self._changed(name, value)
            try:
                self._apply(draft, seed, not (self.screen.step or self.screen.playing))
            except InputError as error:
                if name not in TABLES and not self.form().error:
                    raise InputError(f"{field_name(name)} is unchanged. {error}") from None
                self.update(draft=draft, seed=seed, due=True)
                self.notice.tell(str(error))

    @shows_errors
    def upload(self, name: str, file: str, content: bytes) -> None:
        """Restart with an uploaded file as a parameter's value. A refused file changes nothing.

        A new file may also change the settings that are tied to this parameter, but a newer copy of
        the same file leaves them alone.
        """
        uploads, now = self.session.uploads, self.now
        taken = [side.get(x) for side in now.draft for x in TAKES_FILES if x != name]
        before = [uploads.source(x.get(name), x.get("ids")) or x.get(name) for x in now.draft]
        if name in TABLES:
            self._use_table(name, known := uploads.add_table(name, file, content, taken))
        else:
            with uploads.add(file, content, taken) as known, self._editing(name):
                draft = self._changed(name, known, tied=known != now.draft[now.side].get(name))
                for k, side in enumerate(draft):
                    if before[k] == known != side.get(name):  # It holds the earlier file's edges.
                        unset = dict.fromkeys(self.parameters.tied_values(name, known, side), "")
                        draft[k] = side | unset | {name: known}
                self.state.set(self._start_draft(draft, now.seed))
        if before == [known, known] and not self.notice.state.peek()[0]:
            self.notice.tell(f"Both sides use the new {known}.", good=True)
        self.session.bands.leave()  # The file may have changed, though its name has not.
        self.update(many=None, predicted=None)

    def _use_table(self, name: str, file: str) -> None:
        """Staff and tasks come one at a time, so one that does not fit yet waits in the form."""
        with self._editing(name):
            draft = self._changed(name, file)
            try:
                self.state.set(self._start_draft(draft, self.now.seed))
            except InputError as error:
                self.update(draft=draft, due=True)
                self.notice.tell(f"{file} is kept, but cannot run yet. {error}")

    @shows_errors
    def compare(self) -> None:
        """Add a second side, or take it away."""
        draft = self.now.draft[:1] * (3 - len(self.now.draft))
        with self._undoable(self.now.draft[1] if len(draft) == 1 else ()):
            state = self._start_draft(draft, self.now.seed)
            self.state.set(replace(state, side=len(draft) - 1))

    # Interventions

    @shows_errors
    def intervene(self, action: str, side: int | None = None, then: int = 0) -> None:
        """Intervene at the step on screen, on one side or on both, and go `then` steps on."""
        before = self.events()
        run, step = self.session.intervene(self.now.run, self.screen.step, action, side, then)
        self.screen.step = step + then
        self.reached.set((run.id, step + then))
        self.update(run=run, past=(*self.now.past, (before, step)), many=None)
        if run.notes or then:
            self.notice.tell(" ".join(run.notes), undo=self.undo if run.notes else None)
        else:
            where = "" if side is None else self.side_name(side)
            made = self.session.ask(Run.history)[side or 0][-1]
            self.notice.tell(f"{where}Done at {run.unit} {made}", good=True)

    def interventions(self) -> tuple[dict[str, str], list[str]]:
        """An example of each intervention that the run takes now, and the list of its own."""
        run, (run_id, step) = self.now.run, self.reached.peek()
        with suppress(InputError):  # The player tells of a run that has failed.
            examples = self.session.ask(Run.examples, step if run_id == run.id else 0)
            sides = enumerate(self.session.ask(Run.history))
            return examples, [f"{self.side_name(k)}{run.unit} {x}" for k, own in sides for x in own]
        return {}, []

    def side_name(self, side: int) -> str:
        """What to put before a text about one side."""
        return f"{'AB'[side]} · " if len(self.now.run.sides) > 1 else ""

    def picked(self, click: Click | None) -> None:
        """Use the chosen tool on a click, or else open the inspector. None deselects the tool."""
        tool, held = self.now.tool, self.now.held
        if click is None or not tool:
            return self.update(tool="", held=None, tab="Inspect" if click else self.now.tab)
        (side, agent, edge, line), linking = click, tool in ("-", ">")
        second = linking and agent and held and held[0] == side
        self.update(held=(side, agent) if linking and agent and not second else None)
        if tool == "cut" and line == "follows":
            self.notice.tell(
                "Nothing was cut: this arrow only shows who watches whom. Click a link to cut it."
            )
        elif tool == "cut" and edge:
            self.intervene("cut #{}>#{}".format(*edge), side)
        elif tool == "remove" and agent:
            self.intervene(f"remove #{agent}", side)
        elif second and held:
            self.intervene(f"link #{held[1]}{tool}#{agent}", side)
        return None

    def _replay(self, events: Sequence[str], step: int, **more: Any) -> None:
        """Rebuild the run with other interventions. Edits in the form still wait for Reset."""
        _, sides, seed = self.now.run.settings
        sides = [side | {"events": own} for side, own in zip(sides, events, strict=True)]
        self.update(run=self._start(sides, seed, step).run, many=None, **more)

    @shows_errors
    def undo(self) -> None:
        """Take back the last intervention, and go to its step."""
        if self.now.past:
            return self._replay(*self.now.past[-1], past=self.now.past[:-1])
        # There is no undo history, so the events came with a link or from before a Reset.
        sides = list(map(parse_events, self.events()))
        last = max((each[-1] for each in sides if each), key=lambda event: event.step)
        events = [format_events(each[:-1] if last in each[-1:] else each) for each in sides]
        return self._replay(events, min(last.step, self.screen.step))

    @shows_errors
    def clear(self) -> None:
        """Start again with no interventions."""
        with self._undoable():
            self._replay([""] * len(self.now.run.sides), 0, past=())

    # Many runs, and files

    @shows_errors
    def add_many_runs(self) -> None:
        """Start many runs of these settings in the background, for the charts' means."""
        runs = self.session.many_runs(self.session.bands, self.now.run.settings)
        self.notice.tell()
        self.update(many=runs, predicted=None)

    @property
    def bands(self) -> Sequence[Band]:
        """Each side's means over many runs, once those have ended."""
        many = self.now.many
        return many.result.sides if many and many.result else ()

    @shows_errors
    def download(self, what: str, side: int) -> bytes | None:
        """The content of a file that `downloads` offers, for the step on screen."""
        band, names = self.bands[side] if self.bands else {}, self.session.uploads.names
        self.session.leave_queue()
        about = self.now.run.caption(side)
        return self.session.ask(downloads.make, what, side, self.screen, band, names, about)

    @shows_errors
    def as_page(self) -> bytes | None:
        """The whole run as one HTML file, which opens on what is on screen."""
        run, screen, bands = self.now.run, replace(self.screen, playing=False), self.bands
        return saved_page(run, *self.session.ask(Run.film), screen, bands)
