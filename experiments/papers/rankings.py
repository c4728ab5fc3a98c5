"""The rankings in the docs, with each method at its defaults and after equal tuning."""

from typing import Any, NamedTuple

from coordlab.agents.tasks.learn_adapt import LearnAdapt
from coordlab.experiments.papers.contest import Contest, ranking
from coordlab.experiments.papers.findings import Found, Picture, Plot, Runner, Settings, Table
from coordlab.experiments.papers.journal import SKILLS
from coordlab.experiments.papers.networks import points
from coordlab.experiments.papers.wiring import messages
from coordlab.experiments.statistics import Estimate


def _named(slot: str, *names: str) -> Settings:
    return {name: {slot: name} for name in names}


_LJAL: Settings = {"ljal": {}, "independent": {"graph": "independent"}}
_JAL: Settings = {"jal": {"graph": "complete"}}
_ONE_REWARD = _named("learner", "hysteretic", "lenient", "annealing", "factored", "self-wiring")
_GROUPS = _named("learner", "mats", "mauce")
_ALL = _LJAL | _ONE_REWARD | _GROUPS | _named("learner", "dsa", "mgm", "max-sum")
_FACTORED = _JAL | _named("learner", "factored")
_WIRING: Settings = {"ljal": {}} | _named("learner", "annealing", "self-wiring")


class _Size(NamedTuple):
    """The world and the methods of a contest, its runs, and the runs in a trial."""

    world: dict[str, Any]
    methods: Settings
    runs: int
    tuning_runs: int


_REGRETS = {
    "chain": _Size({"problem": "chain"}, _ALL, 20, 4),
    "poisson-chain": _Size({"problem": "poisson-chain"}, _ALL, 20, 4),
    "gem-mining": _Size({"problem": "gem-mining", "n_agents": 10}, _ALL, 20, 4),
    "climbing": _Size({"problem": "climbing"}, _ALL, 20, 4),
    "stochastic-climbing": _Size({"problem": "stochastic-climbing"}, _ALL, 20, 4),
    "clustered-regret": _Size({"problem": "clustered"}, _ALL, 20, 4),
    "chain-compiled": _Size({"problem": "chain"}, _LJAL | _GROUPS, 200, 50),
}
_LAST_PLAYS = {
    "clustered": _Size({"problem": "clustered"}, _JAL | _ALL, 100, 5),
    "clustered-ljal": _Size({"problem": "clustered"}, _LJAL | _JAL, 1000, 200),
}
_PAIRS = {
    "random-weights": _Size({"problem": "random-weights"}, _FACTORED, 100, 5),
    "clustered-noise": _Size({"problem": "clustered", "noise": 50}, _FACTORED, 100, 5),
    "bandit": _Size({"problem": "bandit"}, _FACTORED, 100, 10),
}
_LARGE_TEAM = {"clustered-30": _Size({"problem": "clustered", "n_agents": 30}, _FACTORED, 10, 2)}
_PAIRWISE = {
    "pairwise": _Size({"problem": "pairwise"}, _WIRING, 20, 2),
    "pairwise-noise": _Size({"problem": "pairwise", "steps": 1500, "noise": 2}, _WIRING, 20, 2),
}
_LONG_RUN = {"pairwise-regret": _Size({"problem": "pairwise", "steps": 3000}, _WIRING, 10, 2)}
# The teams that measure a graph keep the paper's settings, and discover keeps its 1,000 plays.
_TEAMS = {"temperature": 1000, "cooling": 0.94, "unseen": "skip", "step_size": "none"}
_SEARCHES: Settings = {
    "bandit": {"steps": 150, "trial_runs": 10},
    "discover": {"method": "discover", "probes": 20, "trial_runs": 1},
}
_GRAPHS = {"graphs": _Size({"max_partners": 2, **_TEAMS}, _SEARCHES, 20, 4)}
_NETWORK = {"n_agents": 30, "degree": 4, "steps": 1000}
_ADAPTING = _named("adaptation", "k-adapt", "learn-adapt")
_CREWS = {
    "reliable": _Size(_NETWORK, _named("adaptation", "static") | _ADAPTING, 12, 2),
    "unreliable": _Size(
        _NETWORK | {"unreliable": 0.2}, _ADAPTING | _named("adaptation", "trust"), 12, 2
    ),
}
_CAUTION = _named("adaptation", "learn-adapt", "load-aware")
_LOADS = {
    "overload": _Size({"task_rate": 0.2}, _CAUTION, 12, 2),
    "large-full-load": _Size({"n_agents": 200, "task_rate": 0.3}, _CAUTION, 5, 1),
}
_FIXED_RULE = {name: option.default for name, option in LearnAdapt.declared().items()}
_WORKSHOP = {"workshop": _Size(_FIXED_RULE, _named("learning", *SKILLS), 20, 2)}


def _held(
    run: Runner, sizes: dict[str, _Size], metric: str, model: str = "coordination", **how: Any
) -> dict[str, Contest]:
    return {
        name: Contest.held(run, name, model, metric=metric, **size._asdict(), **how)
        for name, size in sizes.items()
    }


def _regret(run: Runner) -> Found:
    yield "Tuned: learners by regret"
    contests = _held(run, _REGRETS, "regret")
    note = "After 1,000 plays of the chains and gem mining, with ten agents, and 200 of the others."
    yield from ranking("tuned-regret", "Regret", note, contests)
    for problem, contest in contests.items():
        for method, rival in ("mats", "ljal"), ("mauce", "mats"):
            yield from contest.claim(method, rival, problem)
    shown = [(x, x) for x in ("ljal", "mauce", "mats")]
    plots = [Plot(k, x, "regret", shown) for k, x in contests["chain-compiled"].both.items()]
    yield Picture("tuned-regret", "Regret on the chain", plots)


def _reward(run: Runner) -> Found:
    yield "Tuned: learners by their last play"
    contests = _held(run, _LAST_PLAYS, "reward", percent_of="optimum")
    note = "In percent of the optimum, after 200 plays."
    yield from ranking("tuned-reward", "The last play's reward", note, contests)
    for name, method, rival in (
        ("clustered", "annealing", "jal"),
        ("clustered", "factored", "jal"),
        ("clustered", "self-wiring", "annealing"),
        ("clustered-ljal", "jal", "ljal"),
        ("clustered-ljal", "ljal", "independent"),
    ):
        yield from contests[name].claim(method, rival, name)
    contest = contests["clustered"]
    spots = {
        name: [(messages(x, name), contest.score(x, name)) for x in contest.both.values()]
        for name in contest.chosen
    }
    title = "Reward against messages on the clustered problem, at the defaults (hollow) and tuned"
    axes = "Numbers passed between agents in a play", "Last play, in percent of the optimum"
    yield Picture("tuned-messages", title, scatter=spots, axes=axes)


def _factored(run: Runner) -> Found:
    yield "Tuned: our factored learner"
    contests = _held(run, _PAIRS, "reward", percent_of="optimum")
    contests |= _held(run, _LARGE_TEAM, "reward")
    note = "After 200 plays, in percent of the optimum. With 30 agents, it is the reward itself."
    yield from ranking("factored", "The last play's reward", note, contests)
    for problem, contest in contests.items():
        yield from contest.claim("factored", "jal", problem)


def _wiring(run: Runner) -> Found:
    yield "Tuned: a team that wires itself"
    contests = _held(run, _PAIRWISE, "reward", percent_of="optimum")
    note = "In percent of the optimum, with 30 agents, after 1,000 plays, or 1,500 with noise."
    yield from ranking("tuned-wiring", "The last play's reward", note, contests)
    long = _held(run, _LONG_RUN, "regret")
    yield from ranking("tuned-wiring-regret", "Regret", "After 3,000 plays.", long)
    for problem, contest in (contests | long).items():
        for rival in "annealing", "ljal":
            yield from contest.claim("self-wiring", rival, problem)


def _graphs(run: Runner) -> Found:
    yield "Tuned: ways to find the graph"
    (contest,) = _held(run, _GRAPHS, "reward", "graph-learning", percent_of="optimum").values()
    note = "Percent of the optimum. The bandit gets 300,000 plays, and discover 1,000."
    yield from ranking("tuned-graphs", "LJAL on the learned graph", note, {"clustered": contest})
    yield Table("tuned-graphs-found", "Strong constraints found, in percent", "The same runs.")
    for method in _SEARCHES:
        found = {k: Estimate.of(points(x, method, "strong_found")) for k, x in contest.both.items()}
        yield {"method": method, **found}
    yield from contest.claim("discover", "bandit", "clustered")


def _rules(run: Runner) -> Found:
    yield "Tuned: adaptation rules"
    contests = _held(run, _CREWS, "profit_ratio", "task-network")
    note = "30 agents and 1,000 steps. None or a fifth of the agents are unreliable."
    yield from ranking("tuned-rules", "Profit, in percent of Central's", note, contests)
    yield from contests["reliable"].claim("learn-adapt", "k-adapt", "reliable")
    for rival in "k-adapt", "learn-adapt":
        yield from contests["unreliable"].claim("trust", rival, "unreliable")


def _load(run: Runner) -> Found:
    yield "Tuned: adapting under load"
    contests = _held(run, _LOADS, "profit_ratio", "task-network")
    note = "50 agents at a task rate of 0.2, and 200 agents at 0.3."
    yield from ranking("tuned-load", "Profit, in percent of Central's", note, contests)
    for world, contest in contests.items():
        yield from contest.claim("load-aware", "learn-adapt", world)


def _skills(run: Runner) -> Found:
    yield "Tuned: learners in the workshop"
    contests = _held(run, _WORKSHOP, "profit_share", "workshop")
    note = "Over the last fifth of 5,000 steps. Learn-Adapt keeps its defaults."
    yield from ranking("tuned-skills", "Profit, in percent of the work offered", note, contests)
    for method in "ljal", "factored", "self-wiring":
        yield from contests["workshop"].claim(method, "independent", "workshop")


STUDIES = {
    "tuned-regret": _regret,
    "tuned-reward": _reward,
    "factored": _factored,
    "tuned-wiring": _wiring,
    "tuned-graphs": _graphs,
    "tuned-rules": _rules,
    "tuned-load": _load,
    "tuned-skills": _skills,
}
