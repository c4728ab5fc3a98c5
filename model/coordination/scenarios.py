"""What a team faces: its problem and its graph, read from the parameters and drawn for each run."""

import copy
import dataclasses
import functools
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from coordlab.agents.coordination.choice import COLDEST
from coordlab.agents.coordination.learner import Learner
from coordlab.agents.errors import InputError, naming, unknown
from coordlab.agents.method import Sight
from coordlab.model.coordination.groups import shown_groups
from coordlab.model.coordination.parameters import (
    GRAPHS,
    CoordinationParameters,
    GraphLearningParameters,
    TeamParameters,
)
from coordlab.model.coordination.temperature import COLD, HOT, fitted
from coordlab.model.core.agent_ids import AgentIds, Id, split_names
from coordlab.model.core.events import parse_events
from coordlab.model.core.named_graph import NamedGraph
from coordlab.model.core.pairs import Pair, check_pairs, format_pairs, is_edge_list, parse_pairs
from coordlab.model.core.randomness import Seeds, key, keys, stream, uniforms
from coordlab.model.core.scenario import Scenario
from coordlab.model.core.topologies import REGULAR, TOPOLOGIES, check_connected, draw_edges
from coordlab.model.engine.plan import Integers, bytes_needed, lay_out
from coordlab.model.formats.graphs import brought_graph
from coordlab.model.formats.problems import PROBLEM_SUFFIXES, load_problem
from coordlab.model.formats.spreadsheet import TABLE_SUFFIXES
from coordlab.model.formats.text import locate
from coordlab.model.problems import builtin
from coordlab.model.problems.benchmarks import BENCHMARKS, Benchmark, benchmark
from coordlab.model.problems.builtin import Family
from coordlab.model.problems.drawn import ProblemFunction
from coordlab.model.problems.exact import QUICK_CELLS, steps_within
from coordlab.model.problems.limits import check_cells
from coordlab.model.problems.problem import SPREAD, Problem, Reals
from coordlab.model.problems.shift import moved, redrawn
from coordlab.model.problems.structure import Structure

P = TypeVar("P", bound=TeamParameters)
Graph = Sequence[Collection[int]]
"""For each agent, the indices of those it watches."""

_MOST_BYTES = 4 * 10**9


def edge_list(graph: Graph) -> str:
    """A graph as the `graph` parameter takes it."""
    pairs = [Pair(i + 1, j + 1, True) for i, partners in enumerate(graph) for j in partners]
    return format_pairs(pairs) or "independent"


def as_array(graphs: Sequence[Graph]) -> Integers:
    """Pad each graph's lists of partners to one length, with -1."""
    most = max(len(partners) for graph in graphs for partners in graph)
    rows = [
        [sorted(partners) + [-1] * (most - len(partners)) for partners in graph] for graph in graphs
    ]
    return np.array(rows, np.int64)


def cliques(agents: int, groups: Iterable[Sequence[int]]) -> list[set[int]]:
    """Everyone in a group watches everyone else in it."""
    watched: list[set[int]] = [set() for _ in range(agents)]
    for group in groups:
        for agent in group:
            watched[agent].update(group)
    return [partners - {agent} for agent, partners in enumerate(watched)]


def _optimum_notes(example: Structure) -> list[str]:
    """What to tell the user if problems such as this one are too wide for an exact optimum."""
    if not example.scopes or steps_within(example, QUICK_CELLS // 16):
        return []
    runs = "Some" if steps_within(example) else "Most or all"
    return [
        f"{runs} problems of this size have no exact optimum in reach. Their runs leave optimum "
        "and regret empty."
    ]


class TeamScenario(Scenario[P]):
    """A problem, and the learner that plays it."""

    problem: Problem | None = None
    """The user's problem, or a benchmark. If None, each run draws a problem from `family`."""
    benchmark: Benchmark | None = None
    """The benchmark that the parameter `problem` names, if it does."""
    rescaled = False
    """Whether learners that use a temperature see the rewards rescaled to a spread of `SPREAD`."""
    redrawn = False
    """Whether each run draws its own problem in `for_run`. `problem` is then only an example."""

    @property
    def agents(self) -> int:
        return len(self.problem.variables) if self.problem else super().agents

    def for_run(self, run_seed: int) -> Self:
        if self.problem_function:
            return self.prepared_for(self.problem_function.draw(run_seed))
        if not (self.redrawn and (kind := self.benchmark)):
            return self
        agents = self.params.n_agents or stream(run_seed, "size").randint(*kind.agents)
        return self.facing(self._draw_benchmark(kind, agents, run_seed))

    def _draw_benchmark(self, kind: Benchmark, agents: int, run_seed: int) -> Problem:
        shape = (getattr(self.params, each) for each in kind.shape)
        return benchmark(self.params.problem, agents, run_seed, *shape)

    def prepared_for(self, problem: Problem) -> Self:
        """The scenario as if this problem had been given, but with the same number of steps."""
        return self.with_values({"problem": problem, "steps": self.params.steps})

    def facing(self, problem: Problem) -> Self:
        """A copy in which every run has this problem."""
        twin = copy.copy(self)
        twin.problem, twin.redrawn, twin.problem_function = problem, False, None
        twin.replace(n_agents=twin.agents)
        return twin

    @property
    def minimise(self) -> bool:
        return bool(self.problem and self.problem.sign < 0)

    @property
    def tie(self) -> float:
        """A play this close to the optimum counts as optimal."""
        return self.problem.tie if self.problem else 1e-9

    @property
    def learner(self) -> type[Learner]:
        """The class of the team's agents."""
        return self.methods["learner"]  # type: ignore[no-any-return]

    @property
    def team_plays(self) -> int:
        """How many plays a team gets."""
        return self.params.steps

    @functools.cached_property
    def family(self) -> Family:
        """The built-in problem."""
        names = [field.name for field in dataclasses.fields(Family)[1:]]
        return Family(self.params.problem, *(getattr(self.params, name) for name in names))

    @property
    def structure(self) -> Structure:
        """Who has which actions, and who shares a table."""
        return (self.problem or self.family).structure

    @property
    def size(self) -> int:
        return self.team_plays * (self.agents + len(self.structure.scopes))

    @property
    def scale(self) -> tuple[float, float]:
        """The centre and gain of rescaling: learners see `(reward - centre) * gain`."""
        scaled = self.rescaled and self.learner.scaled
        return self.problem.scale if self.problem and scaled else (0.0, 1.0)

    def check_free_graph(self) -> None:
        """Raise InputError if the learner needs one particular graph, and allows no other."""
        if forced := self.learner.forced_graph():
            forced = "its own choice" if Sight.CHOSEN in self.learner.sees else forced
            raise InputError(
                f"learner={self.params.learner} sees {self.learner.sees}, so its graph is always "
                f"{forced}."
            )

    def temperatures(self) -> Reals:
        """The temperature at each play of a team."""
        first, cooling = self.params.temperature, self.params.cooling
        return np.maximum(first * cooling ** np.arange(self.team_plays), COLDEST)

    def draw_problem(self, run_seed: int) -> Problem:
        """The problem that a run faces."""
        return self.for_run(run_seed).problem or self.family.draw(run_seed)

    def reward_range(self, run_seed: int) -> float:
        """The mean range of a group's rewards in one run, as MAUCE is told it."""
        seen = self.draw_problem(run_seed), Sight.REWARD_KINDS, self.scale, self.params.noise
        return float(np.mean([x.kind.span for x in shown_groups(*seen) if x.kind] or [1]))

    def skipped(self) -> Mapping[str, Sequence[str]]:
        return {"learner": () if self.learner.cools else ("temperature", "cooling")}

    def idle(self) -> set[str]:
        name, kind = str(self.params.problem).lower(), self.benchmark
        drawn = not self.problem and name not in builtin.GAMES
        coloured = name == "colouring" and bool(self.params.colours)
        used = {
            "n_agents": drawn or (kind and kind.agents != (2, 2)),
            "n_actions": drawn or (kind and kind.actions and not coloured),
            "colours": coloured or name.endswith(".col"),
            "objective": name.endswith(TABLE_SUFFIXES),
            "noise": self.learner.sees & (Sight.TEAM_REWARD | Sight.GROUP_REWARDS),
            **dict.fromkeys(["sigma", "sigma_is"], drawn),
            **dict.fromkeys(["strong_weight", "weak_weight"], drawn and name == "clustered"),
            "match_threshold": drawn and name == "random-weights",
            "penalty": name == "penalty",
        }
        return super().idle() | {each for each in used if not used[each]}

    def read(self, folder: Path | None) -> None:
        given, params = self.params.problem, self.params
        if isinstance(given, Problem):
            self.own_problem = given
        elif callable(given):
            self.problem_function, self.redrawn = ProblemFunction(given), True
        elif isinstance(given, Path) or str(given).lower().endswith(PROBLEM_SUFFIXES):
            self.own_problem = load_problem(locate(given, folder), params.colours, params.objective)
        elif str(given) not in (names := params.choices("problem")):
            raise unknown("problem", given, [*names, "or a problem file"], always_list=True)
        function = self.problem_function
        problem = self.problem = function.example if function else self.own_problem
        self.benchmark = None if problem else BENCHMARKS.get(given)
        self.rescaled = bool(problem)
        self.replace(problem=function.name if function else str(problem or given))
        if params.topology not in TOPOLOGIES:
            raise unknown("topology", params.topology, TOPOLOGIES, always_list=True)
        if not self.on_topology:
            named = f"problem={self.params.problem}"
            self.unused |= dict.fromkeys(("topology", "topology_degree"), named)
        elif params.topology in REGULAR:
            self.unused["topology_degree"] = f"topology={params.topology}"

        if problem:
            _ = problem.scale  # This tries a reward function, and may refuse it.
            self._fix_size(len(problem.variables), max(problem.structure.sizes))
            self.labels = list(map(str, problem.variables))
            if any(name.isdigit() for name in self.labels):
                self.adopt(self.labels)
        elif self.benchmark:
            self._read_benchmark(self.benchmark)
        elif given in builtin.GAMES:
            self._fix_size(2, 3)
        else:
            self.derive(n_agents=builtin.AGENTS[given])
            if self.agents < 2 or params.n_actions < 2:
                raise InputError(f"The problem {given} needs at least 2 agents and 2 actions.")
        if params.objective not in (None, "min" if self.minimise else "max"):
            raise InputError(
                f"objective applies to payoff tables only; {self.params.problem} has its own "
                "objective."
            )
        self.derive(sigma=10.0 * self.agents)
        self.cells = (self.problem.structure if self.problem else self.family).cells
        check_cells(self.cells)
        for method in self.methods.values():
            method.check_team(self.structure.sizes)
        if problem and problem.function and Sight.TABLES in self.learner.sees:
            raise InputError(f"learner={params.learner} needs tables, not a reward function.")
        self.notes = self.learner.notes(self.structure.sizes, self.groups)
        if self.redrawn:
            self.notes = [*self.notes, *_optimum_notes(self.structure)]
        self.obstacle = self._obstacle()

    @property
    def on_topology(self) -> bool:
        """Whether the problem's constraints are the edges of `topology`."""
        return bool(self.benchmark and self.benchmark.shape)

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The agents who share each reward."""
        return self.problem.groups if self.problem else self.structure.scopes

    def sight(self) -> str:
        return str(self.learner.sees)

    def _read_benchmark(self, kind: Benchmark) -> None:
        fewest, most = kind.agents
        agents = self.params.n_agents if "n_agents" in self.given else most
        if agents < 2:
            raise InputError(f"The problem {self.params.problem} needs at least 2 agents.")
        if kind.actions:
            self._read_actions(kind.actions)
        problem = self.problem = self._draw_benchmark(kind, agents, 0)
        self._fix_size(self.agents, max(problem.structure.sizes))
        self.rescaled, self.redrawn = kind.rescaled, kind.redrawn
        self.derive(n_agents=most if fewest == most else None)

    def _read_actions(self, default: int) -> None:
        """In a colouring, `colours` is another name for `n_actions`."""
        name = self.params.problem
        colours = self.params.colours if name == "colouring" else None
        self.derive(n_actions=colours or default)
        if colours not in (None, self.params.n_actions):
            raise InputError(
                "An agent's actions are its colours. Set colours or n_actions, not both."
            )
        if self.params.n_actions < 2:
            raise InputError(f"The problem {name} needs at least 2 actions.")

    def _obstacle(self) -> str | None:
        if not self.learner.engine:
            return f"the compiled engine has no learner {self.params.learner!r}"
        if self.problem and self.problem.function:
            return "the compiled engine cannot call a reward function"
        if self.params.noise and Sight.GROUP_REWARDS in self.learner.sees:
            return "the compiled engine does not split noise among groups"
        return "the compiled engine makes no interventions" if self.params.events else None

    @property
    def times_paper(self) -> float:
        """The rewards' spread, as a multiple of the spread that the paper's temperatures suit."""
        if self.problem or not self.family.spread:
            return 1.0
        return self.family.spread / self.family.as_published().spread

    def derive_schedule(self) -> None:
        """Fit the default temperatures to the rewards that learners see, and to their plays."""
        if not (self.rescaled or self.learner.cools):
            return
        if problem := self.problem:
            spread, soft = SPREAD * (self.scale[1] / problem.scale[1]), problem.soft_spread
        else:
            spread, soft = self.family.spread or SPREAD, SPREAD
        fall, times_paper = COLD * soft / (HOT * SPREAD), self.times_paper
        schedule = fitted(spread, fall, self.team_plays, None if self.rescaled else times_paper)
        self.derive(**schedule._asdict())

    def _fix_size(self, agents: int, actions: int) -> None:
        self.derive(n_agents=agents, n_actions=actions)
        if (self.params.n_agents, self.params.n_actions) != (agents, actions):
            raise InputError(
                f"The problem {self.params.problem} has {agents} agents with up to {actions} "
                "actions. Leave n_agents and n_actions unset."
            )


class CoordinationScenario(TeamScenario[CoordinationParameters]):
    """A team on a fixed graph."""

    def read(self, folder: Path | None) -> None:
        # If `ids` is set, an edge list gives agents by number, from 1.
        counted = bool(self.params.ids)
        super().read(folder)
        if self.benchmark:
            self.derive(steps=self.benchmark.steps)
        elif self.problem and self.learner.cools:  # More agents need a slower cooling.
            self.derive(steps=min(2000, max(200, 20 * self.agents)))
        if self.problem and self.problem.function:
            self.refused = {"shift": "for a reward function, which has no tables to change."}
        self.derive_schedule()
        self.derive(degree=min(2, self.agents - 1), graph=self.learner.forced_graph() or "matched")
        self.check_degree(self.params.degree)
        if not (isinstance(self.params.graph, str) and self.params.graph in GRAPHS):
            self._read_graph(folder, counted)
        if self.params.graph in REGULAR:
            self.unused["degree"] = f"graph={self.params.graph}"
        elif self.params.graph in ("small-world", "scale-free"):
            check_connected(self.params.degree, self.agents)
        if self.params.graph != self.learner.forced_graph():
            self.check_free_graph()
        if self.params.loss or self.params.delay:
            if self.learner.central:
                raise InputError(
                    f"learner={self.params.learner} is central: one agent decides for all, and "
                    "needs every message at once. Leave loss and delay at 0."
                )
            self.obstacle = "the compiled engine neither loses nor delays messages"
        if not self.model.batch:
            self.obstacle = "the compiled engine knows nothing of a subclass of the model"
        if not self.obstacle and self.learner.engine == "lanes":
            prior, graphs = self.options("learner")["frequency_prior"], self.draw_graphs([0, 1])
            layout = lay_out(graphs, self.structure.sizes, self.params.steps, prior)
            if bytes_needed(layout) > _MOST_BYTES:
                self.obstacle = "the compiled engine could need more than 4 GB for these tables"

    def idle(self) -> set[str]:
        forced, graph = self.learner.forced_graph(), self.params.graph
        silent = forced == "independent" and Sight.CHOSEN not in self.learner.sees
        idle = {
            "graph": forced,
            "degree": graph not in TOPOLOGIES,
            "match_threshold": graph != "matched",
            "message_cost": silent,
            **dict.fromkeys(["loss", "delay"], silent or self.learner.central),
        }
        return super().idle() | {each for each in idle if idle[each]}

    def sight(self) -> str:
        """Agents that never have a partner see no partner's actions."""
        params, sees = self.params, self.learner.sees
        alone = params.graph == "independent" or (params.graph == "random" and not params.degree)
        linked = Sight.CHOSEN in sees or any(x.kind == "link" for x in parse_events(params.events))
        return str(sees & ~Sight.PARTNERS if alone and not linked else sees)

    def _read_graph(self, folder: Path | None, counted: bool) -> None:
        given = self.params.graph
        names = self.labels or [str(k + 1) for k in range(self.agents)]
        if brought := brought_graph(given, folder, [*names, *split_names(self.params.ids)]):
            self._values["graph"] = brought  # So that `prepared_for` reads no file again.
            with naming(brought.source):
                numbers = brought.numbers(names)
                pairs = brought.pairs(numbers)
            self._adopt_graph(brought, numbers, names)
        elif isinstance(given, str) and is_edge_list(
            given, [*names, *split_names(self.params.ids)]
        ):
            agent_ids = AgentIds(range(1, len(names) + 1), names) if counted else self.agent_ids()
            pairs = parse_pairs(given, agent_ids.number_of)
        else:
            raise unknown("graph", given, [*GRAPHS, "or edges such as 1-2,3>1"], always_list=True)
        check_pairs(pairs, self.agents)
        self.replace(graph=format_pairs(pairs) or "independent")

    def _adopt_graph(
        self, graph: NamedGraph, numbers: Mapping[Id, int], names: Sequence[str]
    ) -> None:
        """Give the agents the ids of the user's graph: names, or numbers from 0 or from 1."""
        if all(str(node) == str(number - 1) for node, number in numbers.items()):
            self.adopt(range(len(names)))
        elif any(str(node) != str(number) for node, number in numbers.items()):
            self.adopt(names)
        ids = self.agent_ids().ids
        own = {n: n if str(n) == str(ids[k - 1]) else ids[k - 1] for n, k in numbers.items()}
        self.brought = graph.renamed(own)
        if not self.labels:
            labels = {number: graph.label(node) for node, number in numbers.items()}
            self.labels = [labels.get(number, "") for number in range(1, len(names) + 1)]

    def shifted(self, problem: Problem, share: float, run_seed: int, number: int) -> Problem:
        """What a run's problem becomes by its shift of this `number`, whatever the learner."""
        name = f"shift {number}"
        rng = np.random.default_rng(key(run_seed, name))
        if self.on_topology:
            return moved(problem, share, rng)
        is_random = not self.problem and self.family.name not in builtin.GAMES
        fresh = self.family.payoffs([run_seed], f"{name} tables")[0] if is_random else None
        return redrawn(problem, share, rng, fresh)

    def draw_graph(self, run_seed: int) -> list[set[int]]:
        """The graph of one run."""
        return [set(row) - {-1} for row in self.draw_graphs([run_seed])[0].tolist()]

    def draw_graphs(self, seeds: Seeds) -> Integers:
        """The graph of each run, or a single one if all runs share it."""
        n, graph, problem = self.agents, self.params.graph, self.problem
        if graph == "random":
            self.check_degree(self.params.degree)
            draws = uniforms(keys(seeds, "graph"), n * n).reshape(-1, n, n) + np.eye(n)
            return np.sort(draws.argsort(2)[:, :, : self.params.degree], 2)
        if graph in TOPOLOGIES:
            streams = [stream(int(x), "graph") for x in (seeds[:1] if graph in REGULAR else seeds)]
            degree = self.params.degree
            return as_array([cliques(n, draw_edges(graph, n, degree, x)) for x in streams])
        if graph == "complete":
            return as_array([cliques(n, [range(n)])])
        if graph == "neighbours" or (graph == "matched" and problem):
            return as_array([cliques(n, self.groups)])
        if graph == "matched":
            scopes, strong = self.groups, self.family.strong(seeds).tolist()
            return as_array([cliques(n, itertools.compress(scopes, row)) for row in strong])
        watched: list[set[int]] = [set() for _ in range(n)]
        check_pairs(pairs := parse_pairs("" if graph == "independent" else graph), n)
        for pair in pairs:
            watched[pair.source - 1].add(pair.target - 1)
            if not pair.directed:
                watched[pair.target - 1].add(pair.source - 1)
        return as_array([watched])


class GraphLearningScenario(TeamScenario[GraphLearningParameters]):
    """Agents that choose their partners."""

    @property
    def team_plays(self) -> int:
        return self.params.trial_plays

    @property
    def size(self) -> int:
        return super().size * self.params.steps * self.params.trial_runs

    def read(self, folder: Path | None) -> None:
        super().read(folder)
        self.derive_schedule()
        self.check_free_graph()
        self.derive(
            **self.methods["method"].defaults(
                self.params.plain() | {"n_agents": self.agents}, self.times_paper
            )
        )
        self.last_step_weight = 1 + self.params.final_runs / self.params.trial_runs
