"""The Mesa agent that all of ours extend."""

import mesa


class Agent(mesa.Agent):
    """A Mesa agent whose `unique_id` is its number, counted from 1, and its node in the graph."""

    unique_id: int

    def __init__(self, model: mesa.Model, number: int) -> None:
        super().__init__(model)
        self.unique_id = number
        # Mesa 3.3 keeps a counter for each model on the class, which keeps the model alive.
        getattr(mesa.Agent, "_ids", {}).pop(model, None)
