"""Any Coordlab model in Mesa's own `SolaraViz`."""

from typing import Any

from mesa.visualization import SolaraViz

from coordlab.model import ModelType, model_type
from coordlab.viz.components import Network, chart
from coordlab.viz.pens import usual


def mesa_page(model: str | ModelType, **parameters: Any) -> Any:
    """A `SolaraViz` with the network and the model's charts. Reset keeps the parameters."""
    first = model_type(model)(**parameters)
    components = [Network, *map(chart, usual(first))]
    return SolaraViz(first, components=components, model_params=parameters, name=first.title)
