"""The Mesa agent that all of ours extend."""

from collections.abc import Hashable

import mesa


class Agent(mesa.Agent):
    """A Mesa agent. `number` counts from 1, and `unique_id` is its node in the model's graph.

    The two are equal unless the user brought a graph with ids of its own.
    """

    unique_id: Hashable

    def __init__(self, model: mesa.Model, number: int) -> None:
        super().__init__(model)
        self.number, self.unique_id = number, model.roster[number]
        # Mesa 3.3 keeps a counter for each model on the class, which keeps the model alive.
        getattr(mesa.Agent, "_ids", {}).pop(model, None)
