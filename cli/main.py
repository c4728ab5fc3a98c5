"""The entry point, and how errors become exit statuses."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Any, cast

import click

from coordlab.cli import (
    dashboard,
    import_log,
    interrupt,
    parameters,
    problems,
    publish,
    render,
    reproduce,
    run,
    sweep,
    tournament,
    tune,
)


class _Commands(click.Group):
    def main(self, args: Any = None, *more: Any, **options: Any) -> Any:
        """Without `args`, this is the program itself, and the process is ours to end."""
        if args is None:
            interrupt.guard()
            for stream in cast(list[TextIOWrapper], [sys.stdout, sys.stderr]):
                # Windows would write a file or a pipe in an encoding that lacks most alphabets.
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
            atexit.register(gc.freeze)  # Or Python searches every library for garbage as it ends.
        return super().main(args, *more, windows_expand_args=False, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, open the dashboard."""
        if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")):
            args = ["dashboard", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Bad input exits with 2, interrupted work with 1, and Ctrl-C with 130."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nStopped. A results folder keeps its finished runs.", err=True)
            sys.exit(interrupt.STATUS)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            from coordlab.experiments import Interrupted
            from coordlab.model import InputError

            if not isinstance(error, InputError | Interrupted):
                raise
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="coordlab")
def main() -> None:
    """A laboratory for agents that learn whom to work with.

    The models are coordination, graph-learning, task-network and workshop. With no command,
    the dashboard opens.
    """


for _command in (
    dashboard.dashboard,
    run.run,
    sweep.sweep,
    tune.tune,
    import_log.import_log,
    tournament.tournament,
    reproduce.reproduce,
    publish.table,
    publish.figure,
    problems.solve,
    problems.export,
    render.render,
    parameters.parameters,
):
    main.add_command(_command)
