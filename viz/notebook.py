"""The dashboard's view of a model, in a Jupyter cell."""

import copy
from pathlib import Path
from typing import Any

import ipyvuetify
import solara

from coordlab.model import Problem
from coordlab.viz.dashboard.desk import Desk
from coordlab.viz.dashboard.session import Site
from coordlab.viz.dashboard.ui.elements import tag
from coordlab.viz.dashboard.ui.model_page import ModelPage
from coordlab.viz.dashboard.viewer import Viewer


@solara.component
def _Cell(viewer: Viewer, desk: Desk) -> Any:
    return tag("div.coordlab.embedded", ModelPage(viewer, desk, embedded=True), tabindex=-1)


def lab(
    model: str, *, seed: int = 1, compare: dict[str, Any] | None = None, **parameters: Any
) -> Any:
    """A live view. `compare` adds a second side, with those parameters changed.

    The model on screen is `view.session.lab.sides[0].model`.
    """
    viewer = Viewer(Site(folder=Path()))
    sides = [parameters] if compare is None else [parameters, parameters | compare]
    known = viewer.session.uploads.problems
    for side in sides:
        if isinstance(problem := side.get("problem"), Problem):
            if known.get(str(problem), problem) is not problem:  # The page knows it by name.
                problem = side["problem"] = copy.copy(problem)
                problem.source += " (B)"
            known[str(problem)] = problem
    desk = viewer.desk(viewer.session.start(model, sides, seed))
    # Rendered into a widget, it goes without Solara's own layout, which contacts Solara's makers.
    view, _ = solara.render(_Cell(viewer, desk), ipyvuetify.Html(tag="div"))
    view.session = viewer.session
    return view
