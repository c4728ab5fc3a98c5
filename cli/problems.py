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

    FILE is pyDCOP YAML, XCSP, .wcsp, DIMACS .col (with --set colours=N) or a payoff table.
    """
    from coordlab import experiments

    options.show_progress()
    solution = experiments.solve(file, parameters=values, **settings)
    for note in solution.problem.notes:
        click.echo(f"Note: {note}", err=True)
    if as_json:
        printing.as_json(solution.plain())
    else:
        _print_solution(solution)


def _number(value: float, digits: int = 15) -> str:
    """A whole number in full, so that a huge penalty does not hide the small costs."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.{digits}g}"


def _print_solution(solution: "Solution") -> None:
    found, proof = solution.plain(), solution.proof
    printing.say(f"{solution.problem.name} ({found['objective']})")
    rows = []
    if found["assignment"]:
        printing.table([(name, "=", value) for name, value in found["assignment"].items()])
        rows += [
            ("value", _number(found["value"])),
            ("violated", ", ".join(found["violations"]) or "no hard constraint"),
        ]
    rows.append(
        (
            "optimum",
            _number(proof.optimum)
            if proof.optimum is not None
            else f"{proof.status}: {proof.reason}",
        )
    )
    if solution.plays:
        if found["gap"] is not None:
            rows.append(("distance", _number(found["gap"], 10)))
        before = _number(found["learned_value"])
        if broken := len(found["learned_violations"]):
            before += f", with {broken:,} of the hard constraints broken,"
        rows.append(
            (
                "learning",
                f"{solution.plays:,} plays, seed {solution.seed}; {before} before the polish",
            )
        )
    printing.table(rows, indent="")


@click.command()
@click.argument("problem")
@options.values
@options.seed
@click.option("--out", type=options.FILE, help="Write here, not to standard output.")
@options.force
def export(
    problem: str, values: dict[str, str], seed: int | None, out: Path | None, force: bool
) -> None:
    """Write PROBLEM, as the run with this seed faces it, as pyDCOP YAML."""
    if out:
        options.check_writable(out, force)
    from coordlab.experiments.storage.writing import write_text
    from coordlab.model import CoordinationModel, to_pydcop
    from coordlab.model.core.parameters import checked_seed
    from coordlab.model.core.randomness import fresh_seed

    options.show_progress()
    setup = CoordinationModel.prepare(values | {"problem": problem})
    seed = fresh_seed() if seed is None else checked_seed(seed)
    text = f"# Exported by Coordlab, seed {seed}\n{to_pydcop(setup.draw_problem(seed))}"
    if out:
        write_text(out, text)
    else:
        click.echo(text, nl=False)
