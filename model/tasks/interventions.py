"""Changes to a task network from outside. They cost nothing, and keep every invariant."""

from typing import TYPE_CHECKING, Any

import networkx as nx

from coordlab.agents.tasks.relations import PEER, SUBORDINATE, UNRELATED
from coordlab.agents.tasks.worker import Worker
from coordlab.model.errors import InputError
from coordlab.model.events import Event

if TYPE_CHECKING:
    from coordlab.model.tasks.network import NetworkModel


def apply(model: "NetworkModel[Any]", event: Event) -> None:
    """Carry out the event, or raise InputError and change nothing."""
    match event.kind:
        case "link" | "cut":
            _relate(model, event)
        case "shift":
            if model.params.demand == "uniform":
                raise InputError("Uniform demand has no favourite resources to shift.")
            model.shift_demand()
        case "rate":
            model.workload.rate = float(event.arguments[0])
        case "remove":
            _remove(model, model.workers[event.agents[0]])
        case "add":
            _add(model)


def _relate(model: "NetworkModel[Any]", event: Event) -> None:
    one, other = (model.workers[number] for number in event.agents)
    state = UNRELATED if event.kind == "cut" else SUBORDINATE if event.arguments[1] == ">" else PEER
    if one is not other and one.relation_to(other) == state:
        how = "already have that relation" if state else "have no link to cut"
        raise InputError(f"Agents {one.unique_id} and {other.unique_id} {how}.")
    try:
        model.organisation.change(one, other, state)
    except ValueError as error:
        raise InputError(str(error)) from None


def _remove(model: "NetworkModel[Any]", worker: Worker) -> None:
    number = worker.unique_id
    if len(model.workers) <= 2:
        raise InputError("A network needs at least two agents.")
    if not nx.is_weakly_connected(nx.restricted_view(model.graph, [number], [])):
        raise InputError(
            f"Removing agent {number} would split the network. Link its neighbours first."
        )
    model.flow.abandon(worker, model.steps + 1)
    for other in list(worker.neighbours):
        model.organisation.relate(worker, other, UNRELATED)
    del model.workers[number], model.workload.favourites[number]
    model.graph.remove_node(number)
    model.departed.append(worker)
    worker.remove()
    model.refresh_offers()


def _add(model: "NetworkModel[Any]") -> None:
    """The newcomer gets the next number, and two random peers."""
    peers = model.population.sample(list(model.workers.values()), 2)
    worker = model.new_worker(len(model.workers) + len(model.departed) + 1)
    model.enrol(worker)
    for peer in peers:
        model.organisation.relate(worker, peer, PEER)
    model.refresh_offers()
