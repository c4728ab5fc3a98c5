"""The settings of one server."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from coordlab.viz.dashboard.server.limits import ALONE, Limits
from coordlab.viz.dashboard.server.turns import Turns
from coordlab.viz.dashboard.server.workers import Worker
from coordlab.viz.lessons import BUILT_IN, Lesson, load_lessons


@dataclass
class Site:
    """What all viewers of a server share. The defaults suit one person."""

    limits: Limits = ALONE
    lessons: dict[str, Lesson] = field(default_factory=lambda: load_lessons(BUILT_IN))
    folder: Path | None = None
    """Where parameters may name files. None on a server, whose viewers may read nothing."""
    workers: Sequence[Worker] = field(default_factory=lambda: [Worker()])
    page_turns: Turns = field(default_factory=Turns)
    """Pages are built one at a time, so that those who arrive do not hold up those who play."""
    served: ClassVar["Site | None"] = None
    """The site that `serve` has set up for the application."""
