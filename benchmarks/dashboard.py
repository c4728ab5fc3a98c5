"""The dashboard in headless Chromium: frame rates, a full room, closed tabs and memory."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from coordlab.experiments.statistics import Estimate
from coordlab.model import TaskNetworkModel
from coordlab.viz.figures.scene import scene
from coordlab.viz.figures.style import image
from coordlab.viz.layout import Layout

VIEWERS = 30
# Long enough for a network to reach its first adaptation round, which is the costliest step.
SECONDS = {"Coordination": 14, "Graph learning": 14, "Task network": 30, "Workshop": 14}
STAGE = "document.querySelector('.stage canvas').stage"
# A room's browsers run on other machines. Here they make every request, but draw nothing.
UNDRAWN = """
    window.requestAnimationFrame = (call) => setTimeout(call, 50);
    window.cancelAnimationFrame = clearTimeout;
    window.ResizeObserver = class { observe() {} unobserve() {} disconnect() {} };
    addEventListener("DOMContentLoaded", () => (document.documentElement.style.display = "none"));
"""
PLAY_AT = """([moment, seconds]) => {
    const step = () => parseInt(document.querySelector('.counter').textContent.split(' ')[1]);
    setTimeout(() => {
        document.querySelector('.transport button').click();
        const began = performance.now();
        const speed = () => (1000 * step()) / (performance.now() - began);
        setTimeout(() => (window.speed = speed()), 1000 * seconds);
    }, moment - Date.now());
}"""
# The key A selects the next agent, with the same request as a click on it.
CLICK = """() => new Promise((resolve) => {
    const title = () => document.querySelector('.inspector h2')?.textContent;
    const before = title(), began = performance.now();
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'a', bubbles: true}));
    const timer = setInterval(() => {
        if (title() === before) return;
        clearInterval(timer);
        resolve(performance.now() - began);
    }, 5);
})"""


@contextmanager
def server(host: str) -> Iterator[tuple[str, psutil.Process]]:
    """A dashboard on a free loopback port. Any host but 127.0.0.1 makes it a room."""
    command = [
        str(Path(sys.executable).with_name("coordlab")),
        "--no-browser",
        "--port",
        "0",
        "--host",
        host,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().split()[3], psutil.Process(process.pid)
        finally:
            process.terminate()


def press(page: Page, name: str) -> None:
    """Click a button, without waiting for the page to be drawn."""
    page.locator(f"button:text-is('{name}')").dispatch_event("click")


def frame_rate(browser: Browser, address: str, agents: int) -> None:
    """Frames drawn while playing, beside a matplotlib redraw of the same model."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(f"{address}/task-network?n_agents={agents}&step=60")
    page.get_by_text("step 60 of").wait_for()
    press(page, "Play")
    samples = []
    for _ in range(9):
        page.wait_for_timeout(1000)
        samples.append(page.evaluate(f"[{STAGE}.framesDrawn, performance.now() / 1000]"))
    page.close()
    frames, seconds = np.diff(samples, axis=0).T
    model = TaskNetworkModel(n_agents=agents, steps=60, run_seed=1)
    model.run_model()
    layout, redraws = Layout(model), []
    for _ in range(4):
        began = time.perf_counter()
        image(scene(model, layout), dpi=100)
        redraws.append(1 / (time.perf_counter() - began))
    ours = Estimate.of(frames / seconds)
    print(
        f"{agents} agents: {ours.text()} frames/s over 8 s, {ours.mean / max(redraws):.0f} times "
        f"matplotlib's best {max(redraws):.1f}"
    )


def full_room(browser: Browser, address: str, process: psutil.Process) -> None:
    """Everyone plays each model at its default speed, while one viewer clicks agents."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    pages = [context.new_page() for _ in range(VIEWERS)]
    for page in pages:
        page.add_init_script(UNDRAWN)
        page.goto(f"{address}/coordination")
        page.locator(".counter").wait_for(state="attached")
    for title, seconds in SECONDS.items():
        for page in pages:
            page.locator("nav a", has_text=title).dispatch_event("click")
            page.locator("[aria-current]", has_text=title).wait_for(state="attached")
        start = time.time() + 3  # The whole class presses Play within the same two seconds.
        for k, page in enumerate(pages):
            page.evaluate(PLAY_AT, [1000 * (start + 2 * k / VIEWERS), seconds])
        time.sleep(max(0.0, start + 3 - time.time()))
        process.cpu_percent()
        waits, until = [], time.perf_counter() + seconds
        while time.perf_counter() < until:
            waits.append(pages[0].evaluate(CLICK))
            time.sleep(0.1)
        speeds = [page.evaluate("window.speed") for page in pages]
        print(
            f"{VIEWERS} viewers, {title}: {np.mean(speeds):.1f} steps/s (slowest "
            f"{min(speeds):.1f}) of "
            f"{pages[0].get_by_label('Speed').input_value()}; "
            f"95th percentile of {len(waits)} clicks {np.percentile(waits, 95):.0f} ms; "
            f"server load {process.cpu_percent():.0f}%"
        )
    context.close()
    time.sleep(3)
    print(
        f"server load 3 s after the tabs closed: {process.cpu_percent(interval=2):.0f}% of a core"
    )


def resets(browser: Browser, address: str, process: psutil.Process) -> None:
    """The server's memory over 200 resets."""
    page, sizes = browser.new_page(), []
    page.goto(f"{address}/task-network")
    for count in range(1, 201):
        for name, step in ("Step", 1), ("Reset", 0):
            press(page, name)
            page.wait_for_function(
                f"document.querySelector('.counter').textContent.includes(' {step} of')"
            )
        if count % 50 == 0:
            sizes.append(round(process.memory_info().rss / 1e6))
    page.close()
    print(f"server memory after 50, 100, 150 and 200 resets: {sizes} MB")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        with server("127.0.0.1") as (url, served):
            resets(chromium, url, served)
            for size in 50, 500:
                frame_rate(chromium, url, size)
        with server("127.0.0.2") as (url, served):
            full_room(chromium, url, served)
