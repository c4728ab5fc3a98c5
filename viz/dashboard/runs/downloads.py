"""The files that a viewer can save of a run."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import pandas as pd

from coordlab.experiments.storage import replay
from coordlab.experiments.storage.writing import to_csv
from coordlab.model import LabModel, to_gexf
from coordlab.model.formats.graphml import to_graphml
from coordlab.viz.camera import Framing, link_in_words, time_of
from coordlab.viz.chart_lines import Band
from coordlab.viz.dashboard.runs.messages import Screen, SideInfo
from coordlab.viz.dashboard.runs.recording import with_optional_events
from coordlab.viz.dashboard.runs.run import Run
from coordlab.viz.palette import EDGES

FILES = {
    "csv": "Data (CSV)",
    "graphml": "Graph (GraphML)",
    "gexf": "Changing graph (GEXF)",
    "png": "Picture (PNG)",
    "py": "Python lines",
}
OF_STAFF = {"people.csv": "People (CSV)", "skills.csv": "Skills (CSV)"}
OF_SUGGESTIONS = {"links.csv": "Suggested links (CSV)"}


def offered(side: SideInfo) -> dict[str, str]:
    """The files that one side of a run has: the end of each one's name, and its button's text."""
    suggests, staffed = "suggested" in side.backdrop.legend, side.resolved.get("staff")
    return FILES | (OF_SUGGESTIONS if suggests else {}) | (OF_STAFF if staffed else {})


def _with_picture(model: LabModel[Any]) -> nx.DiGraph:
    """A copy of the graph, with the actions, hidden traits and strengths that its picture has."""
    graph, ids, legend = model.graph.copy(), model.agent_ids, model.legend()
    snapshot = model.snapshot()
    for node in snapshot["nodes"]:
        if node.action is not None:
            graph.nodes[ids[node.number]]["action"] = node.text
        if "marked" in legend:
            graph.nodes[ids[node.number]]["unreliable"] = node.marked
    for source, target, kind, strength in snapshot["edges"]:
        if EDGES[kind].graded or (EDGES[kind].link and "strength" in legend):
            ends = ids[source], ids[target]
            for pair in [ends, ends[::-1]] if kind == "peer" else [ends]:
                graph.edges[pair]["strength"] = float(strength)
    return graph


def make(
    run: Run, what: str, side: int, screen: Screen, band: Band, names: Mapping[str, str], about: str
) -> bytes:
    """The content of an `offered` file.

    `names` has the viewer's own name for each upload, and `about` is the side's caption.
    """
    recording = run.recordings[side]
    if what == "py":
        succeeded = set(range(len(recording.rows))) - set(recording.notices)
        scenario = with_optional_events(recording.scenario, but_at=succeeded)
        return replay.python_lines(scenario, run.seed, names).encode()
    with recording.at(run.acting_step(screen.step)) as camera:
        model = camera.model
        if what == "csv":
            frame = model.datacollector.get_model_vars_dataframe().rename_axis("step")
            if time_of(model, 0):
                frame.insert(0, "time", [time_of(model, step) for step in frame.index])
            return to_csv(frame.reset_index()).encode()
        if what == "gexf":
            return to_gexf(model)
        if what in OF_STAFF:
            return to_csv(getattr(model, what.removesuffix(".csv"))().reset_index()).encode()
        if what in OF_SUGGESTIONS:
            changes = model.suggested().items()
            rows = [(kind, *link_in_words(model, x)) for kind, edges in changes for x in edges]
            columns = ["change", "agent", "relation", "other"]
            return to_csv(pd.DataFrame(rows, columns=columns)).encode()
        if what == "graphml":
            return to_graphml(_with_picture(model))
        from coordlab.viz.figures import scene, style  # matplotlib is slow to load.

        framing = screen.framings[side] if side < len(screen.framings) else Framing()
        caption = f"Side {'AB'[side]}: {about}" if len(run.recordings) > 1 else ""
        view = screen.view if side == screen.view.side else screen.view._replace(token=0, agent=0)
        return style.image(scene.scene(model, camera.layout, view, band, framing, caption))
