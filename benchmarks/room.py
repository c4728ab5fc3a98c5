"""A class on one server: does each viewer keep its speed, and how soon is a click answered?

Arguments: the numbers of rounds and of viewers, and then perhaps some pages or lessons in place of
all. The viewers are in room.js.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from playwright.sync_api import Page
from serving import chromium, family, server

from coordlab.experiments.statistics import Estimate
from coordlab.model import MODELS
from coordlab.viz.lessons import BUILT_IN, load_lessons

LESSONS = load_lessons(BUILT_IN)
SECONDS = 14  # Long enough for a network's first adaptation round, which is the costliest step.
VIEWERS_A_SECOND = 10
WATCH = """([address, seconds, gap]) => Promise.all(students.map(async (student, k) => {
    await new Promise((resolve) => setTimeout(resolve, k * gap));
    return student.watch(address, seconds);
}))"""


class Trial(NamedTuple):
    """The measurements from one round on one page."""

    default_speed: float
    slowest: float
    clicks: int
    click_p95: float
    opening: float
    cores: float


def processor_seconds(process: psutil.Process) -> float:
    """The processor time that the server and its workers have used so far."""
    return sum(sum(each.cpu_times()[:2]) for each in family(process))


def trial(page: Page, name: str, seed: int, process: psutil.Process) -> Trial:
    """The whole class opens the same link. Each round has a new seed, so no run is cached."""
    start = f"/{name}?" if name in MODELS else f"/{LESSONS[name].model}?lesson={name}&"
    used, began = processor_seconds(process), time.perf_counter()
    results = page.evaluate(WATCH, [f"{start}seed={seed}", SECONDS, 1000 / VIEWERS_A_SECOND])
    cores = (processor_seconds(process) - used) / (time.perf_counter() - began)
    waits = [wait for result in results for wait in result["waits"]]
    slowest, opening = min(x["speed"] for x in results), max(x["opening"] for x in results) / 1000
    p95 = float(np.percentile(waits, 95))
    return Trial(results[0]["wanted"], slowest, len(waits), p95, opening, cores)


def report(name: str, trials: list[Trial]) -> None:
    """One line for a page, over all rounds."""
    speed, slowest, clicks, p95, opening, cores = np.array(trials).T
    print(
        f"{name}: slowest viewer {Estimate.of(slowest).text()} of {speed[0]:.0f} steps/s; "
        f"95th percentile of a click {Estimate.of(p95).text()} ms (worst round {p95.max():.0f}, "
        f"{clicks.sum():.0f} clicks); slowest opening {opening.max():.1f} s; "
        f"server {cores.mean():.2f} cores",
        flush=True,
    )


def main(rounds: int, viewers: int, names: list[str]) -> None:
    """Try each page in each round, and then close the tabs."""
    trials: defaultdict[str, list[Trial]] = defaultdict(list)
    with chromium() as browser, server("127.0.0.2") as (address, process):
        page = browser.new_page()
        page.on("pageerror", lambda error: print(error))
        page.goto(f"{address}/experiments")
        page.get_by_text("9 settings").wait_for()
        # Open two pages, so that each worker compiles the engine before timing starts.
        for _ in range(2):
            browser.new_page().goto(f"{address}/graph-learning")
        for warm in browser.contexts[1:]:
            warm.pages[0].get_by_text("step 0 of").wait_for(timeout=120_000)
            warm.close()
        page.add_script_tag(path=Path(__file__).with_suffix(".js"))
        page.evaluate(f"window.students = Array.from({{length: {viewers}}}, () => new Student())")
        page.evaluate("Promise.all(students.map((student) => student.connect()))")
        for done in range(1, rounds + 1):
            for name in names:
                trials[name].append(trial(page, name, done, process))
                if done == rounds:
                    report(name, trials[name])
        page.close()
        time.sleep(3)
        used = processor_seconds(process)
        time.sleep(2)
        print(f"3 s after the tabs closed: {(processor_seconds(process) - used) / 2:.2f} cores")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or [*MODELS, *LESSONS])
