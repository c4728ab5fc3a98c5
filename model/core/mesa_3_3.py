"""Two faults of Mesa 3.3, the last release for Python 3.11. Later releases have neither."""

from collections.abc import Callable
from typing import Any

import mesa
import mesa.batchrunner

_run_one = mesa.batchrunner._model_run_func


def let_go_of(model: mesa.Model) -> None:
    """Mesa keeps a counter for each model on the agents' class, which keeps the model alive."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)


class _CountingRows:
    """`batch_run` takes `model.steps` for the number of rows, and so it misses the last one."""

    def __init__(self, model: mesa.Model) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        return self._model.steps + 1 if name == "steps" else getattr(self._model, name)


def _run_to_last_row(kind: Callable[..., mesa.Model], *more: Any, **named: Any) -> Any:
    if getattr(kind, "records_step_0", False):
        return _run_one(lambda **values: _CountingRows(kind(**values)), *more, **named)
    return _run_one(kind, *more, **named)


if not hasattr(mesa.DataCollector(), "_collection_steps"):
    mesa.batchrunner._model_run_func = _run_to_last_row
