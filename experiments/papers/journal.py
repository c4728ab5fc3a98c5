"""Tests of the journal paper's claims for Learn-Adapt (Ye et al. 2012), and our own questions."""

import itertools
from typing import Any

from coordlab.experiments.papers.findings import Finding, Found, Runner, Settings, Table
from coordlab.experiments.papers.networks import in_world, lead, points, profits
from coordlab.experiments.statistics import Estimate

_NOTE = "Profit in percent of Central's, after 2,000 steps on paired seeds."
_TRUST: dict[str, Any] = {"adaptation": "trust", "wariness": 0}
_WEIGHTED: dict[str, Any] = {"relations": "weighted"}
_RIVALS: Settings = {name: {"adaptation": name} for name in ("k-adapt", "learn-adapt")}
_VARIANTS: Settings = _RIVALS | {"weights": _WEIGHTED, "trust": _TRUST, "both": _TRUST | _WEIGHTED}
_WORLDS: Settings = {
    f"{kind}-{chance}": {"n_agents": 200, "churn": churn, "hold_chance": chance}
    for (kind, churn), chance in itertools.product([("closed", 0), ("open", 0.05)], [0.1, 0.6])
}
_WARY: Settings = _RIVALS | {"the journal's trust": _TRUST, "trust": {"adaptation": "trust"}}
_CREWS: Settings = {"reliable": {"churn": 0.02}, "unreliable": {"churn": 0.02, "unreliable": 0.2}}
_LOADS: Settings = {"default": {}, "overload": {"n_agents": 200, "task_rate": 0.2}}
_FEES: Settings = {
    "slow, fixed scale": {},
    "slow, learned scale": {"fee_scale": "learned"},
    "quick, fixed scale": {"fee_memory": 0, "fee_scale": "fixed"},
    "quick, learned scale": {"fee_memory": 0},
    "no fee": {"fee_weight": 0},
}
SKILLS = ("independent", "hysteretic", "lenient", "ljal", "factored", "annealing", "self-wiring")


def _claims(run: Runner) -> Found:
    yield "The journal's Learn-Adapt"
    note = f"{_NOTE} 200 agents. A world is closed or open, with a chance to hold each resource."
    yield Table("journal", "Learn-Adapt with trust, weights or both", note)
    for world, values in _WORLDS.items():
        results = in_world(run, f"journal-{world}", values, _VARIANTS, (2, 6))
        yield profits(world, results)
        whole, rival = points(results, "both"), points(results, "k-adapt")
        share = {"percent": Estimate.of(whole)}
        yield Finding("It earns 85 to 95% of Central", world, share, 85, 95)
        more = {"percent more": Estimate.percent(whole - rival, rival)}
        yield Finding("It earns about 10% (5 to 15%) more than K-Adapt", world, more, 5, 15)
        yield Finding("Trust beats none", world, {"points": lead(results, "both", "weights")})
        yield Finding("Weights beat none", world, {"points": lead(results, "both", "trust")})


def _unreliable(run: Runner) -> Found:
    yield "Ours: unreliable agents"
    note = f"{_NOTE} 50 agents, with 2% churn. None or a fifth of them are unreliable."
    yield Table("unreliable", "Trust among unreliable agents", note)
    for crew, claim, least in (
        ("reliable", "Trust loses under 1 point to both rivals", -1),
        ("unreliable", "Trust leads both rivals by 3 points", 3),
    ):
        results = in_world(run, f"trust-{crew}", _CREWS[crew], _WARY)
        yield profits(crew, results)
        for label, whose in ("trust", "with our wariness"), ("the journal's trust", "without it"):
            leads = {rival: lead(results, label, rival) for rival in _RIVALS}
            yield Finding(claim, f"{crew}, {whose}", leads, least)


def _collapse(run: Runner) -> Found:
    yield "Ours: fees that make Learn-Adapt collapse"
    note = f"{_NOTE} The overloaded world has 200 agents and twice the task rate."
    yield Table("collapse", "Learn-Adapt with each kind of fee", note)
    for world, load in _LOADS.items():
        results = in_world(run, f"fees-{world}", load, _FEES)
        for fee, values in _FEES.items():
            gain = lead(results, "slow, fixed scale", fee)
            yield {
                "world": world,
                "fee": fee,
                "profit": Estimate.of(points(results, fee)),
                "the default's lead": gain,
                "changes": Estimate.of(results.column(fee, "changes")),
                "runs": gain.runs,
            }
            if values:
                yield Finding("The default fee earns more", f"{world}, {fee}", {"points": gain})


def _skills(run: Runner) -> Found:
    yield "Ours: learners in the workshop"
    note = "Profit in percent of the work offered, over the last fifth of 5,000 steps."
    yield Table("skills", "Who chooses skills best", note)
    results = run("skills", "workshop", {x: {"learning": x} for x in SKILLS}, run.runs(8, 100))
    for name in SKILLS:
        share = Estimate.of(points(results, name, "profit_share"))
        gain = lead(results, name, "independent", "profit_share")
        yield {"learning": name, "share": share, "over independent": gain, "runs": gain.runs}
        if name in ("ljal", "factored"):
            yield Finding("Watching others pays", name, {"points": gain})


STUDIES = {
    "journal-claims": _claims,
    "unreliable": _unreliable,
    "collapse": _collapse,
    "skills": _skills,
}
