"""The part of a model that says what pictures show. They know agents by number."""

from collections.abc import Sequence
from typing import Any, ClassVar

from coordlab.agents.panels import Panel, facts
from coordlab.model.core.linked import LinkedModel
from coordlab.model.core.snapshot import Edge, Inspection, Node, Snapshot


class PicturedModel(LinkedModel):
    """The defaults suit any model. Override them to show more."""

    in_a_ring: ClassVar[bool] = False
    """Whether a few agents are drawn in a ring, and not near their neighbours."""

    def labels(self) -> dict[int, str]:
        """The name of each agent."""
        return {self.roster.numbers[node]: str(x) for node, x in self.graph.nodes(data="label")}

    def legend(self) -> dict[str, str]:
        """The kinds of thing that the picture may show, each with its words."""
        words = {"peer": "peers", "hierarchy": "superior of", "watches": "watches"}
        return {edge.kind: words[edge.kind] for edge in self.drawn_edges()}

    def node(self, agent: Any) -> Node:
        """How an agent is drawn. By default a whole number in its `action` gives its colour."""
        action = getattr(agent, "action", None)
        return Node(agent.number, *(() if action is None else (int(action), str(action))))

    def drawn_edges(self) -> list[Edge]:
        """The graph's edges, with a pair of peers once."""
        if "drawn" not in self._derived:
            numbers, kinds = self.roster.numbers, self.graph.edges(data="kind")
            edges = (Edge(numbers[a], numbers[b], kind) for a, b, kind in kinds)
            self._derived["drawn"] = [x for x in edges if x.kind != "peer" or x.source < x.target]
        return list(self._derived["drawn"])

    def constraints(self) -> list[Edge]:
        """The true constraint weights, from 0 to 1, which no agent sees."""
        return []

    def snapshot(self, since: int | None = None) -> Snapshot:
        """The picture of this step, with any tokens that ended after step `since`."""
        nodes = list(map(self.node, self.members.values()))
        return Snapshot(step=self.steps, nodes=nodes, edges=self.drawn_edges(), tokens=[])

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        """Look inside an `agent` or an `edge`; None if it is not there."""
        present, names = {each.number: each for each in self.members.values()}, self.labels()
        agents = [present.get(number) for number in numbers]
        if not all(agents) or len(agents) != {"agent": 1, "edge": 2}.get(kind):
            return None
        title = " and ".join(names[number] for number in numbers)
        if kind == "agent":
            return Inspection(title=f"Agent {title}", panels=self.inspect_agent(*agents), path=[])
        return Inspection(
            title=f"Agents {title}", panels=self.inspect_pair(*agents), path=list(numbers)
        )

    def inspect_agent(self, agent: Any) -> list[Panel]:
        """By default, the numbers and words that the agent holds."""
        plain = {k: v for k, v in vars(agent).items() if isinstance(v, int | float | str)}
        return [facts("", {k: v for k, v in plain.items() if k not in ("number", "unique_id")})]

    def inspect_pair(self, one: Any, other: Any) -> list[Panel]:
        """By default, the attributes of the edge."""
        return [facts("", self.graph.get_edge_data(one.unique_id, other.unique_id, {}))]
