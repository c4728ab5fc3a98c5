"""The starting point of a task network: its parameters checked, and any network file read."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import networkx as nx

from coordlab.agents.errors import InputError, naming, unknown
from coordlab.agents.panels import letter
from coordlab.agents.tasks.settings import Settings
from coordlab.model.core.agent_ids import join_names, split_names
from coordlab.model.core.pairs import Pair, check_pairs, format_pairs, is_edge_list, parse_pairs
from coordlab.model.core.parameters import check_option
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.topologies import REGULAR, TOPOLOGIES, check_connected
from coordlab.model.formats.graphs import brought_graph
from coordlab.model.tasks.limits import FirstLimits
from coordlab.model.tasks.parameters import (
    MAX_AGENTS,
    NetworkParameters,
    WorkshopParameters,
    fits_workshop,
    partner_limit,
)
from coordlab.model.tasks.staff import staff_of

P = TypeVar("P", bound=NetworkParameters)
_DRAWS_SKILLS = "The workshop draws its own agents and tasks."
_ROUTING = (
    *("hop_subordinate", "hop_peer", "hop_superior", "backlog", "search_cost", "search_step"),
    *("upkeep_subordinate", "upkeep_peer", "upkeep_superior"),
    *("fee_weight", "history"),
)
"""The parameters that matter only if tokens travel along links."""


class NetworkScenario(Scenario[P]):
    """What the scenarios of the task network and the workshop share."""

    obstacle = "the compiled engine plays only the coordination and graph-learning models"

    @property
    def settings(self) -> Settings:
        """The constants that agents go by."""
        own: dict[str, Any] = {
            "options": self.options("adaptation"),
            "skill_names": self.skill_names,
        }
        names = [x.name for x in dataclasses.fields(Settings) if x.init and x.name not in own]
        values = {name: getattr(self.params, name) for name in names}
        return Settings(**values | own)

    @property
    def skill_names(self) -> list[str]:
        """The name of each resource, by its number."""
        return list(map(letter, range(self.params.n_resources)))

    def read(self, folder: Path | None) -> None:
        self.labels = split_names(self.params.names)
        self.read_world(folder)
        if self.params.network in REGULAR:
            self.unused["degree"] = f"network={self.params.network}"
        self.derive(
            degree=min(self.params.degree, self.agents - 1),
            favourites=min(self.params.favourites, self.params.n_resources),
            fee_scale="fixed" if self.params.fee_memory else "learned",
        )
        params = self.params
        self.check_degree(params.degree)
        check_connected(params.degree, self.agents)
        if params.deadline >= params.lifetime:
            raise InputError(
                f"deadline ({params.deadline}) must be below lifetime ({params.lifetime})."
            )
        self.check_order("min_capacity", "max_capacity")
        self.check_order("min_work", "max_work")
        self.check_order("favourites", "n_resources")
        self.first_limits = FirstLimits(params, self.agent_ids())
        self.notes = [*self.notes, *self.first_limits.notes]

    def read_world(self, folder: Path | None) -> None:
        """Read what the user brought, before the defaults that depend on it are derived."""
        if not isinstance(self.params.network, str) or self.params.network not in TOPOLOGIES:
            self._read_network(folder)

    @property
    def ids_are_known(self) -> bool:
        return super().ids_are_known and not self.params.churn

    def own_events(self) -> list[tuple[int, str]]:
        return [(self.params.steps // 2, "shift")] * (self.params.demand == "shifting")

    def skipped(self) -> Mapping[str, Sequence[str]]:
        return {"adaptation": () if self.methods["adaptation"].negotiates else ("relations",)}

    def idle(self) -> set[str]:
        params, rule = self.params, self.methods["adaptation"]
        idle = {
            **dict.fromkeys(["n_agents", "degree", "peer_share"], params.network not in TOPOLOGIES),
            **dict.fromkeys(["favourites", "favourite_chance"], params.demand == "uniform"),
            **dict.fromkeys(_ROUTING, rule.dispatches),
            "window": rule.dispatches and not (rule.adapts or params.churn),
            "slowness": not params.unreliable,
            **dict.fromkeys(["fee_memory", "fee_scale"], rule.dispatches or not params.fee_weight),
        }
        return super().idle() | {each for each in idle if idle[each]}

    def check_order(self, low: str, high: str) -> None:
        """Refuse one parameter above another."""
        least, most = getattr(self.params, low), getattr(self.params, high)
        if least > most:
            raise InputError(f"{low} ({least}) cannot be above {high} ({most}).")

    def _read_network(self, folder: Path | None) -> None:
        given = self.params.network
        if brought := brought_graph(given, folder, self.labels):
            self.brought, order = brought, brought.in_order()
            labels = list(map(brought.label, order))
            self.adopt(order)
            if labels != list(map(str, order)) and not self.labels:
                self.labels = labels
                self.replace(names=join_names(labels))
                self.given.add("names")
            with naming(brought.source):
                links = brought.pairs({node: number for number, node in enumerate(order, 1)})
                self._set_network(links, len(order))
        elif isinstance(given, str) and is_edge_list(given, self.labels):
            links = parse_pairs(given, self._number_of)
            self._set_network(links, max(max(link[:2]) for link in links))
        else:
            raise unknown(
                "network", given, [*TOPOLOGIES, "or links such as 1-2,1>3"], always_list=True
            )

    def _number_of(self, name: str) -> int:
        """An agent of a typed network, by its number or its name. The network decides how many."""
        if re.fullmatch("[0-9]{1,9}", name):
            return int(name)
        if name not in self.labels:
            raise unknown("agent", name, self.labels)
        return self.labels.index(name) + 1

    def check_size(self, agents: int) -> None:
        """Refuse too few or too many agents."""
        if not 2 <= agents <= MAX_AGENTS:
            raise InputError(f"A network has 2 to {MAX_AGENTS:,} agents, not {agents:,}.")

    def _set_network(self, links: list[Pair], agents: int) -> None:
        self.check_size(agents)
        self.derive(n_agents=agents)
        check_pairs(links, self.agents)
        agent_ids = self.agent_ids()
        names = [agent_ids.label(agent) for agent in agent_ids.ids]
        self.replace(network=format_pairs(_organisation(links, names)))


class WorkshopScenario(NetworkScenario[WorkshopParameters]):
    """Agents that also learn which skill to offer."""

    def __init__(self, model: Any, values: Mapping[str, Any], folder: Path | None) -> None:
        if {"staff", "tasks"} & (values.keys() - model.parameters_type.model_fields.keys()):
            raise InputError(f"{_DRAWS_SKILLS} For staff and tasks, use the model task-network.")
        super().__init__(model, values, folder)

    def read(self, folder: Path | None) -> None:
        super().read(folder)
        if self.brought and staff_of(self.brought):
            raise InputError(
                f"{_DRAWS_SKILLS} Remove the nodes' skills, resources and capacity from "
                f"{self.brought.source}, or use the model task-network."
            )
        self.derive(skills=min(self.params.skills, self.params.n_resources))
        self.check_order("skills", "n_resources")
        learner = self.methods["learning"]
        if not fits_workshop(learner):
            raise InputError(
                f"learning={self.params.learning} needs groups, but the workshop has only the "
                "team's reward."
            )
        if option := partner_limit(learner):
            check_option(option, self.params.max_partners)
        learner.check_team([self.params.skills] * self.agents)

    def skipped(self) -> Mapping[str, Sequence[str]]:
        learner = self.methods["learning"]
        cooling = () if learner.cools else ("temperature", "cooling", "uniform_plays")
        limited = partner_limit(learner) or not learner.forced_graph()
        watching = () if limited else ("max_partners",)
        return {**super().skipped(), "learning": cooling + watching}

    def idle(self) -> set[str]:
        return super().idle() | ({"shift_length"} if self.params.learning == "none" else set())


def _organisation(links: list[Pair], names: Sequence[str]) -> list[Pair]:
    """Reduce the links to one for each pair, reading two opposite arrows as a peer link.

    Raises InputError if the network is not connected, or if superiors form a cycle.
    """

    def named(source: int, target: int, directed: bool = True) -> str:
        return str(Pair(names[source - 1], names[target - 1], directed))

    pairs: dict[frozenset[int], Pair] = {}
    for link in links:
        first = pairs.setdefault(frozenset(link[:2]), link)
        if first.directed != link.directed:
            raise InputError(
                f"A pair has one relation at most, but the network has "
                f"{named(*first)} and {named(*link)}."
            )
        if first.source != link.source:
            pairs[frozenset(link[:2])] = first._replace(directed=False)
    graph = nx.Graph([link[:2] for link in pairs.values()])
    graph.add_nodes_from(range(1, len(names) + 1))
    if apart := set(graph) - nx.node_connected_component(graph, 1):
        raise InputError(
            f"The network must be connected, but agent {names[min(apart) - 1]} cannot reach "
            f"agent {names[0]}."
        )
    hierarchy = nx.DiGraph([link[:2] for link in pairs.values() if link.directed])
    if not nx.is_directed_acyclic_graph(hierarchy):
        cycle = ", ".join(named(*edge) for edge in nx.find_cycle(hierarchy)[:10])
        raise InputError(f"Superiors cannot form a cycle, but the network has {cycle}.")
    return list(pairs.values())
