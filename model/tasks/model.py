"""The task-network model."""

from coordlab.agents.tasks.worker import Worker
from coordlab.model.base import Row
from coordlab.model.tasks.network import FLOW_METRICS, LINKS, NetworkModel, ratio
from coordlab.model.tasks.parameters import TaskParameters
from coordlab.model.tasks.world import draw_holdings, draw_resources
from coordlab.model.views import Curve

RECENT_STEPS = 100


class TaskNetworkModel(NetworkModel[TaskParameters]):
    """Task tokens flow through an organisation that Learn-Adapt (Ye et al. 2010) rewires."""

    name = "task-network"
    title = "Task network"
    parameters_type = TaskParameters
    metric_names = ("profit_ratio", "profit", *FLOW_METRICS)
    series_names = ("recent_profit_ratio", "profit", "peer_links", "hierarchy_links")
    curves = (
        Curve("Profit as a share of Central's", {"recent_profit_ratio": "last 100 steps"}),
        LINKS,
    )

    def first_workers(self) -> list[Worker]:
        holdings = draw_holdings(self.params, self.population)
        return [
            Worker(self, k, held, self.draw_capacity(), self.settings)
            for k, held in enumerate(holdings, 1)
        ]

    def new_worker(self, number: int) -> Worker:
        resources = draw_resources(self.params, self.population)
        return Worker(self, number, resources, self.draw_capacity(), self.settings)

    def measure(self) -> Row:
        central = self.dispatcher.profit
        recent = self.profit - self.earlier("profit", RECENT_STEPS)
        recent_central = central - self.earlier("central_profit", RECENT_STEPS)
        return {
            "profit_ratio": ratio(self.profit, central),
            # Costs come before payments, so the ratio means little until work has had time to end.
            "recent_profit_ratio": ratio(recent, recent_central)
            if self.steps >= self.params.lifetime
            else None,
            "central_profit": central,
            **super().measure(),
        }
