"""Serve the dashboard with uvicorn, for one person or for a room."""

import asyncio
import contextlib
import importlib
import ipaddress
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from multiprocessing import resource_tracker
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvicorn

from coordlab.experiments.running.pools import cores
from coordlab.experiments.storage.replay import LOCAL_DASHBOARD
from coordlab.model import InputError
from coordlab.viz.dashboard.server.limits import ALONE, MAX_ADDRESS, ROOM
from coordlab.viz.dashboard.server.site import Site
from coordlab.viz.dashboard.server.workers import ProcessWorker, make_gc_rare
from coordlab.viz.lessons import BUILT_IN, load_lessons
from coordlab.viz.other_sites import ALLOWED_HOSTS

_OWN_WORKERS, _ROOM_WORKERS = 2, 4  # At most. Each takes about 300 MB.
_SOLARA = {
    "SOLARA_APP": "coordlab.viz.dashboard.ui.app",
    "SOLARA_MODE": "production",
    "SOLARA_KERNEL_CULL_TIMEOUT": "5m",
    "SOLARA_KERNEL_MAX_COUNT": "300",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_ASSETS_PROXY": "True",
    "REACTON_FAST": "1",  # Skip the components whose state has not changed.
}


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [urlsplit(LOCAL_DASHBOARD).port, 0] if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            reason = error.strerror
    raise InputError(f"Cannot listen on {host}: {reason}. Choose another --host or --port.")


def _url(address: str, port: int) -> str:
    return f"http://{f'[{address}]' if ':' in address else address}:{port}"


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


def _allow_open_files(count: int) -> None:
    """Raise the limit on open files. A room needs more than macOS's default of 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError):  # The system allows no more.
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))


def _start(worker: ProcessWorker) -> None:
    """Start a worker with Ctrl-C blocked, so that Ctrl-C cannot break off its imports.

    The signal is blocked in this thread, and the worker inherits that.
    """
    if os.name == "posix":
        # Start Python's resource tracker first, because starting it unblocks Ctrl-C again.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    with contextlib.suppress(EOFError):  # It was ended meanwhile. The next run starts it again.
        worker.start()


async def _run(server: uvicorn.Server, listener: socket.socket, ctrl_c_goes_to: int) -> None:
    signal.set_wakeup_fd(ctrl_c_goes_to)  # On Windows, the event loop has just put in its own.
    await server.serve([listener])


def serve(
    host: str,
    port: int | None,
    lessons: Path | None,
    browser: bool,
    announce: Callable[[str], None],
    allowed_hosts: Sequence[str] = (),
) -> None:
    """Serve until interrupted. On any address but 127.0.0.1 or ::1, the caps for a room apply."""
    own_lessons = load_lessons(lessons) if lessons else {}
    loaded = own_lessons | load_lessons(BUILT_IN) | own_lessons  # They come first, and win.
    listener = _listen(host, port)
    bound, port = listener.getsockname()[:2]
    room = bound not in ("127.0.0.1", "::1")
    _allow_open_files(4096)
    count = min(cores(), _ROOM_WORKERS if room else _OWN_WORKERS)
    workers = [ProcessWorker() for _ in range(count)]
    # Solara reads these when it is imported. A process that starts while they change may fail.
    os.environ.update(_SOLARA | {"SERVER_NAME": host, ALLOWED_HOSTS: " ".join(allowed_hosts)})
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the workers are stopped.
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as at_end:
        for worker in workers:
            at_end.callback(worker.stop)
            threading.Thread(target=_start, args=(worker,), daemon=True).start()
        from solara.server.starlette import app  # It patches ipyvue for many viewers.

        Site.served = Site(ROOM if room else ALONE, loaded, workers=workers)
        for name, lesson in own_lessons.items():
            Site.served.limits.check_lesson(name, lesson)
        importlib.import_module(_SOLARA["SOLARA_APP"])
        make_gc_rare()
        own = _url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound), port)  # noqa: S104
        announce(f"Coordlab is at {own} (Ctrl-C stops it)")
        if room:
            shared = " or ".join(_url(each, port) for each in _addresses_to_share(listener))
            announce(f"Share with the room: {shared}")
            announce("Each viewer has caps on the size of a run, and of background work.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(own,), daemon=True).start()
        config = uvicorn.Config(
            app,
            http="h11",
            h11_max_incomplete_event_size=2 * MAX_ADDRESS,
            log_level="warning",
            timeout_graceful_shutdown=2,
            ws_per_message_deflate=False,
        )
        asyncio.run(_run(uvicorn.Server(config), listener, signal.set_wakeup_fd(-1)))
