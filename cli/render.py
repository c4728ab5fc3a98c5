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
@click.option("--out", type=options.FILE, required=True, help="A .png, .svg or .gif file.")
@options.plugin
def render(
    model: str, values: dict[str, str], seed: int | None, steps: int | None, frames: int, out: Path
) -> None:
    """Draw the end of a run of MODEL, or the whole run as an animated GIF."""
    kind = out.suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "gif"):
        raise click.UsageError("The name after --out must end in .png, .svg or .gif.")
    if not out.parent.is_dir():
        raise click.UsageError(f"The folder {out.parent} does not exist.")
    from tqdm import tqdm

    from coordlab.experiments.writing import atomic
    from coordlab.model import model_type
    from coordlab.viz.figures.scene import film, scene
    from coordlab.viz.figures.style import image
    from coordlab.viz.layout import Layout

    build = model_type(model)
    run = build(build.parameters_type.parse(options.with_steps(values, steps)), run_seed=seed)
    if kind == "gif":
        with tqdm(total=min(frames, run.params.steps), unit=" frames") as bar:
            content = film(run, frames, bar.update)
    else:
        layout = Layout(run)
        run.run_model()
        content = image(scene(run, layout), kind)
    with atomic(out) as file:
        file.write(content)
    click.echo(f"{out}: {model}, seed {run.run_seed}")
