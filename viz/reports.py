"""Self-contained HTML reports. Jinja escapes every value, so users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from coordlab.experiments import Results
from coordlab.experiments.conclusion import conclusion
from coordlab.experiments.papers.findings import Section, Size
from coordlab.experiments.statistics import shown
from coordlab.experiments.storage.replay import LOCAL_DASHBOARD
from coordlab.experiments.storage.writing import atomic, write_text
from coordlab.viz.figures import charts, papers
from coordlab.viz.figures.style import data_address, image


def fill(template: str, **values: Any) -> str:
    """A page from one of the templates."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("coordlab.viz"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template(template).render(shown=shown, **values)


def experiment_report(results: Results, dashboard: str = LOCAL_DASHBOARD) -> str:
    """The conclusion, summary and figures of an experiment, with links into `dashboard`."""
    figures = {
        "Means and paired differences, with 95% intervals": charts.intervals(results)
        if len(results.settings) > 1
        else None,
        "Heat map": charts.heat_map(results),
        "Over time": charts.curves(results),
    }
    rows = results.summary.to_dict("records")
    for row in rows:
        row["link"] = dashboard + row["link"].removeprefix(LOCAL_DASHBOARD) if row["link"] else ""
    return fill(
        "experiment.html",
        results=results,
        manifest=results.manifest,
        rows=rows,
        conclusion=conclusion(results),
        figures={title: data_address(image(figure)) for title, figure in figures.items() if figure},
    )


def write_report(results: Results) -> None:
    """Put `report.html` and `curves.png` in the results folder."""
    write_text(results.folder / "report.html", experiment_report(results))
    with atomic(results.folder / "curves.png") as file:
        file.write(image(charts.curves(results)))


def write_papers_report(sections: list[Section], folder: Path, size: Size) -> None:
    """Put each figure, and one `report.html` that holds everything, in the folder."""
    addresses = {}
    for picture in (picture for section in sections for picture in section.pictures):
        png = image(papers.draw(picture), dpi=125)
        addresses[picture.name] = data_address(png)
        with atomic(folder / f"{picture.name}.png") as file:
            file.write(png)
    write_text(
        folder / "report.html",
        fill("papers.html", sections=sections, addresses=addresses, size=size),
    )
