"""The parameters of the task network and the workshop."""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import networkx as nx

from coordlab.agents import RULES
from coordlab.agents.errors import InputError, unknown
from coordlab.agents.tasks.settings import Settings
from coordlab.model.edges import Link, check_links, format_links, parse_links
from coordlab.model.graph_files import brought_graph
from coordlab.model.parameters import MAX_STEPS, Parameters, parameter
from coordlab.model.roster import join_names, split_names

MAX_AGENTS = 10_000


class NetworkParameters(Parameters):
    """What the task network and the workshop share."""

    event_kinds = ("link", "cut", "shift", "rate", "remove", "add")

    steps: int = parameter(2000, "Length of the run.", 1, MAX_STEPS)
    adaptation: str = parameter(
        "learn-adapt", "How agents change their relations. load-aware is ours.", main=True
    )
    n_agents: int = parameter(50, "Agents.", 2, MAX_AGENTS, main=True)
    demand: Literal["patterned", "shifting", "uniform"] = parameter(
        "patterned",
        "Agents ask for favourite resources, for new ones after half the run, or for any.",
        main=True,
    )
    task_rate: float = parameter(
        0.1, "Chance that an agent receives a task in a step.", 0, 1, main=True
    )
    degree: int = parameter(
        6, "Mean number of neighbours at the start; at most agents - 1.", 1, 200, main=True
    )
    network: Any = parameter(
        "random",
        "The starting organisation: random, links such as 1-2,1>3 (1 above 3), or a .csv or "
        ".graphml file.",
    )
    names: str = parameter("", "What pictures call the agents, split by |.")
    peer_share: float = parameter(0.5, "Chance that a starting link joins peers.", 0, 1)
    n_resources: int = parameter(20, "Types of resource.", 1, 200)
    min_capacity: int = parameter(2, "Least work that an agent does in a step.", 1, 1000)
    max_capacity: int = parameter(4, "Most work that an agent does in a step.", 1, 1000)
    max_subtasks: int = parameter(3, "A task has from 1 to this many subtasks.", 1, 20)
    min_work: int = parameter(2, "Least work in a subtask.", 1, 1000)
    max_work: int = parameter(8, "Most work in a subtask.", 1, 1000)
    favourites: int = parameter(3, "Favourite resources of each agent.", 1, 200)
    favourite_chance: float = parameter(0.9, "Chance that a subtask needs a favourite.", 0, 1)
    benefit: float = parameter(4.0, "Payment for a unit of work done on time.", 0, 1e6)
    deadline: int = parameter(10, "Steps after which the payment starts to fall.", 0, 1000)
    lifetime: int = parameter(20, "Steps after which a token expires.", 1, 1000)
    backlog: float = parameter(
        5.0, "An agent with more steps of work queued refuses tokens.", 0, 1000
    )
    hop_subordinate: float = parameter(1.0, "Cost of sending a token to a subordinate.", 0, 1e6)
    hop_peer: float = parameter(1.5, "Cost of sending a token to a peer.", 0, 1e6)
    hop_superior: float = parameter(3.0, "Cost of sending a token to a superior.", 0, 1e6)
    upkeep_subordinate: float = parameter(0.02, "Cost a step of having a subordinate.", 0, 1e6)
    upkeep_peer: float = parameter(0.04, "Cost a step of having a peer.", 0, 1e6)
    upkeep_superior: float = parameter(0.06, "Cost a step of having a superior.", 0, 1e6)
    change_cost: float = parameter(
        4.0, "Cost of changing a relation, split between the two.", 0, 1e6
    )
    search_cost: float = parameter(
        10.0, "An agent's first guess (S) at the cost of a blind search.", 0, 1e6
    )
    search_step: float = parameter(0.1, "Step size for learning S.", 0, 1)
    window: int = parameter(100, "Steps (W) between adaptation rounds.", 1, MAX_STEPS)
    history: int = parameter(3, "Windows that an agent remembers.", 1, 100)
    stranger_threshold: int = parameter(
        1, "A stranger is a candidate above this many tokens (thre1).", 0, 10**6
    )
    neighbour_threshold: int = parameter(
        2, "A neighbour is a candidate below this many tokens (thre2).", 0, 10**6
    )
    epsilon: float = parameter(0.4, "Exploration (epsilon) in a negotiation.", 0, 1)
    alpha: float = parameter(0.2, "Learning rate (alpha) in a negotiation.", 0, 1)
    iterations: int = parameter(100, "Iterations (k) of a negotiation.", 1, 10_000)
    rewire_chance: float = parameter(
        0.1, "Chance that an agent rewires in a round, under random.", 0, 1
    )
    strangers: int = parameter(10, "Random strangers that k-adapt considers.", 0, 1000)

    @classmethod
    def choices(cls, name: str) -> list[str]:
        return list(RULES) if name == "adaptation" else super().choices(name)

    @property
    def settings(self) -> Settings:
        """The constants that agents go by."""
        return Settings(
            **{field.name: getattr(self, field.name) for field in dataclasses.fields(Settings)}
        )

    def settle(self, folder: Path | None) -> None:
        self.check_choice("adaptation")
        if not isinstance(self.network, str) or self.network != "random":
            self._settle_network(folder)
        self.derive(
            degree=min(self.degree, self.n_agents - 1),
            favourites=min(self.favourites, self.n_resources),
        )
        self.check_degree(self.degree, self.n_agents)
        if self.degree < 2 < self.n_agents:
            raise InputError("degree must be at least 2, because the network starts as a ring.")
        if self.deadline >= self.lifetime:
            raise InputError(
                f"deadline ({self.deadline}) must be below lifetime ({self.lifetime})."
            )
        self.check_order("min_capacity", "max_capacity")
        self.check_order("min_work", "max_work")
        self.check_order("favourites", "n_resources")

    def labels(self) -> list[str]:
        return split_names(self.names)

    def methods(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        offered = {name for rule in RULES.values() for name in rule.reads}
        return [(f"adaptation={self.adaptation}", RULES[self.adaptation].reads, offered)]

    def check_order(self, low: str, high: str) -> None:
        """Refuse one parameter above another."""
        if getattr(self, low) > getattr(self, high):
            raise InputError(
                f"{low} ({getattr(self, low)}) cannot be above {high} ({getattr(self, high)})."
            )

    def _settle_network(self, folder: Path | None) -> None:
        if brought := brought_graph(self.network, folder):
            names = [] if brought.consecutive else brought.labels
            links, agents = brought.links(names), max(brought.numbers(names).values(), default=0)
            nodes = dict(zip(brought.labels, brought.nodes, strict=True))
            order = sorted(nodes, key=brought.numbers(names).__getitem__)
            self.adopt([nodes[label] for label in order], brought)
            labels = [str(brought.nodes[nodes[label]].get("label", label)) for label in order]
            if labels != order and not self.names:
                self.replace(names=join_names(labels))
                self.model_fields_set.add("names")
        elif isinstance(self.network, str) and set(self.network) & set("->"):
            links = parse_links(self.network, self.labels())
            agents = max(max(link.source, link.target) for link in links)
        else:
            raise unknown("network", self.network, ["random", "or links such as 1-2,1>3"])
        if not 2 <= agents <= MAX_AGENTS:
            raise InputError(f"A network has 2 to {MAX_AGENTS:,} agents, not {agents:,}.")
        self.derive(n_agents=agents)
        check_links(links, self.n_agents)
        self.replace(network=format_links(_organisation(links, self.n_agents)))


def _organisation(links: list[Link], agents: int) -> list[Link]:
    """One link for each pair, with opposite arrows read as peers; connected, and with no cycle."""
    pairs: dict[frozenset[int], Link] = {}
    for link in links:
        first = pairs.setdefault(frozenset(link[:2]), link)
        if first.directed != link.directed:
            raise InputError(
                f"A pair has one relation at most, but the network has {first} and {link}."
            )
        if first.source != link.source:
            pairs[frozenset(link[:2])] = first._replace(directed=False)
    graph = nx.Graph([link[:2] for link in pairs.values()])
    graph.add_nodes_from(range(1, agents + 1))
    if apart := set(graph) - nx.node_connected_component(graph, 1):
        raise InputError(
            f"The network must be connected, but agent {min(apart)} cannot reach agent 1."
        )
    hierarchy = nx.DiGraph([link[:2] for link in pairs.values() if link.directed])
    if not nx.is_directed_acyclic_graph(hierarchy):
        cycle = ", ".join(f"{edge[0]}>{edge[1]}" for edge in nx.find_cycle(hierarchy)[:10])
        raise InputError(f"Superiors cannot form a cycle, but the network has {cycle}.")
    return list(pairs.values())


class TaskParameters(NetworkParameters):
    """Agents with fixed resources."""

    hold_chance: float = parameter(0.1, "Chance that an agent holds a resource type.", 0, 1)
    min_holders: int = parameter(3, "Least number of holders of each type.", 0, 100)


class WorkshopParameters(NetworkParameters):
    """Agents that also learn which skill to offer."""

    steps: int = parameter(5000, "Length of the run.", 1, MAX_STEPS)
    n_agents: int = parameter(12, "Agents.", 2, MAX_AGENTS, main=True)
    degree: int = parameter(
        3, "Mean number of neighbours at the start; at most agents - 1.", 1, 200, main=True
    )
    n_resources: int = parameter(6, "Types of resource.", 1, 200)
    favourites: int = parameter(1, "Favourite resources of each agent.", 1, 200)
    learning: Literal["ljal", "independent", "none"] = parameter(
        "ljal", "Agents choose a skill watching their leaders, or alone, or keep one.", main=True
    )
    skills: int = parameter(3, "Skills of each agent.", 1, 200)
    shift_length: int = parameter(20, "Steps in a shift, which is one play.", 1, 10_000)
    max_partners: int = parameter(2, "How many agents each watches at most.", 0, 20)
    temperature: float = parameter(
        2.0, "First temperature, in standard deviations of the rewards so far.", 0, 1e6
    )
    cooling: float = parameter(0.975, "Factor on the temperature after each shift.", 0, 1)
    uniform_plays: int = parameter(
        2, "Shifts at the start in which skills are chosen at random.", 1, 10_000
    )
    scored_share: float = parameter(
        0.2, "The last part of the run over which profit_share is taken.", 0.001, 1
    )

    def settle(self, folder: Path | None) -> None:
        super().settle(folder)
        self.derive(skills=min(self.skills, self.n_resources))
        self.check_order("skills", "n_resources")

    def methods(self) -> list[tuple[str, Collection[str], Collection[str]]]:
        offered = ("max_partners", "temperature", "cooling", "uniform_plays")
        reads = {"ljal": offered, "independent": offered[1:], "none": ()}[self.learning]
        return [*super().methods(), (f"learning={self.learning}", reads, offered)]
