"""Changes to a task network from outside. They cost nothing, and keep every invariant."""

from typing import TYPE_CHECKING, Any

import networkx as nx

from coordlab.agents.errors import InputError
from coordlab.agents.tasks.relations import PEER, SUBORDINATE, UNRELATED
from coordlab.agents.tasks.worker import Worker
from coordlab.model.edges import Link
from coordlab.model.roster import Id

if TYPE_CHECKING:
    from coordlab.model.tasks.network import NetworkModel


def apply(model: "NetworkModel[Any]", kind: str, target: Any) -> None:
    """Carry out an intervention, or raise InputError and change nothing."""
    match kind:
        case "link" | "cut":
            _relate(model, kind, target)
        case "shift":
            if model.params.demand == "uniform":
                raise InputError("Uniform demand has no favourite resources to shift.")
            model.shift_demand()
        case "rate":
            model.workload.rate = target
        case "remove":
            _remove(model, _present(model, target))
        case "add":
            _add(model)


def _present(model: "NetworkModel[Any]", agent: Id) -> Worker:
    if agent not in model.workers:
        raise InputError(f"There is no agent {agent}.")
    return model.workers[agent]


def _relate(model: "NetworkModel[Any]", kind: str, link: Link) -> None:
    one, other = (_present(model, model.roster[number]) for number in link[:2])
    state = UNRELATED if kind == "cut" else SUBORDINATE if link.directed else PEER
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
    """The newcomer gets the next id, and two random peers."""
    peers = model.population.sample(list(model.workers.values()), 2)
    worker = model.new_worker(model.roster.numbers[model.roster.add()])
    model.enrol(worker)
    for peer in peers:
        model.organisation.relate(worker, peer, PEER)
    model.refresh_offers()
