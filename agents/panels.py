"""What an inspector shows, as plain data: facts, heat maps, bars and lines."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Panel = dict[str, Any]
"""One block of an inspector, made by `facts`, `heatmap`, `bars` or `lines`."""


def _rounded(values: ArrayLike) -> Any:
    array = np.asarray(values, dtype=float)
    return np.where(np.isfinite(array), array.round(4), None).tolist()  # type: ignore[call-overload]


def facts(title: str, rows: dict[str, object]) -> Panel:
    """Named values."""
    shown = [[k, f"{v:.4g}" if isinstance(v, float) else str(v)] for k, v in rows.items()]
    return {"kind": "facts", "title": title, "rows": shown}


def heatmap(
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: ArrayLike,
    mark: tuple[int, int] | None = None,
) -> Panel:
    """A table of numbers; NaN is an empty cell."""
    return {
        "kind": "heatmap",
        "title": title,
        "rows": list(rows),
        "columns": list(columns),
        "values": _rounded(values),
        "mark": mark,
    }


def bars(title: str, labels: Sequence[str], values: ArrayLike) -> Panel:
    """One bar for each label."""
    return {"kind": "bars", "title": title, "labels": list(labels), "values": _rounded(values)}


def lines(title: str, x_label: str, labels: Sequence[str], series: ArrayLike) -> Panel:
    """One curve for each label."""
    return {
        "kind": "lines",
        "title": title,
        "x": x_label,
        "labels": list(labels),
        "values": _rounded(series),
    }


def listing(items: Iterable[object]) -> str:
    """Items in a row, for a fact."""
    return ", ".join(map(str, items)) or "none"


def letter(action: int) -> str:
    """The name of an action or a resource: a small letter, unlike agents and sides A and B."""
    return chr(ord("a") + action % 26) + (str(action // 26) if action >= 26 else "")
