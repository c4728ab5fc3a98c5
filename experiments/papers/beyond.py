"""Our own methods, under the papers' rules. They were tuned on seed 9000, which no table uses."""

from typing import Any

from coordlab.experiments.papers.findings import Finding, Found, Runner, Table
from coordlab.experiments.papers.fixed_graphs import label
from coordlab.experiments.papers.learned_graphs import bandit_results, fixed_rewards, seeds_of
from coordlab.experiments.papers.networks import in_world, points
from coordlab.experiments.statistics import Estimate

_PROBLEMS = ("clustered", "random-weights")
_LOADS: dict[str, dict[str, Any]] = {
    f"{agents}-agents-rate-{rate}": {"task_rate": rate} | larger
    for agents, larger in ((50, {}), (200, {"n_agents": 200}))
    for rate in (0.05, 0.1, 0.2, 0.3)
}
_RULES = {name: {"adaptation": name} for name in ("static", "learn-adapt", "load-aware")}


def _discover(run: Runner) -> Found:
    yield "Ours: discovering the graph"
    note = "Two partners. A constraint is found if an edge joins its agents, either way."
    yield Table("discover", "method=discover", note)
    for problem in _PROBLEMS:
        settings = {"discover": {"problem": problem, "method": "discover", "max_partners": 2}}
        ours = run(f"discover-{problem}", "graph-learning", settings, run.problems)
        methods = {
            "bandit": (bandit_results(run, problem), label("learned, limit 2", "skip")),
            "discover": (ours, "discover"),
        }
        matched = fixed_rewards(problem, "skip", "matched", seeds_of(ours))
        for method, (results, name) in methods.items():
            rewards = results.column(name, "reward")
            lead = Estimate.percent(rewards - matched, matched)
            yield {
                "problem": problem,
                "method": method,
                "plays": int(results.column(name, "plays")[0]),
                "reward": Estimate.of(rewards),
                "% above matched": lead,
                "strong constraints found, %": Estimate.of(points(results, name, "strong_found")),
                "runs": len(rewards),
            }
        claim = "discover does at least as well as the matched graph"
        yield Finding(claim, problem, {"percent": lead})


def _load_aware(run: Runner) -> Found:
    yield "Ours: adapting under load"
    note = "Profit in percent of Central's, on paired seeds."
    yield Table("load-aware", "From a light load to a full one", note)
    for name, world in _LOADS.items():
        results = in_world(run, f"load-{name}", world, _RULES)
        static, plain, aware = (points(results, rule) for rule in _RULES)
        lead, added = Estimate.of(plain - static), Estimate.of(aware - plain)
        yield {
            "world": name,
            "static": Estimate.of(static),
            "learn-adapt": Estimate.of(plain),
            "its lead": lead,
            "load-aware adds": added,
            "runs": lead.runs,
        }
        yield Finding("Learn-Adapt beats a static network", name, {"points": lead})
        yield Finding("load-aware beats Learn-Adapt", name, {"points": added})


STUDIES = {"discover": _discover, "load-aware": _load_aware}
