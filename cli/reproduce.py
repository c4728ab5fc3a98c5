"""`coordlab reproduce`."""

from pathlib import Path
from typing import Any

import click

from coordlab.cli import options, printing


@click.command()
@click.argument("studies", nargs=-1)
@click.option(
    "--full", is_flag=True, help="Use as many runs as the paper did. Tables 4 to 6 then take hours."
)
@click.option(
    "--problems",
    type=click.IntRange(2, 100_000),
    help="How many problems each row of the learned-graph tables is measured on. [default: 8, or "
    "1,000 with --full]",
)
@click.option("--seed", type=int, default=1, show_default=True)
@options.results_folder(default="results/reproduce", show_default=True)
@options.jobs
@options.scheduler
@options.force
def reproduce(studies: tuple[str, ...], seed: int, out: Path, **how: Any) -> None:
    """Rebuild the papers' tables and figures, and judge their claims.

    STUDIES are table1 to table6, learn-adapt, journal (journal-claims, unreliable, collapse and
    skills), bandits (learners by regret), beyond (our factored, discover and load-aware), wiring
    (our self-wiring learner), rankings (methods before and after equal tuning: tuned-regret,
    tuned-reward, factored, tuned-wiring, tuned-graphs, tuned-rules, tuned-load and tuned-skills),
    or all of these, which is the default. black-box puts solve beside Optuna and Nevergrad, and
    search looks for a setting that fits the LJAL paper.
    """
    options.show_progress()
    from coordlab.experiments.papers import reproduce as papers
    from coordlab.viz.reports import write_papers_report

    sections = papers.reproduce(studies or ["all"], out, seed=seed, **how)
    write_papers_report(sections, out, seed)
    for section in sections:
        printing.say()
        printing.say(section.title)
        for table in section.tables:
            printing.table(table.lines())
            printing.say()
        by_claim = sorted(section.findings, key=lambda each: each.claim)
        printing.table([(each.verdict, each.case, each.claim) for each in by_claim])
    printing.say(f"Report: {out / 'report.html'}")
