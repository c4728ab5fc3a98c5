"""Tables for print, in LaTeX or Markdown. Every cell is escaped, so users' text stays text."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from coordlab.agents.errors import InputError, unknown
from coordlab.experiments import ranking
from coordlab.experiments.conclusion import caveats, compare, notes
from coordlab.experiments.latex import escaped
from coordlab.experiments.pivot import Pivot, level_text, picked, runs_behind
from coordlab.experiments.storage import defaults
from coordlab.experiments.storage.results import Results

Format = Literal["latex", "markdown"]
Rows = Sequence[Sequence[str]]
"""A table's rows of text. The first row is the heading."""

_WIDEST = 5
"""How many columns of means fit across a page."""


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def latex(rows: Rows, caption: str) -> str:
    """A `table` that needs no package."""
    head, *body = (" & ".join(escaped(_one_line(x)) for x in row) + r" \\" for row in rows)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(_one_line(caption))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\hline", head, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown(rows: Rows, caption: str) -> str:
    """As GitHub and Pandoc read it."""

    def inert(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", _one_line(text))

    head, *body = (f"| {' | '.join(map(inert, row))} |" for row in rows)
    rule = "|---|" + "---:|" * (len(rows[0]) - 1)
    return "\n".join([head, rule, *body, "", inert(caption)]) + "\n"


WRITERS = {"latex": latex, "markdown": markdown}


def summary_table(
    results: Results,
    kind: Format = "latex",
    metrics: Sequence[str] = (),
    *,
    settings: Sequence[str] = (),
    x: str | None = None,
    by: str | None = None,
) -> str:
    r"""Return the text of a table of `results`, with a row for each setting.

    `kind` is "latex" or "markdown". For each of `metrics`, by default the experiment's main metric,
    the table gives the mean with its 95% interval. Settings that have a baseline also get their
    paired difference from it, and its p-value.

    With `x` or `by`, the table has only means: a row for each value of the parameter `x`, and a
    column for each value of `by`. Further varied parameters add rows. `settings` keeps only the
    settings with these labels, or parts of them such as `noise=5`. Given none of these
    three, a sampled design gets its ranking of the parameters.

    >>> from coordlab.experiments import summary_table, sweep
    >>> study = {"model": "coordination", "runs": 20, "seed": 1}
    >>> study["parameters"] = {"graph": ["independent", "complete"]}
    >>> table = summary_table(sweep(study, "results", jobs=1), "markdown")
    >>> print(table.splitlines()[3])
    | graph=complete | 20 | 330 ± 42 | +73 ± 32 | \< 0.001 |
    """
    if kind not in WRITERS:
        raise unknown("format", kind, WRITERS)
    metrics = [metrics] if isinstance(metrics, str) else metrics or [results.manifest["metric"]]
    for metric in metrics:
        if metric not in results.metrics:
            raise unknown("metric", metric, results.metrics, always_list=True)
    if x or by:
        return _pivoted(Pivot(results, settings), kind, metrics, x, by)
    if results.design and not settings:
        return "\n".join(_ranked(results, kind, metric) for metric in metrics)
    paired = any(setting["baseline"] is not None for setting in results.settings)
    tested = ["difference", "p"] * paired
    rows = [["setting", "runs", *(x for name in metrics for x in (results.name(name), *tested))]]
    records = results.summary.to_dict("records")
    for index in picked(results, settings):
        row = records[index]
        rows.append([row["setting"], f"{row['runs']:,}"])
        for name in metrics:
            rows[-1].append(results.mean_text(index, name))
            rows[-1] += (
                _test(results, index, name) if row["baseline"] else ["baseline", ""] * paired
            )
    caption = [
        f"{results.manifest['name'] or results.manifest['model']}: mean ± half of the 95% interval."
    ]
    if paired:
        caption.append(
            "Differences are paired by seed. p is from a t-test, corrected for all settings."
        )
    if results.failed:
        caption.append(f"{results.failed:,} runs failed, and are left out.")
    caption += caveats(results) + notes(results) + defaults.remarks(results.settings)
    return WRITERS[kind](rows, " ".join(caption))


def _ranked(results: Results, kind: Format, metric: str) -> str:
    said = " ".join(ranking.sentences(results, metric) + caveats(results))
    if not (found := ranking.tables(results, metric)):
        raise InputError(said)
    heading = next(iter(found.values()))[0]
    rows = [("group", *heading), *((x, *row) for x, own in found.items() for row in own[1:])]
    named = "" not in found
    return WRITERS[kind]([row[not named :] for row in rows], f"Brackets hold 95% intervals. {said}")


def _pivoted(
    pivot: Pivot, kind: Format, metrics: Sequence[str], x: str | None, by: str | None
) -> str:
    results, across = pivot.results, [by] if by else []
    down = [name for name in pivot.axes(x, by) if name not in (x, by)] + ([x] if x else [])
    if any(len(rows) > 1 for rows in pivot.groups(down + across).values()):
        down.append("setting")  # A sampled design may repeat a value.
    cells, columns = pivot.groups(down + across), []
    gap = "not run" if len(pivot.rows) == len(results.settings) else "not shown"
    for metric in metrics:
        for level in pivot.groups(across):
            numeric = by and pivot.is_numeric(by)
            head = [pivot.heading(across, level)] if numeric else [*map(level_text, level)]
            head += [pivot.title(metric)] * (len(metrics) > 1 or not by)
            found = (cells.get(key + level) for key in pivot.groups(down))
            texts = (results.mean_text(rows[0], metric) if rows else gap for rows in found)
            columns.append([", ".join(head), *texts])
    stubs = [[*map(pivot.title, down)], *([*map(level_text, key)] for key in pivot.groups(down))]
    caption = [
        f"{results.manifest['name'] or results.manifest['model']}:",
        "; ".join(map(pivot.title, metrics)) + (f", by {pivot.title(by)}." if by else "."),
        f"Mean of {runs_behind(results.summary['runs'].iloc[pivot.rows])}",
        "± half of the 95% interval.",
        *pivot.remarks(down + across),
        *notes(results),
        *defaults.remarks(results.settings),
    ]
    tables, width = [], _WIDEST if kind == "latex" else len(columns)
    for start in range(0, len(columns), width):
        rows = [
            [*stub, *row] for stub, *row in zip(stubs, *columns[start : start + width], strict=True)
        ]
        tables.append(WRITERS[kind](rows, " ".join(["Continued."] * bool(start) + caption)))
    return "\n".join(tables)


def _test(results: Results, index: int, metric: str) -> list[str]:
    _, obstacle, difference = compare(results, index, metric)
    p = results.summary[f"{metric}_p_adjusted"].iloc[index]
    return [
        difference,
        "n/a" if obstacle or math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}",
    ]
