"""`coordlab tune`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coordlab.cli import options, printing

if TYPE_CHECKING:
    from coordlab.experiments.tuning.search import Search, Trial


@click.command()
@click.argument("file", type=options.FILE)
@options.results_folder(required=True)
@click.option("--trials", default=40, show_default=True, help="Trials for each setting.")
@click.option("--runs", type=int, help="Runs in each trial; by default the file's.")
@options.jobs
@options.scheduler
@options.force
@options.plugin
def tune(file: Path, out: Path, **how: Any) -> None:
    """Tune each setting of a sweep FILE equally, and write tuned.toml for 'sweep' to score."""
    options.show_progress()
    from coordlab.experiments.storage.shell import for_this_shell
    from coordlab.experiments.tuning.folder import TRIALS
    from coordlab.experiments.tuning.study import run_tuning
    from coordlab.model.plugins import PLUGINS

    found = run_tuning(file, out, **how)
    tuned = [each for each in found.searches if each.space]
    if tuned:
        goal = " or ".join(sorted({"lowest" if each.minimise else "highest" for each in tuned}))
        metric = "cost" if (found.metric, goal) == ("reward", "lowest") else found.metric
        printing.say(f"Tuned for the {goal} {metric}, with {found.effort} for each setting.")
    printing.table([("setting", "defaults", "best trial", "values"), *map(_row, found.searches)])
    printing.say()
    if tuned:
        printing.say(f"All trials: {out / TRIALS}")
        printing.say("A best trial's score is optimistic, because luck helped it to win.")
    plugins = [word for each in PLUGINS.values() for word in ("--plugin", each.path)]
    command = ["coordlab", "sweep", str(found.path), "--out", str(out / "scores"), *plugins]
    printing.say(f"For scores to report, on fresh seeds: {for_this_shell(shlex.join(command))}")
    if stuck := [each for each in tuned if all(trial.error for trial in each.trials)]:
        click.echo(f"Error: every trial failed in {len(stuck):,} of the settings.", err=True)
        sys.exit(1)


def _row(search: "Search") -> tuple[str, ...]:
    defaults = _score(next(iter(search.trials), None))
    defaults += " (out of range)" * (not search.defaults_allowed)
    return search.setting.label, defaults, _score(search.best), search.outcome


def _score(trial: "Trial | None") -> str:
    from coordlab.experiments.statistics import shown

    return "" if not trial else "failed" if trial.error else shown(trial.score, trial.ci95)
