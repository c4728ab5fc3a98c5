"""A model of your own: coordlab run rumour --plugin examples/rumour.py --set chance=0.2"""

import mesa
import networkx as nx

from coordlab.model import LabModel, Parameters, intervention, parameter, register_model


class RumourParameters(Parameters):
    n_agents: int = parameter(30, "People.", 5, 1000, main=True)
    chance: float = parameter(0.05, "Chance of hearing it from a friend.", 0, 1, main=True)


class Person(mesa.Agent):
    action = 0  # 1 once the person has heard. Pictures colour agents by their action.

    def listen(self) -> None:
        friend = self.model.members[self.random.choice(list(self.model.graph[self.unique_id]))]
        self.action |= friend.action and self.random.random() < self.model.params.chance


@register_model("rumour")
class Rumour(LabModel):
    parameters_type, metric_names = RumourParameters, ("informed",)

    def build(self) -> None:
        people = [Person(self) for _ in range(self.params.n_agents)]
        for a, b in nx.connected_watts_strogatz_graph(len(people), 4, 0.1, seed=self.random).edges:
            self.connect(people[a].unique_id, people[b].unique_id)
        self.tell(people[0])

    def advance(self) -> None:
        self.agents.shuffle_do("listen")

    def measure(self) -> dict[str, float]:
        return {"informed": sum(self.agents.get("action")) / len(self.agents)}

    @intervention("tell 3")
    def tell(self, person: Person) -> None:
        person.action = 1
