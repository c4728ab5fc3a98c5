"""Options that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click


def _assignments(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    values = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"write {text!r} as NAME=VALUE, such as n_agents=10.")
        values[name.strip()] = value
    return values


def _load_plugins(
    _context: click.Context, _option: click.Parameter, paths: tuple[str, ...]
) -> None:
    if paths:
        from coordlab.model import load_plugins

        load_plugins(paths)


values = click.option(
    "--set",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_assignments,
    help="Set a parameter; 'coordlab parameters' lists them.",
)
seed = click.option(
    "--seed", type=int, help="Decides everything random. By default one is drawn and reported."
)
steps = click.option("--steps", type=int, help="The same as --set steps=N.")
jobs = click.option("--jobs", type=int, help="Cores to use; all by default.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
plugin = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE.py",
    expose_value=False,
    callback=_load_plugins,
    help="Run your own file that registers a learner or a rule.",
)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


def with_steps(given: dict[str, str], count: int | None) -> dict[str, str]:
    """The parameters, with `--steps` among them."""
    return given if count is None else given | {"steps": str(count)}


@contextmanager
def progress_bar(title: str = "") -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, and the function that moves it."""
    from tqdm import tqdm

    bars: list[tqdm[Any]] = []

    def show(done: int, total: int) -> None:
        if not bars:  # Runs stored earlier must not count towards the speed.
            interval = 0.1 if sys.stderr.isatty() else 10.0
            bars.append(
                tqdm(
                    desc=title,
                    total=total,
                    initial=done,
                    unit=" runs",
                    mininterval=interval,
                    smoothing=0.05,
                )
            )
        bars[0].update(done - bars[0].n)

    try:
        yield show
    finally:
        for bar in bars:
            bar.close()
