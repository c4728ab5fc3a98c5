"""A metric of your own, on a subclass: how deep does the hierarchy grow?

coordlab run deep-network --plugin examples/hierarchy_depth.py --steps 500
"""

import networkx as nx

from coordlab.model import TaskNetworkModel, register_model


@register_model("deep-network")
class DeepNetwork(TaskNetworkModel):
    """The task network, with the number of levels in its hierarchy."""

    title = "Deep network"
    metric_names = (*TaskNetworkModel.metric_names, "levels")
    words = {**TaskNetworkModel.words, "levels": "Levels of the hierarchy"}

    def measure(self) -> dict[str, float | None]:
        ranks = [(a, b) for a, b, kind in self.graph.edges(data="kind") if kind == "hierarchy"]
        return super().measure() | {"levels": nx.dag_longest_path_length(nx.DiGraph(ranks)) + 1}
