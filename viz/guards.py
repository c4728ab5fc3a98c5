"""What holds for every page that shows one of our components, whoever serves it."""

import functools
import mimetypes
import os
import sys
from typing import Any

import ipyvue.VueTemplateWidget
import solara.checks
import solara.server.settings
import solara.server.telemetry
import solara.settings

from coordlab.viz.other_sites import refusing_other_sites

_handle_event = ipyvue.VueTemplateWidget.Events._handle_event


def _events_only(self: Any, widget: Any, content: dict[str, Any], buffers: Any) -> None:
    """ipyvue lets a browser import any module and call into it. Viewers may only send events."""
    if set(content) <= {"event", "data"}:
        _handle_event(self, widget, content, buffers)


@functools.cache
def install() -> None:
    """Send nothing to the internet, take only events from a browser, and refuse other sites."""
    for ending, kind in (".js", "javascript"), (".css", "css"):
        mimetypes.add_type(f"text/{kind}", ending)  # Windows' registry may say text/plain.
    solara.server.settings.telemetry.mixpanel_enable = False
    solara.server.telemetry.jupyter_start = lambda: None  # It ignores that setting.
    solara.checks.should_perform_solara_check = lambda: False
    solara.checks.should_perform_jupyter_check = lambda: False
    ipyvue.VueTemplateWidget.Events._handle_event = _events_only
    if server := sys.modules.get("solara.server.starlette"):  # Jupyter guards its own server.
        # An asset that is not installed is not fetched either, unless the user names a source.
        solara.settings.assets.cdn = os.environ.get("SOLARA_ASSETS_CDN", "offline:")
        # `solara run` loads a page too late for `add_middleware`, but before the first request.
        for route in server.routes:
            route.app = refusing_other_sites(route.app)
