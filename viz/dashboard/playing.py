"""What the player in the browser is told of a run, and what it tells back."""

from dataclasses import dataclass, field
from typing import Any

from coordlab.viz.dashboard.lab import Message
from coordlab.viz.dashboard.ui import words


@dataclass
class Screen:
    """What the player last reported."""

    step: int = 0
    playing: bool = False
    speed: int = 10
    layout: str = ""
    hidden: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    charts: list[str] = field(default_factory=list)


def usual_view(run: Message) -> dict[str, Any]:
    """The layout, the switches and the charts of a run whose viewer has chosen none."""
    layout = next(iter(run["backdrops"][0]["modes"]))
    return {"layout": layout, "hidden": [], "shown": [], "charts": run["usualCharts"]}


def for_player(run: Message, screen: Screen) -> Message:
    """A lab's description of a run, with where the player is to start and how it is to look."""
    usual = usual_view(run)
    return {key: value for key, value in run.items() if key != "fields"} | {
        "step": screen.step,
        "playing": screen.playing,
        "speed": screen.speed,
        "view": {key: getattr(screen, key) for key in usual},
        "usual": usual,
        "captions": [words.caption(run, side) for side in range(len(run["sides"]))],
        "legend": {k: text for each in run["backdrops"] for k, text in each["legend"].items()},
        "marks": sorted({step for side in run["sides"] for step, _ in side["events"]}),
    }
