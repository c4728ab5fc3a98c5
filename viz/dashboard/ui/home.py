"""The first page: a network at work, and the lessons."""

from typing import Any

import solara

from coordlab.model import MODELS
from coordlab.viz.dashboard.desk import Desk
from coordlab.viz.dashboard.ui.elements import Message, tag, upload
from coordlab.viz.dashboard.ui.lesson import lesson_link
from coordlab.viz.dashboard.ui.model_page import use_channel, use_run
from coordlab.viz.dashboard.viewer import Viewer
from coordlab.viz.lessons import BUILT_IN, lesson_files
from coordlab.viz.web import vue

_NUMBERS = {name: k for k, name in enumerate(lesson_files(BUILT_IN), 1)}


@vue("lab", "Showpiece")
def _Showpiece(run: Any, event_request: Any, event_tell: Any) -> None: ...


@solara.component
def _Player(viewer: Viewer, desk: Desk) -> Any:
    run = use_run(desk, 0) | {"speed": 4}
    request, player = use_channel(viewer)
    player[:] = [_Showpiece(run=run, event_request=request, event_tell=desk.notice.tell)]
    return player[0]


@solara.component
def Home(viewer: Viewer, desk: Desk) -> Any:
    """The first page. `desk` holds the run of the network that plays at the top."""
    lessons = viewer.site.lessons
    with tag("main.home") as main:
        with tag("section.hero"):
            with tag("div"):
                tag("h1", "Agents that learn whom to work with")
                tag(
                    "p",
                    "Watch a team find out who must coordinate, and an organisation rewire itself "
                    "around its work. Pause, look inside any agent, and change the world.",
                )
                with tag("div.inline"):
                    lesson_link(*next(iter(lessons.items())), "a.lead", "Start the first lesson")
                    to = viewer.session, viewer.notice, viewer.load_lesson
                    upload("Load a lesson file", [".toml"], *to)
                Message(viewer.notice)
            _Player(viewer, desk)
        with tag("nav.lessons", aria_label="Lessons"):
            for name, lesson in lessons.items():
                kind = tag("small", f"{_NUMBERS.get(name, 'Yours')} · {MODELS[lesson.model].title}")
                lesson_link(name, lesson, "a.card", kind, tag("h2", lesson.title), lesson.question)
    return main
