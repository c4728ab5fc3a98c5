"""`coordlab render`."""

from pathlib import Path

import click

from coordlab.cli import options


@click.command()
@click.argument("model")
@options.values
@options.seed
@options.steps
@click.option(
    "--frames", type=click.IntRange(2, 500), default=50, show_default=True, help="Of a GIF."
)
@click.option("--out", type=options.FILE, required=True, help="A .png, .pdf, .svg or .gif file.")
@options.force
@options.plugin
def render(
    model: str,
    values: dict[str, str],
    seed: int | None,
    steps: int | None,
    frames: int,
    out: Path,
    force: bool,
) -> None:
    """Draw the end of a run of MODEL, or the whole run as an animated GIF."""
    kind = out.suffix.lower().lstrip(".")
    if kind not in ("png", "pdf", "svg", "gif"):
        raise click.UsageError("The name after --out must end in .png, .pdf, .svg or .gif.")
    options.check_writable(out, force)
    from coordlab.experiments.storage.writing import atomic
    from coordlab.model import model_type
    from coordlab.model.core import progress
    from coordlab.model.core.scenario import check_used
    from coordlab.viz.figures.scene import film, run_to, scene
    from coordlab.viz.figures.style import image
    from coordlab.viz.layout import Layout

    options.show_progress()
    build = model_type(model)
    check_used([setup := build.prepare(options.with_steps(values, steps))])
    run = build(setup=setup, run_seed=seed)
    with progress.stage(model):
        if kind == "gif":
            content = film(run, frames)
        else:
            layout = Layout(run)
            run_to(run.params.steps, run, layout)
            content = image(scene(run, layout), kind)
    options.check_writable(out, force)
    with atomic(out) as file:
        file.write(content)
    click.echo(f"{out}: {model}, seed {run.run_seed}")
