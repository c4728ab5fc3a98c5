"""A model's page: the player, and the tabs beside it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import solara
import solara.lab

from coordlab.viz.camera import encoded
from coordlab.viz.dashboard.desk import Desk
from coordlab.viz.dashboard.downloads import FILES
from coordlab.viz.dashboard.guide import Guide
from coordlab.viz.dashboard.lab import Message as Run
from coordlab.viz.dashboard.ui.elements import (
    Inspector,
    Message,
    Progress,
    button,
    saver,
    tag,
    use_finished,
)
from coordlab.viz.dashboard.ui.interventions import TOOL_HINTS, Interventions
from coordlab.viz.dashboard.ui.lesson import LessonTab, focus
from coordlab.viz.dashboard.ui.settings import Settings
from coordlab.viz.dashboard.viewer import Viewer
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
    "Page ↓ ↑": "next or previous step of a lesson",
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
    event_turn: Any,
) -> None: ...


@vue("inspector", "Link")
def _Link(desk: str, event_copied: Any) -> None: ...


def use_run(desk: Desk, visit: int) -> Run:
    """What a player needs to know of the desk's run."""
    state = desk.state.value
    changes = [state.run["number"], state.cue]
    return solara.use_memo(lambda: desk.for_player() | {"visit": visit}, changes)  # type: ignore[no-any-return]


def use_channel(viewer: Viewer) -> tuple[Any, Any]:
    """Connect a player to the viewer. Returns a handler for its requests, and a list.

    Put the player's element in the list, so that the answers can be sent to it.
    """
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
            inspecting=desk.inspecting,
            embedded=embedded,
            event_request=request,
            event_moved=desk.moved,
            event_tell=desk.notice.tell,
            event_restart=desk.restart,
            event_picked=desk.picked,
            event_turn=desk.turn if isinstance(desk, Guide) else None,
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
def _Inspect(board: str) -> Any:
    keys = "\n".join(f"{key}\t{meaning}" for key, meaning in _KEYS.items())
    hint = "Click an agent, an edge or a token to look inside."
    return tag("div", Inspector(desk=board), tag("p.hint.keys", f"{hint}\n\n{keys}"))


@solara.component
def _Download(desk: Desk, text: str, ending: str, make: Callable[[], bytes | None]) -> Any:
    run = desk.state.value.run
    # A new message also renews the button, which would otherwise keep waiting after a failure.
    anew = [run["number"], desk.notice.state.value]
    content = solara.use_memo(lambda: partial(make), anew)
    return saver(text, f"{run['model']}-seed{run['seed']}{ending}", content)


@solara.component
def _Save(desk: Desk, board: str, embedded: bool) -> Any:
    run, many = desk.state.value.run, desk.state.value.many
    finished = use_finished(many)
    with tag("div") as main:
        for side in range(len(run["sides"])):
            tag("h3", f"{desk.side_name(side)}Download")
            with tag("div.inline"):
                for what, text in FILES.items():
                    _Download(
                        desk, text, f"{'-b' * side}.{what}", partial(desk.download, what, side)
                    )
        tag("h3", "The whole run")
        with tag("div.inline"):
            _Download(desk, "Playable page (HTML)", ".html", desk.as_page)
        tag("p.hint", "One file that plays this run without a server, for a course site or slides.")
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
        **({"Lesson": lambda: LessonTab(desk, board)} if isinstance(desk, Guide) else {}),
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
    """A model's page. `visit` counts the pages that the tab has opened.

    An `embedded` page, as in a notebook, does not change the browser's address.
    """
    selector = "main.lab"
    if isinstance(desk, Guide) and desk.lesson.steps and desk.state.value.tab == "Lesson":
        selector += f".guided.on-{focus(desk)}"
    with tag(selector) as main:
        _Player(viewer, desk, visit, embedded)
        _ManyRuns(desk)
        _Sidebar(desk, str(id(viewer)), embedded)
    return main
