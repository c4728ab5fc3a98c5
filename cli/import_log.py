"""`coordlab import-log`."""

import shlex
from pathlib import Path
from typing import Any

import click

from coordlab.cli import options, printing


@click.command("import-log")
@click.argument("file", type=options.FILE)
@click.option("--case", metavar="COLUMN", help="The ticket. [default: case:concept:name]")
@click.option("--worker", metavar="COLUMN", help="Who holds it. [default: org:resource]")
@click.option("--time", metavar="COLUMN", help="When the event was. [default: time:timestamp]")
@click.option(
    "--skill",
    metavar="COLUMN",
    help="The skill that a ticket needs. Without it, a ticket needs the worker that resolved it.",
)
@click.option("--activity", metavar="COLUMN", help="What was done. [default: concept:name, if any]")
@click.option(
    "--resolved",
    metavar="ACTIVITY",
    help="The activity that ends a ticket. [default: those that say 'resolve' or 'solved']",
)
@click.option(
    "--date-order",
    type=click.Choice(["day-first", "month-first"]),
    help="How to read 03/04/2024. Needed only if no date in the log settles it.",
)
@click.option(
    "--first-share",
    type=float,
    help="The share of the cases, earliest first, that give the links and are not tasks. "
    "[default: 0.2, or up to 0.5 if many workers join later]",
)
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the four files.")
@click.option("--force", is_flag=True, help="Replace those files, even if you have edited them.")
def import_log(file: Path, out: Path, **how: Any) -> None:
    """Turn an event log into staff, tasks, a network and a sweep.

    FILE is CSV or XES: plain, gzipped, or alone in a zip.
    """
    options.show_progress()
    from coordlab import experiments
    from coordlab.experiments.storage.shell import for_this_shell

    log = experiments.import_log(file, out, **how)
    notes = {"Found": log.found, "Dropped": log.dropped, "Assumed": log.assumed}
    for heading, sentences in notes.items():
        printing.say(heading)
        for sentence in sentences:
            printing.say(f"  {sentence}")
    printing.say(f"Wrote staff.csv, tasks.csv, network.csv and sweep.toml to {out}.")
    command = shlex.join(["coordlab", "sweep", str(log.sweep), "--out", str(out / "results")])
    printing.say(f"Next: {for_this_shell(command)}")
