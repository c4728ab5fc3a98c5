"""A run as one HTML file, which shows the dashboard's own player without a server."""

import base64
import gzip
import json
import math
from collections.abc import Callable, Sequence

from coordlab.model import InputError
from coordlab.model.core import progress
from coordlab.viz import web
from coordlab.viz.camera import encoded
from coordlab.viz.dashboard.lab import Lab, Message
from coordlab.viz.dashboard.playing import Screen, for_player, usual_view
from coordlab.viz.pens import Band
from coordlab.viz.templating import fill

_MOST_DRAWN = 400_000
"""The most agents to draw, summed over all pictures. A larger run skips some steps' pictures."""
_BATCH = 100


def page(
    lab: Lab,
    screen: Screen | None = None,
    bands: Sequence[Band] = (),
    is_wanted: Callable[[], bool] = lambda: True,
) -> bytes:
    """Play the lab's run to its end, and return an HTML page that opens on `screen`.

    Raises InputError if `is_wanted` returns False on the way.
    """
    described = lab.describe()
    run = for_player(described, screen or Screen(speed=described["speed"], **usual_view(described)))
    every = max(1, math.ceil(run["agents"] * run["lastStep"] / _MOST_DRAWN))
    film = _record(lab, run, every, is_wanted)
    notes = [note for side in run["sides"] for note in side["notes"]]
    notes += [f"To keep this file small, the picture changes every {every} steps."] * (every > 1)
    content = {
        "run": run | {"number": 0, "series": 0},
        "bands": encoded(bands),
        "every": every,
        **film,
    }
    scripts = {f"coordlab/{name}": code.encode() for name, code in web.modules().items()}
    scripts["echarts"] = web.asset(web.ECHARTS).read_bytes()
    return fill(
        "run.html",
        title=run["title"],
        notes=list(dict.fromkeys(notes)),
        vue=_address(web.asset(web.VUE).read_bytes()),
        imports={name: _address(code) for name, code in scripts.items()},
        content=_address(gzip.compress(encoded(content).encode(), 6, mtime=0), "application/gzip"),
    ).encode()


def _record(lab: Lab, run: Message, every: int, is_wanted: Callable[[], bool]) -> Message:
    """Ask for frames as a browser would, a little at a time, so that other viewers get turns."""
    frames: list[Message] = []
    structures: Message = {}
    rows: list[list[object]] = [[] for _ in run["sides"]]
    last = run["lastStep"]
    while not frames or frames[-1]["about"]["step"] < last:
        if not is_wanted():
            raise InputError("The page was not saved, because the run changed in the meantime.")
        steps = [min(k * every, last) for k in range(len(frames), len(frames) + _BATCH)]
        known = [digest for digest, _ in frames[-1]["sides"]] if frames else []
        reply = json.loads(lab.frames(steps, min(3, every), known, list(map(len, rows)), None))
        structures |= reply["structures"]
        for kept, added in zip(rows, reply["rows"], strict=True):
            kept += added
        # If time ran out, the last frame may be of an earlier step than was asked for.
        for frame in reply["frames"]:
            step, last = frame["about"]["step"], frame["about"]["last"]
            if step >= min(len(frames) * every, last):
                frames.append(frame)
        progress.report(step / last)
    return {"frames": frames, "structures": structures, "rows": rows}


def _address(content: bytes, kind: str = "text/javascript;charset=utf-8") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
