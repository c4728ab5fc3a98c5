"""One side of the page: a live model that can be stepped, rewound and looked into."""

import math
from typing import Any

import networkx as nx

from coordlab.experiments.storage import replay
from coordlab.experiments.storage.writing import to_csv
from coordlab.model import InputError, LabModel
from coordlab.model.core.events import format_events, parse_events
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.snapshot import Edge
from coordlab.model.formats.graphml import to_graphml
from coordlab.viz.layout import Layout

Message = dict[str, Any]
_MOST_TOKENS = 3000  # More could not be told apart on a screen.


class Side:
    """Rewinding keeps no history: the seed and the events replay any step exactly."""

    def __init__(self, scenario: Scenario[Any], seed: int) -> None:
        self.scenario, self.seed = scenario, seed
        self.columns = [column for curve in scenario.model.curves for column in curve.columns]
        self.notices = [f"{who} does not use {name}." for name, who in scenario.ignored().items()]
        self.model: LabModel[Any] = scenario.model(setup=scenario, run_seed=seed)
        self.layout = Layout(self.model)
        self._begin()

    @property
    def params(self) -> Any:
        """The parameters, with the interventions made on the page."""
        return self.scenario.params

    def restart(self) -> None:
        """Go back to step 0."""
        self.model = self.scenario.model(setup=self.scenario, run_seed=self.seed)
        self.layout.rewind()
        self._begin()

    def _begin(self) -> None:
        self.resend()
        self._make_due_events()

    def resend(self) -> None:
        """Let the next frame hold everything, for a page that has seen none."""
        self._edges_sent: list[Edge] | None = None
        self._step_sent = -1
        self._placed: set[int] = set()

    def _make_due_events(self) -> None:
        """Early, so that the picture of a step shows its events. A refused one is dropped."""
        while self.model.scheduled and self.model.scheduled[0].step <= self.model.steps:
            try:
                self.model.apply_due_events()
            except InputError as error:
                self.notices.append(str(error))
                self._note_events()

    def _note_events(self) -> None:
        events = format_events([*self.model.events, *self.model.scheduled])
        self.scenario = self.scenario.with_events(events)

    def step(self) -> None:
        """One step, unless the run has ended."""
        if self.model.running:
            self.model.step()
            if self.layout.follow(self.model):
                self._placed = set()
        self._make_due_events()

    def intervene(self, action: str) -> None:
        """Act now. Events that lay ahead belonged to another future, and are dropped."""
        self.model.intervene(action)
        if self.model.scheduled:
            later = format_events(list(self.model.scheduled))[:200]
            self.notices.append(f"Later interventions were dropped: {later}. Undo restores them.")
        self.model.scheduled.clear()
        self._note_events()

    @property
    def values(self) -> dict[str, Any]:
        """What the viewer chose."""
        return {name: value for name, value in self.scenario.chosen().items() if value != ""}

    def describe(self) -> Message:
        """What stays the same from step to step."""
        return {
            "values": self.values,
            "resolved": self.params.plain(),
            "events": [[each.step, each.action] for each in parse_events(self.params.events)],
            "beneath": self.model.constraints(),
        }

    def frame(self) -> Message:
        """The picture now, less unchanged edges, and the chart rows since the last frame."""
        model, first = self.model, self._step_sent + 1
        frame: Message = dict(model.snapshot(max(self._step_sent, model.steps - 3)))
        del frame["tokens"][_MOST_TOKENS:]
        if frame["edges"] == self._edges_sent:
            del frame["edges"]
        else:
            self._edges_sent = frame["edges"]
        if (present := {node.number for node in frame["nodes"]}) != self._placed:
            frame["layout"], self._placed = self._layout(), present
        recorded = model.datacollector.model_vars
        rows = {
            name: [
                None if x is None or not math.isfinite(x) else float(f"{x:.6g}")
                for x in recorded[name][first:]
            ]
            for name in self.columns
        }
        self._step_sent = model.steps
        return frame | {"first": first, "rows": rows}

    def _layout(self) -> Message:
        layout = self.layout
        return {
            "places": [
                [k, label, layout[k], layout.first(k), layout.sizes.get(k, 1)]
                for k, label in self.model.labels().items()
            ],
            "widths": {f"{a} {b}": width for (a, b), width in layout.widths.items()},
        }

    def download(self, what: str) -> tuple[str, bytes]:
        """A file's ending and content: the `data`, `graph`, `picture` or `python` of this run."""
        model = self.model
        if what == "data":
            frame = model.datacollector.get_model_vars_dataframe().rename_axis("step")
            return "csv", to_csv(frame.reset_index()).encode()
        if what == "graph":
            graph, nodes = model.graph.copy(), model.snapshot()["nodes"]
            actions = {model.roster[x.number]: x.text for x in nodes if x.action is not None}
            nx.set_node_attributes(graph, actions, "action")
            return "graphml", to_graphml(graph)
        if what == "picture":
            from coordlab.viz.figures import scene, style  # matplotlib is slow to load.

            return "png", style.image(scene.scene(model, self.layout))
        return "py", replay.python_lines(self.scenario, self.seed).encode()
