"""One side of the page: a live model that can be stepped, rewound and looked into."""

import io
from numbers import Real
from typing import Any

import networkx as nx

from coordlab.experiments import replay
from coordlab.experiments.writing import to_csv
from coordlab.model import InputError, LabModel, ModelType
from coordlab.model.events import format_events, parse_events
from coordlab.model.parameters import Parameters
from coordlab.model.views import Edge
from coordlab.viz.layout import Layout

Message = dict[str, Any]
_MOST_TOKENS = 3000  # More could not be told apart on a screen.


def _writable(graph: nx.DiGraph) -> nx.DiGraph:
    """GraphML holds numbers, truth values and text. Any other attribute becomes text."""
    copy = graph.copy()
    for *_, data in [*copy.nodes(data=True), *copy.edges(data=True)]:
        data.update({k: str(v) for k, v in data.items() if not isinstance(v, Real | str)})
    return copy


class Side:
    """Rewinding keeps no history: the seed and the events replay any step exactly."""

    def __init__(self, kind: ModelType, params: Parameters, seed: int) -> None:
        self.kind, self.params, self.seed = kind, params, seed
        self.columns = [column for curve in kind.curves for column in curve.columns]
        self.notices = [f"{who} does not use {name}." for name, who in params.ignored().items()]
        self.model: LabModel[Any] = kind(params, run_seed=seed)
        self.layout = Layout(self.model)
        self._begin()

    def restart(self) -> None:
        """Go back to step 0."""
        self.model = self.kind(self.params, run_seed=self.seed)
        self._begin()

    def _begin(self) -> None:
        self._edges_sent: list[Edge] | None = None
        self._step_sent = -1
        self._known: set[int] = set()
        self._make_due_events()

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
        self.params = self.params.model_copy(update={"events": events})

    def step(self) -> None:
        """One step, unless the run has ended."""
        self.model.step()
        self._make_due_events()

    def intervene(self, action: str) -> None:
        """Act now. Events that lay ahead belonged to another future, and are dropped."""
        self.model.intervene(action)
        self.model.scheduled.clear()
        self._note_events()

    @property
    def values(self) -> dict[str, Any]:
        """What the viewer chose."""
        return {name: value for name, value in self.params.chosen().items() if value != ""}

    def describe(self) -> Message:
        """What stays the same from step to step."""
        problem = getattr(self.params, "own_problem", None)
        return {
            "values": self.values,
            "resolved": self.params.plain(),
            "events": [[each.step, each.action] for each in parse_events(self.params.events)],
            "beneath": self.model.constraints(),
            "minimise": bool(problem and problem.sign < 0),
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
        if new := {node.number for node in frame["nodes"]} - self._known:
            labels = model.labels()
            frame["places"] = [[number, labels[number], *self.layout[number]] for number in new]
            self._known |= new
        recorded = model.datacollector.model_vars
        rows = {
            name: [None if x is None else float(f"{x:.6g}") for x in recorded[name][first:]]
            for name in self.columns
        }
        self._step_sent = model.steps
        return frame | {"first": first, "rows": rows}

    def download(self, what: str) -> tuple[str, bytes]:
        """A file's ending and content: the `data`, `graph`, `picture` or `python` of this run."""
        model = self.model
        if what == "data":
            frame = model.datacollector.get_model_vars_dataframe().rename_axis("step")
            return "csv", to_csv(frame.reset_index()).encode()
        if what == "graph":
            buffer = io.BytesIO()
            nx.write_graphml(_writable(model.graph), buffer)
            return "graphml", buffer.getvalue()
        if what == "picture":
            from coordlab.viz.figures import scene, style  # matplotlib is slow to load.

            return "png", style.image(scene.scene(model, self.layout))
        return "py", replay.python_lines(model.name, self.params, self.seed).encode()
