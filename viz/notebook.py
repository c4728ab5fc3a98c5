"""The dashboard's view of a model, in a Jupyter cell."""

import copy
from pathlib import Path
from typing import Any

from coordlab.model import Problem
from coordlab.viz.dashboard.session import Site
from coordlab.viz.dashboard.widget import Dashboard


def lab(
    model: str, *, seed: int = 1, compare: dict[str, Any] | None = None, **parameters: Any
) -> Dashboard:
    """A live view. `compare` adds a second side, with those parameters changed.

    The view's own model is `view.session.lab.sides[0].model`.
    """
    # Solara is not imported here: in a notebook, importing it contacts its makers.
    view = Dashboard(Site(folder=Path()), embedded=model)
    sides = [parameters] if compare is None else [parameters, parameters | compare]
    known = view.session.uploads.problems
    for side in sides:
        if isinstance(problem := side.get("problem"), Problem):
            if known.get(str(problem), problem) is not problem:  # The page knows it by name.
                problem = side["problem"] = copy.copy(problem)
                problem.source += " (B)"
            known[str(problem)] = problem
    view.session.start(model, sides, seed)
    return view
