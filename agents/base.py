"""The Mesa agent that every Coordlab agent extends."""

from collections.abc import Hashable

import mesa


class Agent(mesa.Agent):
    """The model gives each new agent its `number`, counted from 1, and its `unique_id`.

    The id is the agent's node in the graph. It equals the number, unless the user brought a graph
    with ids of its own.
    """

    unique_id: Hashable
    number: int
