"""A class on one server: does each viewer keep its speed, and how soon is a click answered?

Arguments: the numbers of rounds and of viewers, then the names of some pages or lessons to try in place of all.
"""

import sys
import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import psutil
from playwright.sync_api import Page
from serving import chromium, family, server

from coordlab.experiments.statistics import Estimate
from coordlab.model import MODELS
from coordlab.viz.lessons import BUILT_IN, load_lessons

SECONDS = 16  # Long enough for a network's first adaptation round, which is the costliest step.
# A room's browsers run on other machines. Here they make every request, but draw nothing.
UNDRAWN = """
    window.requestAnimationFrame = (call) => setTimeout(call, 50);
    window.cancelAnimationFrame = clearTimeout;
    window.ResizeObserver = class { observe() {} unobserve() {} disconnect() {} };
    addEventListener("DOMContentLoaded", () => (document.documentElement.style.display = "none"));
"""
# One student: starts at a given moment, and then inspects another agent about every two seconds.
# The key A makes the same request as a click on the agent.
STUDENT = """([moment, seconds, starter]) => {
    const find = (selector) => document.querySelector(selector);
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const until = (condition, ms = 120000) => new Promise((resolve) => {
        const finish = () => resolve(observer.disconnect());
        const observer = new MutationObserver(() => condition() && finish());
        observer.observe(document.body, {
            subtree: true, childList: true, characterData: true, attributeFilter: ["disabled"],
        });
        setTimeout(finish, ms);
    });
    const playing = () => find(".transport button")?.disabled;
    const title = () => find(".inspector h2")?.textContent;
    const clicks = async (end) => {
        const waits = [];
        while (await sleep(1000 + 2000 * Math.random()), performance.now() < end) {
            const before = title(), began = performance.now();
            const answered = until(() => title() && title() !== before);
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "a", bubbles: true}));
            await answered;
            waits.push(performance.now() - began);
        }
        return waits;
    };
    window.result = sleep(moment - Date.now()).then(async () => {
        const started = until(playing);
        find(starter).click();
        await started;
        const began = performance.now(), waits = clicks(began + 1000 * seconds);
        await until(() => !playing(), 1000 * seconds);
        const steps = parseInt(find(".counter").textContent.split(" ")[1].replace(",", ""));
        return {speed: (1000 * steps) / (performance.now() - began), waits: await waits};
    });
}"""


class Trial(NamedTuple):
    """The room on one page, once."""

    default_speed: float
    slowest: float
    clicks: int
    click_p95: float
    cores: float


def processor_seconds(process: psutil.Process) -> float:
    """Used so far by the server and its workers."""
    return sum(sum(each.cpu_times()[:2]) for each in family(process))


def trial(pages: list[Page], name: str, process: psutil.Process) -> Trial:
    """The whole class presses Play, or opens the lesson, within the same two seconds."""
    link = f"header nav a[href='/{name if name in MODELS else ''}']"
    starter = ".transport button" if name in MODELS else f".lessons a[href$='={name}']"
    for page in pages:
        page.locator(link).dispatch_event("click")
    for page in pages:
        page.locator(f"{link}[aria-current]").wait_for(state="attached")
        page.locator(starter).first.wait_for(state="attached")
    start = time.time() + 2
    for k, page in enumerate(pages):
        page.evaluate(STUDENT, [1000 * (start + 2 * k / len(pages)), SECONDS, starter])
    time.sleep(max(0.0, start + 2 - time.time()))
    used = processor_seconds(process)
    time.sleep(SECONDS - 2)
    cores = (processor_seconds(process) - used) / (SECONDS - 2)
    results = [page.evaluate("window.result") for page in pages]
    waits = [wait for result in results for wait in result["waits"]]
    speed = float(pages[0].get_by_label("Speed").input_value())
    slowest = min(result["speed"] for result in results)
    return Trial(speed, slowest, len(waits), float(np.percentile(waits, 95)), cores)


def report(name: str, trials: list[Trial]) -> None:
    """One line for a page, over all rounds."""
    speed, slowest, clicks, p95, cores = np.array(trials).T
    print(
        f"{name}: slowest viewer {Estimate.of(slowest).text()} of {speed[0]:.0f} steps/s; "
        f"95th percentile of a click {Estimate.of(p95).text()} ms (worst round {p95.max():.0f}, "
        f"{clicks.sum():.0f} clicks); server {cores.mean():.2f} cores",
        flush=True,
    )


def main(rounds: int, viewers: int, names: list[str]) -> None:
    """Try each page in each round, and then close the tabs while they play."""
    trials: defaultdict[str, list[Trial]] = defaultdict(list)
    with chromium() as browser, server("127.0.0.2") as (address, process):
        context = browser.new_context()
        context.add_init_script(UNDRAWN)
        pages = [context.new_page() for _ in range(viewers)]
        for page in pages:
            page.goto(f"{address}/coordination")
            page.locator(".coordlab main").wait_for(state="attached")
        for done in range(1, rounds + 1):
            for name in names:
                trials[name].append(trial(pages, name, process))
                if done == rounds:
                    report(name, trials[name])
        context.close()
        time.sleep(3)
        used = processor_seconds(process)
        time.sleep(2)
        print(f"3 s after the tabs closed: {(processor_seconds(process) - used) / 2:.2f} cores")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or [*MODELS, *load_lessons(BUILT_IN)])
