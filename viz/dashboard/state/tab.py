"""One browser tab: which page it is on, and what it keeps from page to page."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import solara

from coordlab.agents.errors import quoted, unknown
from coordlab.model import MODELS, InputError
from coordlab.model.formats.text import as_text
from coordlab.viz.dashboard.runs import kept_uploads
from coordlab.viz.dashboard.runs.messages import Settings
from coordlab.viz.dashboard.runs.session import Session
from coordlab.viz.dashboard.runs.uploads import TAKES_FILES
from coordlab.viz.dashboard.server.faults import explain
from coordlab.viz.dashboard.server.site import Site
from coordlab.viz.dashboard.state.lesson_page import LessonPage
from coordlab.viz.dashboard.state.links import read_link, unused
from coordlab.viz.dashboard.state.model_page import ModelPage
from coordlab.viz.dashboard.state.notice import Notice, shows_errors
from coordlab.viz.dashboard.state.sweep_page import SweepPage
from coordlab.viz.lessons import read_lesson

_FIRST_PAGE = Settings("task-network", [{"n_agents": 30, "degree": 4, "window": 40}], 1)


class Visit(NamedTuple):
    """What the browser says when it opens a page."""

    address: str = ""
    number: int = 0
    """Counts the pages that the tab has opened."""
    origin: str = ""
    play: bool = False
    lesson: str | None = None
    """The text of a lesson that was loaded from a file."""
    form: Mapping[str, str] = {}
    """What the Experiments form held before a reload."""
    key: str = ""
    """A random text that the tab keeps through a reload, and by which it finds its uploads."""


class Opened(NamedTuple):
    """What the tab shows: a page, or why it cannot be opened."""

    path: str | None = None
    visit: Visit = Visit()
    page: ModelPage | SweepPage | None = None
    error: str = ""


class Tab:
    """One browser tab."""

    def __init__(self, site: Site) -> None:
        self.site, self.session, self.notice = site, Session(site), Notice()
        self.sweep_page = SweepPage(self.session, self.notice)
        self.opened = solara.reactive(Opened())
        self.entry = solara.reactive(None)
        """An address and a lesson's text, which the tab is to add to its history and open."""
        self._key = ""

    def close(self) -> None:
        """End the session. The uploads are kept for a while, as the tab may be reloading."""
        if self._key:
            kept_uploads.keep(self._key, self.session.uploads)
        self.session.close()

    def visit(self, visit: Visit) -> None:
        """Open the page at the tab's address."""
        parts = urlsplit(visit.address)
        path, query = parts.path.strip("/"), dict(parse_qsl(parts.query, keep_blank_values=True))
        self.notice.tell()
        self.session.leave_queue()
        if visit.key and not self._key:
            self._key = visit.key[:100]
            self.session.uploads = kept_uploads.uploads_of(self._key, self.session.uploads)
        try:
            if path == "experiments" or not (path or "lesson" in query):
                opened = Opened(path, visit, self._page_without_settings(path, visit))
                if query:
                    self.notice.tell(f"This page does not use {quoted(', '.join(query))}.")
            else:
                page = self._model_page(path, visit)
                opened = Opened(page.kind.name, visit, page)
        except Exception as error:
            opened = Opened(path, visit, error=explain(error))
        with self.site.page_turns.take():
            self.opened.set(opened)  # Solara builds the page now.

    def _page_without_settings(self, path: str, visit: Visit) -> ModelPage | SweepPage:
        if path == "experiments":
            self.session.close_run()
            self.sweep_page.open(visit.origin, visit.form)
            return self.sweep_page
        return ModelPage(self.session, self.notice, self.session.start(_FIRST_PAGE))

    def _model_page(self, path: str, visit: Visit) -> ModelPage:
        if path and path not in MODELS:
            raise unknown("page", path, [*MODELS, "experiments"])
        own = read_lesson("lesson", visit.lesson.encode()) if visit.lesson else None
        link = read_link(visit.address, self.site.lessons, own)
        # A link may ask for a far step at once, so it is better refused now than on the way there.
        run = self.session.start(link.settings, timed=True)
        lesson = own or self.site.lessons.get(link.lesson or "")
        if not lesson or lesson.model != link.settings.model:
            page = ModelPage(self.session, self.notice, run)
        else:
            page = LessonPage(self.session, self.notice, run, lesson, link)
            page.show_step(page.now, visit.play)
            page.predict(link.answer)
        step, play = link.step or 0, visit.play
        if link.step is None and isinstance(page, LessonPage):
            step, play = page.screen.step, page.screen.playing
        page.show(page.now.run, step, play, page.screen.view._replace(**link.view))
        self.notice.tell(" ".join([*run.notes, *unused(visit.address, link, run, lesson)]))
        return page

    @shows_errors
    def load_lesson(self, name: str, content: bytes) -> None:
        """Open a teacher's own lesson file."""
        self.session.uploads.check(name, content)
        lesson, after = read_lesson(name, content), self.opened.peek().visit.number
        self.site.limits.check_lesson(name, lesson)
        self.entry.set({"address": f"/{lesson.model}", "lesson": as_text(content), "after": after})

    def missing_files(self) -> list[str]:
        """The files that the page's link names, but that this viewer has not uploaded."""
        query = dict(parse_qsl(urlsplit(self.opened.peek().visit.address).query))
        return self.session.uploads.missing(
            value for key, value in query.items() if key.removeprefix("b.") in TAKES_FILES
        )

    @shows_errors
    def supply(self, wanted: str, file: str, content: bytes) -> None:
        """Take a file in place of a missing one, and open the link again."""
        visit = self.opened.peek().visit
        parts = urlsplit(visit.address)
        with self.session.uploads.add(
            file, content, dict(parse_qsl(parts.query)).values()
        ) as known:
            query = [(k, known if x == wanted else x) for k, x in parse_qsl(parts.query, True)]
            self.visit(visit._replace(address=f"{parts.path}?{urlencode(query)}"))
            if (opened := self.opened.peek()).error and not self.missing_files():
                self.opened.set(opened._replace(visit=visit))  # The page asks again.
                raise InputError(f"{file[:255]} does not fit this link.")
