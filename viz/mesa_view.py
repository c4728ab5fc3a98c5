"""Any Coordlab model in Mesa's own `SolaraViz`."""

from typing import Any

import solara
from mesa.visualization import SolaraViz, make_plot_component
from mesa.visualization.utils import update_counter

from coordlab.model import LabModel, ModelType, model_type
from coordlab.viz.figures.scene import network
from coordlab.viz.layout import Layout


@solara.component
def Network(model: LabModel[Any]) -> Any:  # noqa: N802
    """The model's agents, edges and tokens. Put it among the `components` of a `SolaraViz`."""
    update_counter.get()
    layout = solara.use_memo(lambda: Layout(model), [model])
    solara.use_memo(lambda: layout.follow(model), [model, model.steps])
    return solara.FigureMatplotlib(network(model, layout), format="png")


def mesa_page(model: str | ModelType, **parameters: Any) -> Any:
    """A `SolaraViz` with the network and the model's charts. Reset keeps the parameters."""
    kind = model_type(model)
    charts = [make_plot_component(list(curve.columns)) for curve in kind.curves]
    return SolaraViz(
        kind(**parameters), components=[Network, *charts], model_params=parameters, name=kind.title
    )
