"""The Solara application: every route shows the same widget, which reads its own address."""

import json
import warnings
from collections.abc import Callable
from typing import Any

import ipyvue.VueTemplateWidget
import solara
import solara.checks
import solara.server.settings

from coordlab.model import MODELS
from coordlab.viz.dashboard.session import Site
from coordlab.viz.dashboard.turns import Turns
from coordlab.viz.dashboard.widget import Dashboard

site = Site()
"""`serve` replaces it before the first viewer comes."""

# Send nothing anywhere, also under a plain `solara run`.
solara.server.settings.telemetry.mixpanel_enable = False
solara.checks.should_perform_solara_check = lambda: False
solara.server.settings.theme.title = "Coordlab"
solara.server.settings.theme.show_banner = False
warnings.filterwarnings("ignore", "Cookies with samesite=none")  # About iframes; we use none.


def _events_only(handle: Callable[..., None]) -> Callable[..., None]:
    """ipyvue lets a browser import any module and call into it. Viewers may only send events."""

    def guarded(self: Any, widget: Any, content: dict[str, Any], buffers: Any) -> None:
        if set(content) <= {"event", "data"}:
            handle(self, widget, content, buffers)

    return guarded


_events = ipyvue.VueTemplateWidget.Events
_events._handle_event = _events_only(_events._handle_event)


class _Viewer(Dashboard):
    def __init__(self, **traits: Any) -> None:
        super().__init__(site, **traits)
        self._turns = Turns(self.session, self.reply)

    def vue_request(self, request: str) -> None:
        self._turns.receive(json.loads(request))

    def close(self) -> None:
        self._turns.close()
        super().close()


@solara.component
def Page() -> Any:  # noqa: N802
    """Each browser gets a widget, and so a model, of its own."""
    return _Viewer.element()


@solara.component
def Bare(children: list[Any]) -> Any:  # noqa: N802
    """No app bar: the widget draws the whole page."""
    return solara.Div(children=children)


routes = [
    solara.Route("/", component=Page, layout=Bare, label="Coordlab"),
    *(solara.Route(path, component=Page, label="Coordlab") for path in (*MODELS, "experiments")),
]
