"""The workshop: our own model, in which both kinds of learning share one graph."""

import math
from collections.abc import Sequence

import numpy as np

from coordlab.agents.coordination.ljal import boltzmann
from coordlab.agents.tasks.artisan import Artisan, Shift
from coordlab.agents.tasks.worker import Worker
from coordlab.model.base import Row
from coordlab.model.coordination.panels import table_panels
from coordlab.model.problems.builtin import action_label
from coordlab.model.randomness import stream
from coordlab.model.tasks.network import FLOW_METRICS, LINKS, NetworkModel, ratio
from coordlab.model.tasks.parameters import WorkshopParameters
from coordlab.model.views import Curve, Edge, Inspection, Node, Snapshot, bars, facts, listing

RECENT_STEPS = 200


class WorkshopModel(NetworkModel[WorkshopParameters]):
    """Learn-Adapt decides who works with whom, and LJAL who does what."""

    name = "workshop"
    title = "Workshop"
    parameters_type = WorkshopParameters
    metric_names = ("profit_share", "profit", *FLOW_METRICS)
    series_names = ("recent_profit_share", "profit", "peer_links", "hierarchy_links")
    curves = (
        Curve("Profit as a share of work offered", {"recent_profit_share": "last 200 steps"}),
        LINKS,
    )
    agent_columns = {**NetworkModel.agent_columns, "action": "action"}

    def build(self) -> None:
        self.log: list[Shift] = []
        self._choices = stream(self.run_seed, "decisions")
        self._takings_before = 0.0
        super().build()
        self._retool()

    def first_workers(self) -> list[Worker]:
        return [self.new_worker(number) for number in range(1, self.params.n_agents + 1)]

    def new_worker(self, number: int) -> Worker:
        skills = self.population.sample(range(self.params.n_resources), self.params.skills)
        return Artisan(self, number, skills, self.draw_capacity(), self.settings)

    @property
    def artisans(self) -> list[Artisan]:
        """The agents."""
        return [each for each in self.workers.values() if isinstance(each, Artisan)]

    @property
    def temperature(self) -> float:
        """For the next shift. It follows the spread of the rewards, whose scale is unknown."""
        params, play = self.params, len(self.log)
        if play < params.uniform_plays:
            return math.inf
        return (
            params.temperature
            * params.cooling**play
            * float(np.std([reward for _, reward in self.log]))
        )

    def advance(self) -> None:
        super().advance()
        if self.steps % self.params.shift_length == 0 and self.params.learning != "none":
            takings = self.flow.payments - self.flow.hop_costs
            shift = (
                {each.unique_id: each.action for each in self.artisans},
                takings - self._takings_before,
            )
            self._takings_before = takings
            self.log.append(shift)
            for artisan in self.artisans:
                artisan.learn(shift)
            self._retool()

    def _retool(self) -> None:
        if self.params.learning == "none":
            return
        limit = self.params.max_partners if self.params.learning == "ljal" else 0
        temperature = self.temperature
        for artisan in self.artisans:
            if (leaders := artisan.leaders(limit)) != artisan.partners:
                artisan.rebuild(leaders, self.log)
            artisan.retool(temperature, self._choices.random())
        self.refresh_offers()

    def shift_demand(self) -> None:
        """What was learned about the old demand is dropped, so exploration starts again."""
        super().shift_demand()
        self.log.clear()
        for artisan in self.artisans:
            artisan.rebuild(artisan.partners, self.log)

    def _share(self, steps: int) -> float | None:
        """Profit over the worth of the tokens that ended in the same stretch, so at most 1."""
        settled = self.flow.settled - self.earlier("settled", steps)
        return ratio(self.profit - self.earlier("profit", steps), settled)

    def measure(self) -> Row:
        return {
            "profit_share": self._share(max(1, round(self.steps * self.params.scored_share))),
            "recent_profit_share": self._share(RECENT_STEPS)
            if self.steps >= self.params.lifetime
            else None,
            "offered": self.flow.offered,
            "settled": self.flow.settled,
            "watch_edges": sum(len(artisan.partners) for artisan in self.artisans),
            **super().measure(),
        }

    def node(self, worker: Worker) -> Node:
        (resource,) = worker.resources
        return super().node(worker)._replace(action=resource, text=action_label(resource))

    def snapshot(self, since: int | None = None) -> Snapshot:
        snapshot = super().snapshot(since)
        for artisan in self.artisans:
            snapshot["edges"] += [
                Edge(artisan.number, self.workers[j].number, "follows")
                for j in artisan.partners
                if j in self.workers
            ]
        return snapshot

    def inspect(self, kind: str, numbers: Sequence[int]) -> Inspection | None:
        inspection = super().inspect(kind, numbers)
        if inspection and kind == "agent" and self.params.learning != "none":
            everyone = {
                each.unique_id: each
                for each in [*self.artisans, *self.departed]
                if isinstance(each, Artisan)
            }
            names = {
                number: list(map(action_label, each.skills)) for number, each in everyone.items()
            }
            artisan, skills = everyone[self.roster[numbers[0]]], names[self.roster[numbers[0]]]
            values = artisan.table.expected_values()
            inspection["panels"] += [
                facts(
                    "Choosing a skill",
                    {
                        "Skills": listing(skills),
                        "Watches": listing(map(self.roster.label, artisan.partners)),
                        "Temperature": self.temperature,
                    },
                ),
                *table_panels(
                    artisan.table,
                    skills,
                    [(self.roster.label(j), names[j]) for j in artisan.partners],
                ),
                bars("Expected value of each skill", skills, values),
                bars(
                    "Chance of each skill at the next shift",
                    skills,
                    boltzmann(values, self.temperature),
                ),
            ]
        return inspection
