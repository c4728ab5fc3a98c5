"""A real dashboard server and a headless Chromium, for the benchmarks that need them."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright


@contextmanager
def server(host: str) -> Iterator[tuple[str, psutil.Process]]:
    """A dashboard on a free loopback port. Any host but 127.0.0.1 turns on the classroom limits."""
    program = str(Path(sys.executable).with_name("coordlab"))
    command = [program, "--no-browser", "--port", "0", "--host", host]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().split()[3], psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    """Launch the Chromium that is on the PATH, without a window."""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


def family(process: psutil.Process) -> list[psutil.Process]:
    """The server and its worker processes."""
    return [process, *process.children(recursive=True)]
