"""Write a problem in pyDCOP's YAML format."""

import numpy as np
import yaml

from coordlab.model.errors import InputError
from coordlab.model.problems.problem import Problem

_MAX_CELLS = 300_000  # About what fits the size limit for reading the file again.


def to_pydcop(problem: Problem) -> str:
    """The problem as YAML, with every constraint listed case by case."""
    structure = problem.structure
    if problem.function is not None or structure.cells > _MAX_CELLS:
        raise InputError(
            f"Only problems with tables of up to {_MAX_CELLS:,} cells can be exported."
        )
    if any(set(str(value)) & set(" |") for values in problem.domains for value in values):
        raise InputError("pyDCOP's tables cannot list a value whose name holds a space or '|'.")
    names = [
        name if name.isidentifier() else f"v{k}" for k, name in enumerate(problem.variables, 1)
    ]
    domains = {values: f"d{k}" for k, values in enumerate(dict.fromkeys(problem.domains), 1)}
    strict = (
        problem.payoffs
        if problem.forbidden is None
        else np.where(problem.forbidden, -np.inf, problem.payoffs)
    )
    constraints = {}
    for k, (scope, table) in enumerate(
        zip(structure.scopes, structure.tables(strict), strict=True), 1
    ):
        cases: dict[float, list[str]] = {}
        for cell, payoff in np.ndenumerate(table):
            case = " ".join(str(problem.domains[i][a]) for i, a in zip(scope, cell, strict=True))
            cases.setdefault(float(problem.sign * payoff) + 0.0, []).append(case)
        constraints[f"c{k}"] = {
            "type": "extensional",
            "variables": [names[i] for i in scope],
            "values": {value: " | ".join(rows) for value, rows in cases.items()},
        }
    document = {
        "name": problem.name,
        "objective": problem.objective,
        "domains": {
            name: {"values": [str(x) if isinstance(x, bool) else x for x in values]}
            for values, name in domains.items()
        },
        "variables": {
            name: {"domain": domains[values]}
            for name, values in zip(names, problem.domains, strict=True)
        },
        "constraints": constraints,
        "agents": [f"a_{name}" for name in names],
    }
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
