"""Ours, not the paper's: Learn-Adapt that changes its ways under overload.

Under overload, Learn-Adapt rewires without end. Fees are high and swing from window to window,
so every link to whoever is cheap just now looks like a large saving. A hierarchy makes it worse:
it quotes the one cheapest holder anywhere below, and sends everybody's tokens there at once.
"""

from coordlab.agents.method import Option
from coordlab.agents.tasks.learn_adapt import LearnAdapt, Negotiation
from coordlab.agents.tasks.relations import PEER, UNRELATED, Relation, reverses
from coordlab.agents.tasks.rule import register_rule
from coordlab.agents.tasks.worker import Worker


def pressure(agent: Worker) -> float:
    """The mean share of work refused by the agent and its neighbours."""
    shares = [each.history.refused_share for each in (agent, *agent.neighbours)]
    return sum(shares) / len(shares)


@register_rule("load-aware")
class LoadAware(LearnAdapt):
    """Plain Learn-Adapt while little is refused. Otherwise: few changes, and only to peers."""

    title = "Load-aware (ours)"
    source = "ours"

    overload = Option(0.14, "A pair is overloaded if those around it refuse more than this.", 0, 1)
    belief = Option(
        0.1, "The share of an estimated saving that an overloaded agent believes.", 0, 1
    )
    overflow_weight = Option(5.0, "How many times a token counts if it was refused.", 0, 1000)

    def wary_demand(self, agent: Worker) -> dict[int, float]:
        """Tokens a window to plan for. What the agent holds but sent on, it refused."""
        belief, weight = self.belief, self.overflow_weight
        return {
            resource: tokens * belief * (weight if resource in agent.resources else 1.0)
            for resource, tokens in agent.history.demand.items()
        }

    def open_talks(self, agent: Worker, other: Worker, states: list[Relation]) -> Negotiation:
        if (pressure(agent) + pressure(other)) / 2 <= self.overload:
            return super().open_talks(agent, other, states)
        states = [states[0], *(state for state in states[1:] if state in (UNRELATED, PEER))]
        mine = self.gains(agent.costs(other, states, self.wary_demand(agent)))
        theirs = self.gains(other.costs(agent, reverses(states), self.wary_demand(other)))
        return Negotiation(agent.unique_id, other.unique_id, states, mine, theirs)
