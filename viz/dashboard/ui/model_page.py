"""A model's page: the player, and the tabs beside it."""

import itertools
import json
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import solara
import solara.lab

from coordlab.viz.camera import encoded
from coordlab.viz.dashboard.desk import Desk
from coordlab.viz.dashboard.downloads import FILES
from coordlab.viz.dashboard.lab import Message as Run
from coordlab.viz.dashboard.ui import words
from coordlab.viz.dashboard.ui.elements import Message, Progress, button, saver, tag, use_finished
from coordlab.viz.dashboard.ui.interventions import TOOL_HINTS, Interventions
from coordlab.viz.dashboard.ui.settings import Settings
from coordlab.viz.dashboard.viewer import Viewer
from coordlab.viz.lessons import Lesson
from coordlab.viz.web import vue

_KEYS = {
    "Space": "play or pause",
    "→ ←": "one step on or back",
    "R": "reset",
    "N": "new seed",
    "A": "inspect the next agent",
    "E": "inspect its next edge",
    "K": "inspect the next token",
    "U": "use the chosen tool on that",
    "+ -": "zoom",
    "T": "light or dark",
    "Esc": "let go",
}


@vue("lab", "Lab")
def _Lab(
    run: Run,
    desk: str,
    bands: str,
    tool: str,
    held: Any,
    due: bool,
    inspecting: bool,
    embedded: bool,
    event_request: Any,
    event_moved: Any,
    event_tell: Any,
    event_restart: Any,
    event_picked: Any,
) -> None: ...


@vue("inspector", "Inspector")
def _Inspector(desk: str) -> None: ...


@vue("inspector", "Link")
def _Link(desk: str, event_copied: Any) -> None: ...


def lesson_link(name: str, lesson: Lesson, selector: str, *children: Any) -> Any:
    """It starts to play when it is followed."""
    return tag(selector, *children, href=f"/{lesson.model}?lesson={quote(name)}", data_play="")


def use_run(desk: Desk, visit: int) -> Run:
    """What a player needs to know of the desk's run."""
    run = desk.state.value.run

    def describe() -> Run:
        screen, name = desk.screen, desk.lesson_name
        return {key: value for key, value in run.items() if key != "fields"} | {
            "step": screen.step,
            "playing": screen.playing,
            "speed": screen.speed,
            "view": {key: getattr(screen, key) for key in desk.usual},
            "usual": desk.usual,
            "visit": visit,
            "pauseAt": desk.lesson and desk.lesson.pause_at,
            "address": run["address"] + (f"&lesson={quote(name)}" if name else ""),
            "captions": [words.caption(run, side) for side in range(len(run["sides"]))],
            "legend": {k: text for each in run["backdrops"] for k, text in each["legend"].items()},
            "marks": sorted({step for side in run["sides"] for step, _ in side["events"]}),
        }

    return solara.use_memo(describe, [run["number"]])  # type: ignore[no-any-return]


def use_channel(viewer: Viewer) -> tuple[Any, Any]:
    """A handler for a player's requests, and a list to put its element in, for the answers."""
    player = solara.use_memo(list, [])

    def connect() -> None:
        widget = solara.get_widget(player[-1])
        viewer.send = lambda answer: widget.send({"method": "reply", "args": [answer]})

    solara.use_effect(connect, [])
    return lambda text: viewer.turns.receive(json.loads(text)), player


@solara.component
def _Player(viewer: Viewer, desk: Desk, visit: int, embedded: bool) -> Any:
    state, run = desk.state.value, use_run(desk, visit)
    result = use_finished(state.many) and state.many.result
    request, player = use_channel(viewer)
    player[:] = [
        _Lab(
            run=run,
            desk=str(id(viewer)),
            bands=solara.use_memo(lambda: encoded(result.sides if result else []), [result]),
            tool=TOOL_HINTS.get(state.tool, ""),
            held=state.held,
            due=state.due,
            inspecting=state.tab == "Inspect",
            embedded=embedded,
            event_request=request,
            event_moved=desk.moved,
            event_tell=desk.notice.tell,
            event_restart=desk.restart,
            event_picked=desk.picked,
        )
    ]
    return player[0]


@solara.component
def _ManyRuns(desk: Desk) -> Any:
    many = desk.state.value.many
    finished = use_finished(many)
    with tag("div.card.many") as main:
        button("Add many runs", desk.add_many_runs, disabled=bool(many and not many.error))
        if many and not finished:
            Progress(many)
        else:
            outcome = many and (many.result.verdict if many.result else many.error)
            tag("span.verdict", outcome or "One run can mislead.", role="status")
    return main


@solara.component
def _Lesson(desk: Desk) -> Any:
    lesson, lessons = desk.lesson, desk.session.site.lessons
    assert lesson
    with tag("div.lesson") as main:
        tag("h2", lesson.title)
        tag("p.question", lesson.question)
        for heading, text in ("Watch", lesson.watch), ("Try", lesson.try_this):
            if text:
                tag("h3", heading)
                tag("p", text)
        if lesson.claim:
            tag("details", tag("summary", "What many runs show"), tag("p", lesson.claim.text))
        if following := dict(itertools.pairwise(lessons)).get(desk.lesson_name or ""):
            lesson_link(following, lessons[following], "a", f"Next: {lessons[following].title}")
    return main


@solara.component
def _Inspect(board: str) -> Any:
    keys = "\n".join(f"{key}\t{meaning}" for key, meaning in _KEYS.items())
    hint = "Click an agent, an edge or a token to look inside."
    return tag("div", _Inspector(desk=board), tag("p.hint.keys", f"{hint}\n\n{keys}"))


@solara.component
def _Download(desk: Desk, what: str, side: int) -> Any:
    run = desk.state.value.run
    anew = [run["number"], desk.notice.state.value]  # Or the button would wait on after a failure.
    content = solara.use_memo(lambda: partial(desk.download, what, side), anew)
    return saver(FILES[what], f"{run['model']}-seed{run['seed']}{'-b' * side}.{what}", content)


@solara.component
def _Save(desk: Desk, board: str, embedded: bool) -> Any:
    run, many = desk.state.value.run, desk.state.value.many
    finished = use_finished(many)
    with tag("div") as main:
        for side in range(len(run["sides"])):
            tag("h3", f"{desk.side_name(side)}Download")
            tag("div.inline", *(_Download(desk, what, side) for what in FILES))
        if finished and many.result:
            saver("Many runs (CSV)", f"{run['model']}-many-runs.csv", many.result.curves)
        if not embedded:
            tag("h3", "Link to this moment")
            _Link(desk=board, event_copied=lambda _: desk.notice.tell("The link is copied.", True))
            tag(
                "p.hint",
                "It holds the settings, the seed and the interventions. It cannot hold an uploaded "
                "problem.",
            )
    return main


@solara.component
def _Sidebar(desk: Desk, board: str, embedded: bool) -> Any:
    tabs: dict[str, Callable[[], Any]] = {
        **({"Lesson": lambda: _Lesson(desk)} if desk.lesson else {}),
        "Settings": lambda: Settings(desk),
        "Inspect": lambda: _Inspect(board),
        "Intervene": lambda: Interventions(desk),
        "Save": lambda: _Save(desk, board, embedded),
    }
    names, current = list(tabs), desk.state.value.tab

    def choose(index: int) -> None:
        if names[index] != desk.now.tab:
            desk.update(tab=names[index], tool="", held=None)

    with tag("aside.card.sidebar") as main:
        with solara.lab.Tabs(names.index(current), on_value=choose, grow=True):
            for name in names:
                solara.lab.Tab(name)
        tag("div.tab-body", tabs[current](), role="tabpanel", tabindex=0, aria_label=current)
        Message(desk.notice)
    return main


@solara.component
def ModelPage(viewer: Viewer, desk: Desk, visit: int = 0, embedded: bool = False) -> Any:
    """`visit` counts the tab's pages. An `embedded` one leaves the address alone."""
    with tag("main.lab") as main:
        _Player(viewer, desk, visit, embedded)
        _ManyRuns(desk)
        _Sidebar(desk, str(id(viewer)), embedded)
    return main
