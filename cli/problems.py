"""`coordlab solve` and `coordlab export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coordlab.cli import options, printing

if TYPE_CHECKING:
    from coordlab.experiments import Solution


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--exact", is_flag=True, help="Do not learn: prove the optimum.")
@options.values
@options.seed
@click.option(
    "--teams", type=int, help="Teams that learn; the best play of any counts. [default: 32]"
)
@click.option(
    "--polish/--no-polish",
    default=True,
    help="Afterwards, let agents try their other actions in turn.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0.1, 1e6),
    default=20.0,
    show_default=True,
    help="Seconds for toulbar2.",
)
@options.as_json
@options.plugin
def solve(file: Path, values: dict[str, str], as_json: bool, **settings: Any) -> None:
    """Learn a good assignment for a problem FILE, from the global reward alone.

    FILE is pyDCOP YAML, DIMACS .col (with --set colours=N) or a CSV payoff table.
    """
    from coordlab import experiments

    solution = experiments.solve(file, parameters=values, **settings)
    for note in solution.problem.notes:
        click.echo(f"Note: {note}", err=True)
    if as_json:
        printing.as_json(solution.plain())
    else:
        _print_solution(solution)


def _print_solution(solution: "Solution") -> None:
    found, proof = solution.plain(), solution.proof
    printing.say(f"{solution.problem.name} ({found['objective']})")
    rows = []
    if found["assignment"]:
        printing.table([(name, "=", value) for name, value in found["assignment"].items()])
        rows += [
            ("value", f"{found['value']:.12g}"),
            ("violated", ", ".join(found["violations"]) or "no hard constraint"),
        ]
    rows.append(
        (
            "optimum",
            f"{proof.optimum:.12g}"
            if proof.optimum is not None
            else f"{proof.status}: {proof.reason}",
        )
    )
    if solution.plays:
        if found["gap"] is not None:
            rows.append(("distance", f"{found['gap']:.10g}"))
        rows.append(
            (
                "learning",
                f"{solution.plays:,} plays, seed {solution.seed}; {solution.learned_value:.12g} "
                "before the polish",
            )
        )
    printing.table(rows, indent="")


@click.command()
@click.argument("problem")
@options.values
@options.seed
@click.option("--out", type=options.FILE, help="Write here, not to standard output.")
def export(problem: str, values: dict[str, str], seed: int | None, out: Path | None) -> None:
    """Write PROBLEM, as the run with this seed faces it, as pyDCOP YAML."""
    from coordlab.experiments.writing import write_text
    from coordlab.model import CoordinationModel, to_pydcop

    model = CoordinationModel(
        CoordinationModel.parameters_type.parse(values | {"problem": problem}), run_seed=seed
    )
    text = f"# Exported by Coordlab, seed {model.run_seed}\n{to_pydcop(model.problem)}"
    if out:
        write_text(out, text)
    else:
        click.echo(text, nl=False)
