"""Serve the dashboard with uvicorn, for one person or for a room."""

import contextlib
import gc
import ipaddress
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvicorn

from coordlab.experiments.replay import LOCAL_DASHBOARD
from coordlab.model import GraphLearningModel, InputError, TaskNetworkModel
from coordlab.viz.dashboard.limits import ALONE, ROOM
from coordlab.viz.lessons import BUILT_IN, load_lessons

_SOLARA = {
    "SOLARA_APP": "coordlab.viz.dashboard.pages",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "False",
    "SOLARA_KERNEL_CULL_TIMEOUT": "5m",
    "SOLARA_KERNEL_MAX_COUNT": "300",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_ASSETS_PROXY": "True",
    "SOLARA_ASSETS_CDN": "offline:",  # An asset that is not installed is not fetched either.
}


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [urlsplit(LOCAL_DASHBOARD).port, 0] if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            reason = error.strerror
    raise InputError(f"Cannot listen on {host}: {reason}. Choose another --host or --port.")


def _addresses_to_share(listener: socket.socket) -> list[str]:
    host = listener.getsockname()[0]
    if not ipaddress.ip_address(host).is_unspecified:
        return [host]
    found = [
        each.address
        for card in psutil.net_if_addrs().values()
        for each in card
        if each.family == socket.AF_INET
    ]
    return [each for each in found if not ipaddress.ip_address(each).is_loopback] or [
        socket.gethostname()
    ]


def _warm_up() -> None:
    """Compile the engine, or load it from the cache, before the first viewer needs it."""
    TaskNetworkModel(n_agents=8, window=10, steps=20, run_seed=0).run_model()
    GraphLearningModel(steps=1, final_runs=1, run_seed=0).run_model()
    gc.collect()
    gc.freeze()  # Or each full collection would stop all viewers to walk the loaded libraries.


def serve(
    host: str,
    port: int | None,
    lessons: Path | None,
    browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. Any host but 127.0.0.1 and its like means a room, with its caps."""
    loaded = load_lessons(*([lessons] if lessons else []), BUILT_IN)
    listener = _listen(host, port)
    bound, port = listener.getsockname()[:2]
    room = bound not in ("127.0.0.1", "::1")
    os.environ.update(_SOLARA)  # Solara reads its settings when it is imported.
    from coordlab.viz.dashboard import pages

    pages.site.limits, pages.site.lessons = ROOM if room else ALONE, loaded
    from solara.server.starlette import app

    def url(address: str) -> str:
        return f"http://{f'[{address}]' if ':' in address else address}:{port}"

    own = url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound))  # noqa: S104
    announce(f"Coordlab is at {own} (Ctrl-C stops it)")
    if room:
        announce(f"Share with the room: {' or '.join(map(url, _addresses_to_share(listener)))}")
        announce(
            f"Each viewer may have {ROOM.network_agents} agents, and one piece of background work."
        )
    threading.Thread(target=_warm_up, daemon=True).start()
    if browser:
        threading.Thread(target=webbrowser.open, args=(own,), daemon=True).start()
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=2, ws_per_message_deflate=False
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
