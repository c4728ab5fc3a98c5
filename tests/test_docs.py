"""The Python and the commands in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from coordlab.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAMS = [
    code
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", PROGRAMS, ids=range(len(PROGRAMS)))
def test_a_program_in_the_docs_runs(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert bool(capsys.readouterr().out) == ("print(" in code)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def commands():
    """Every `coordlab` line but the cluster's, which `test_cluster.py` follows."""
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", "")
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    found = re.findall(r"^(?:.* run )?coordlab\b(.*)", lines, re.MULTILINE)
    return sorted({line.strip() for line in found if "SCHEDULER" not in line})


@pytest.mark.parametrize(
    "line", [pytest.param(x, marks=[pytest.mark.slow] * ("results/" in x)) for x in commands()]
)
def test_a_command_in_the_docs_runs(line, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "my-lessons").mkdir()
    monkeypatch.chdir(tmp_path)
    # These two would not end. They have tests of their own, so here the work is left out.
    monkeypatch.setattr("coordlab.viz.dashboard.server.serve", lambda *_, **__: print("serving"))
    monkeypatch.setattr(
        "coordlab.experiments.papers.reproduce.GROUPS",
        dict.fromkeys(["all", "beyond", "bandits", "journal"], ()),
    )
    result = CliRunner().invoke(main, shlex.split(line, comments=True), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert result.stdout


def test_the_model_page_marks_our_reading_of_the_candidates():
    page = " ".join((ROOT / "docs/models/task-network.md").read_text(encoding="utf-8").split())
    assert "Ours: a neighbour who owns no logged token is a candidate too" in page
