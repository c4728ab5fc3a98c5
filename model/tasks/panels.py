"""Looks inside the agents, links and tokens of a task network."""

import itertools
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from coordlab.agents.tasks.learn_adapt import LearnAdapt, Negotiation
from coordlab.agents.tasks.relations import PEER, action_name
from coordlab.agents.tasks.worker import Worker
from coordlab.model.problems.builtin import action_label
from coordlab.model.views import Inspection, Panel, bars, facts, heatmap, lines, listing

if TYPE_CHECKING:
    from coordlab.model.tasks.network import NetworkModel


def _name(model: "NetworkModel[Any]", agent: Hashable) -> str:
    return model.roster.label(agent) + ("" if agent in model.graph else " (gone)")


def _names(model: "NetworkModel[Any]", workers: Iterable[Worker]) -> str:
    return listing(_name(model, each.unique_id) for each in workers)


def worker(model: "NetworkModel[Any]", agent: Worker) -> Inspection:
    """An agent's resources, queue, history and candidates."""
    queue = [
        each for each in model.flow.alive() if each.state == "accepted" and each.path[-1] is agent
    ]
    history = agent.history.copy()
    about: dict[str, object] = {
        "Resources": listing(map(action_label, sorted(agent.resources))),
        "Often asks for": listing(
            map(action_label, sorted(model.workload.favourites[agent.unique_id]))
        ),
        "Work a step": agent.capacity,
        "Queue": listing(f"#{each.number} until step {each.end}" for each in queue),
        "Superiors": _names(model, agent.superiors),
        "Peers": _names(model, agent.related(PEER)),
        "Subordinates": _names(model, agent.subordinates),
        "Fee for being busy": agent.fee,
        "Cost of a blind search": agent.search_cost,
        "Profit": f"{agent.profit:,.1f}",
    }
    if isinstance(model.rule, LearnAdapt):
        about["Candidates"] = _names(model, model.rule.candidates(agent, history))
    owners = history.owners.most_common(8)
    wanted = sorted(history.demand.items(), key=lambda item: -item[1])[:8]
    panels = [
        facts("", about),
        bars(
            "History: tokens seen, by owner",
            [_name(model, k) for k, _ in owners],
            [n for _, n in owners],
        ),
        bars(
            "History: tokens passed on per window, by resource",
            [action_label(r) for r, _ in wanted],
            [n for _, n in wanted],
        ),
    ]
    return Inspection(title=f"Agent {_name(model, agent.unique_id)}", panels=panels, path=[])


def token(model: "NetworkModel[Any]", number: int) -> Inspection | None:
    """A token's journey."""
    known = itertools.chain(model.flow.alive(), model.flow.ended)
    found = next((each for each in known if each.number == number), None)
    if found is None:
        return None
    about: dict[str, object] = {
        "State": found.state + (f", ends at step {found.end}" if found.state == "accepted" else ""),
        "Owner": _name(model, found.owner.unique_id),
        "Needs resource": action_label(found.resource),
        "Work": found.work,
        "Born at step": found.birth,
        "Path": " → ".join(_name(model, each.unique_id) for each in found.path),
        "Hop costs": found.hop_cost,
    }
    if found.state in ("accepted", "completed"):
        about["Payment"] = model.settings.payment(found.work, found.end - found.birth)
    path = [each.number for each in found.path]
    return Inspection(title=f"Token #{number}", panels=[facts("", about)], path=path)


def link(model: "NetworkModel[Any]", one: Worker, other: Worker) -> Inspection:
    """A link's traffic and its last negotiation."""
    i, j = one.unique_id, other.unique_id
    a, b = _name(model, i), _name(model, j)
    about: dict[str, object] = {
        f"{b} is {a}'s": one.relation_to(other).name.lower(),
        f"Tokens {a} → {b}": model.flow.traffic[i, j],
        f"Tokens {b} → {a}": model.flow.traffic[j, i],
    }
    talks = (
        model.rule.negotiations.get(frozenset((i, j)))
        if isinstance(model.rule, LearnAdapt)
        else None
    )
    if talks is None:
        about["Last negotiation"] = "none"
    panels = [facts("", about), *(_negotiation(model, talks) if talks else [])]
    return Inspection(
        title=f"Link between {a} and {b}", panels=panels, path=[one.number, other.number]
    )


def _negotiation(model: "NetworkModel[Any]", talks: Negotiation) -> list[Panel]:
    i, j = _name(model, talks.initiator), _name(model, talks.other)
    states = [("no link", "peers", f"{i} above", f"{j} above")[state] for state in talks.states]
    chosen = talks.agreed(model.settings)
    before, after = talks.states[0], talks.states[chosen]
    outcome: dict[str, object] = {
        "Before": states[0],
        "Chosen pair": (
            f"{i}: {action_name(before, after)}; {j}: {action_name(before.reverse, after.reverse)}"
        ),
        "After": states[chosen],
    }
    panels = [facts("Last negotiation", outcome)]
    for name, rewards in zip((i, j), talks.reward_matrices(), strict=True):
        title = f"Rewards of {name}: proposals of {i} down, of {j} across"
        panels.append(heatmap(title, states, states, rewards, (chosen, chosen)))
    for name, q in zip((i, j), talks.q_values(model.settings), strict=True):
        panels.append(lines(f"Q of {name}", "iteration", states, q[:1001].T))
    return panels
