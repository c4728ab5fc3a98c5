"""The dashboard in a real browser."""

import re
import shutil
import subprocess
import sys

import networkx as nx
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from coordlab.experiments import load_sweep
from coordlab.model import MODELS, TaskNetworkModel

pytestmark = pytest.mark.browser

AN_EDGE = """[...stage.edges.values()].map((edge) => stage.way(edge.source, edge.target))
    .map((points) => points[points.length >> 1])
    .find(({x, y}, _, __, hit = stage.at(x, y)) => hit?.kind === 'edge' && true)"""


@pytest.mark.parametrize("name", list(MODELS))
def test_every_page_plays_steps_pauses_and_resets(visit, name):
    viewer = visit(f"/{name}")
    first = viewer.picture()
    viewer.press("Step")
    viewer.is_at(1)
    viewer.press("Play")
    expect(viewer.page.locator(".counter")).to_contain_text(re.compile(r" \d\d+ of"))
    viewer.press("Pause")
    viewer.go_to(30)  # At some steps a workshop is idle, and looks as it did at first.
    assert viewer.picture() != first
    viewer.press("Reset")
    viewer.is_at(0)
    assert viewer.picture() == first
    assert viewer.page.locator(".page").evaluate("page => page.scrollHeight <= page.clientHeight")


@pytest.mark.slow
def test_each_browser_has_its_own_model(visit):
    one, other = visit("/coordination"), visit("/coordination")
    one.go_to(50)
    other.press("Step")
    other.is_at(1)


def test_a_lesson_without_steps_plays_to_its_pause_and_ends_clearly(visit, root):
    viewer = visit("/")
    assert viewer.page.locator(".lessons a").count() == 15
    released = root / "tests/fixtures/released/lessons/01-miscoordination.toml"
    file = {
        "name": "old.toml",
        "mimeType": "text/plain",
        "buffer": b"pause_at = 9\n" + released.read_bytes(),
    }
    viewer.page.get_by_label("Load a lesson file").set_input_files(file)
    for text in "This is the climbing game", "See what many runs show", "Paused here":
        viewer.sees(text)
    viewer.page.get_by_label("Speed").select_option("200")
    viewer.press("Play")
    viewer.sees("The run has ended.")
    expect(viewer.page.locator(".result")).to_have_count(2)


def test_a_teachers_lesson_file_loads_and_its_text_stays_text(visit, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'title = "<img src=x>"\nmodel = "workshop"\nquestion = "{{ 1 + 1 }}"\n'
        'parameters.names = "<i>"'
    )
    viewer = visit("/")
    viewer.page.get_by_label("Load a lesson file").set_input_files(tmp_path / "mine.toml")
    viewer.sees("<img src=x>")
    viewer.sees("{{ 1 + 1 }}")
    assert viewer.page.locator(".coordlab img").count() == 0


def test_looking_inside_a_learner(visit):
    viewer = visit("/coordination?step=60")
    viewer.is_at(60)
    viewer.click_agent(5)
    for text in (
        "Agent 5",
        "Temperature",
        "Expected value",
        "Chance of each action",
        "How often agent 6",
    ):
        viewer.sees(text)
    assert viewer.page.locator(".heat .cell").count() == 4 * 4


@pytest.mark.slow
def test_looking_inside_a_worker_a_token_and_a_negotiation(visit):
    viewer = visit("/task-network?lesson=one-negotiation")
    viewer.sees("Paused here")
    viewer.is_at(100)
    viewer.picture()
    viewer.click_agent(3)
    for text in "Resources", "Queue", "Candidates", "History":
        viewer.sees(text)
    viewer.click_at("[...stage.tokens.values()].find((token) => !token.ended && token.x)")
    viewer.sees("Needs resource")
    assert viewer.stage("stage.path")
    model = TaskNetworkModel(n_agents=12, degree=3, steps=101, run_seed=1)
    model.run_model()
    talked = [sorted(pair) for pair in model.rule.negotiations]
    among = (
        f"{talked}.some(([a, b]) => a + b === hit.numbers[0] + hit.numbers[1] && "
        "hit.numbers.includes(a))"
    )
    viewer.click_at(AN_EDGE.replace("true", among))
    viewer.sees("Chosen pair")
    for part in ".heat .chosen", ".inspector canvas":
        expect(viewer.page.locator(part)).to_have_count(2)


def test_comparing_and_adding_many_runs(visit):
    viewer = visit("/coordination")
    viewer.press("Compare two settings")
    expect(viewer.page.locator(".stage")).to_have_count(2)
    viewer.page.get_by_label("Graph", exact=True).select_option("independent")
    viewer.sees("graph: Nobody watches")
    viewer.press("Step")
    viewer.is_at(1)
    assert viewer.stage("stage.nodes", 0) == viewer.stage("stage.nodes", 1)  # One seed.
    viewer.press("Add many runs")
    viewer.sees(re.compile(r"mean of 2,000 runs: .* A is higher"))
    viewer.page.wait_for_function("""document.querySelector(".chart [role=img]").chart
        .getOption().series.filter((each) => each.type === "custom").length === 2""")


def test_settings_wait_for_reset_and_bad_ones_get_pythons_message(visit):
    viewer = visit("/coordination?graph=random&step=5")
    viewer.is_at(5)
    viewer.field("Degree").fill("7")
    viewer.field("Degree").blur()
    viewer.sees("degree must be below the number of agents (7), not 7.")
    expect(viewer.field("Degree")).to_have_value("2")
    viewer.field("Degree").fill("3")
    viewer.field("Degree").blur()
    viewer.sees("Press Reset to use the new settings.")
    viewer.page.get_by_label("Learner").select_option("fmq")
    viewer.press("Reset")
    viewer.is_at(0)
    viewer.address_has("learner=fmq")


@pytest.mark.slow
def test_rewinding_shows_the_same_moment_again(visit):
    viewer = visit("/task-network?n_agents=15")
    viewer.go_to(110)
    then = viewer.picture()
    viewer.go_to(1500)
    assert viewer.picture() != then
    viewer.go_to(111)
    viewer.page.locator(".counter").click()
    viewer.page.keyboard.press("ArrowLeft")
    viewer.is_at(110)
    assert viewer.picture() == then
    viewer.press("Back")
    viewer.is_at(109)


@pytest.mark.slow
def test_a_long_seek_can_be_stopped_and_a_late_reset_cannot_replace_the_next_page(visit):
    viewer = visit("/task-network?steps=20000&step=20000")
    viewer.sees("Going to")
    viewer.press("Reset")
    viewer.is_at(0)
    viewer.page.evaluate("""() => ["Coordination", "Reset"].forEach((text) =>
        [...document.querySelectorAll("a, button")]
            .find((e) => e.textContent.trim() === text).click())""")
    viewer.sees("play 0 of 200")
    viewer.press("Step")
    viewer.is_at(1)
    assert len(viewer.stage("stage.nodes")) == 7


@pytest.mark.slow
def test_a_download_during_play_is_of_the_step_that_stays_on_screen(visit):
    viewer = visit("/task-network?n_agents=12&step=95&layout=ranks")
    viewer.tab("Save")
    viewer.press("Play")
    expect(viewer.page.locator(".counter")).to_contain_text(re.compile(r" 1\d[1-9] of"))
    rows = pd.read_csv(viewer.download("Data (CSV)"))
    graph = nx.read_graphml(viewer.download("Graph (GraphML)"), int)
    viewer.is_at(int(rows["step"].iloc[-1]))
    drawn = viewer.stage("stage.structure.edges")
    both_ways = [(b, a) for a, b, kind, *_ in drawn if kind == "peer"]
    assert set(graph.edges) == {*((a, b) for a, b, *_ in drawn), *both_ways}


@pytest.mark.slow
def test_interventions_go_into_a_link_that_restores_the_run(visit):
    viewer = visit("/task-network?network=1>2,2>3,3-4,4-1&seed=4&step=20")
    viewer.is_at(20)
    viewer.tab("Intervene")
    viewer.press("Make superior")
    viewer.click_agent(3)
    viewer.click_agent(1)
    viewer.sees("would make a cycle of superiors")
    viewer.press("Close")
    viewer.click_agent(1)
    viewer.click_agent(3)
    viewer.sees("step 20: link 1>3")
    viewer.press("Cut an edge")
    viewer.picture()
    viewer.click_at(AN_EDGE)
    viewer.sees("step 20: cut")
    for name, text in (
        ("Add an agent", "add"),
        ("Shift demand", "shift"),
        ("Set task rate", "rate 0.2"),
    ):
        viewer.press(name)
        viewer.sees(f"step 20: {text}")
    viewer.press("Remove an agent")
    viewer.click_agent(5)
    viewer.sees("step 20: remove 5")
    viewer.go_to(90)
    viewer.tab("Save")
    restored = visit(viewer.page.get_by_label("Link to this run").input_value())
    restored.is_at(90)
    restored.tab("Save")
    assert restored.download("Data (CSV)").read_text() == viewer.download("Data (CSV)").read_text()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("n_agents=1500", "at most 200 here"),
        ("<b>x</b>=1", "Unknown parameter '<b>x</b>'"),
        ("problem=pyproject.csv", "cannot name a file"),
    ],
)
@pytest.mark.slow
def test_a_broken_link_gives_a_message(visit, query, message):
    viewer = visit(f"/coordination?{query}")
    expect(viewer.page.get_by_role("alert")).to_contain_text(message)
    viewer.page.get_by_role("link", name="Open the model with its defaults").click()
    viewer.is_at(0)


def test_taking_it_away(visit):
    viewer = visit("/task-network?n_agents=10&steps=150&seed=3&step=150")
    viewer.is_at(150)
    viewer.tab("Save")
    model = TaskNetworkModel(n_agents=10, steps=150, run_seed=3)
    model.run_model()
    assert pd.read_csv(viewer.download("Data (CSV)"))["profit"].iloc[-1] == pytest.approx(
        model.profit
    )
    assert set(nx.read_graphml(viewer.download("Graph (GraphML)"), int).edges) == set(
        model.graph.edges
    )
    assert Image.open(viewer.download("Picture (PNG)")).format == "PNG"
    assert subprocess.check_output(
        [sys.executable, viewer.download("Python lines")], text=True
    ).strip() == str(model.metrics())


@pytest.mark.slow
def test_an_uploaded_problem_shows_its_own_names(visit, root):
    viewer = visit("/coordination")
    viewer.page.get_by_label("Upload problem").set_input_files(
        root / "examples/problems/meetings.yaml"
    )
    viewer.sees("Cost (lower is better)")
    viewer.press("Step")
    viewer.is_at(1)
    viewer.click_agent(2)
    viewer.sees("Agent review")


@pytest.mark.slow
def test_the_experiments_page_runs_cancels_and_reports(visit):
    viewer = visit("/experiments")
    viewer.press("Ways to adapt")
    viewer.press("Run")
    viewer.sees("of 18 runs")
    viewer.press("Cancel")
    viewer.sees("Cancelled.")
    viewer.press("Graphs and noise")
    viewer.field("All watch all").uncheck()
    viewer.field("Vary actions").check()
    viewer.field("Values of actions").fill("2, 3")
    viewer.field("Vary noise").uncheck()
    viewer.sees("4 settings, 4,000 runs, about")
    expect(viewer.field("Sweep file")).to_have_value(re.compile(r"n_actions = \[2, 3\]"))
    viewer.press("Run")
    report = viewer.page.frame_locator("iframe")
    expect(report.get_by_role("heading", name="Heat map")).to_be_visible()
    assert len(pd.read_csv(viewer.download("Summary (CSV)"))) == 4
    visit(report.get_by_role("link", name="Watch").last.get_attribute("href")).sees("actions: 3")


@pytest.mark.slow
def test_the_experiments_page_tunes_and_samples_ranges(visit):
    viewer = visit("/experiments")
    viewer.field("Vary noise").uncheck()
    viewer.field("Tune first").check()
    viewer.sees("3 settings, 63,000 runs, about")
    viewer.press("Run")
    viewer.sees("of 63,000 runs")
    viewer.press("Cancel")
    viewer.sees("Cancelled.")
    for label, value in ("Runs of each", "2"), ("Trials of each", "5"), ("Steps", "20"):
        viewer.field(label).fill(value)
        viewer.field(label).blur()
    viewer.sees("3 settings, 36 runs, about")
    viewer.page.reload()
    viewer.sees("3 settings, 36 runs, about")
    viewer.press("Run")
    expect(viewer.field("Tuned values")).to_contain_text("temperature=")
    assert len(load_sweep(viewer.download("Save tuned.toml")).cases) == 3
    viewer.field("Vary graph").uncheck()
    viewer.field("Design").select_option("morris")
    viewer.field("Vary actions").check()
    viewer.field("Vary noise").check()
    for label, value in ("Samples", "4"), ("Highest actions", "4"), ("Highest noise", "200"):
        viewer.field(label).fill(value)
        viewer.field(label).blur()
    viewer.field("Log scale for actions").check()
    expect(viewer.field("Sweep file")).to_have_value(re.compile(r'high = 4, scale = "log"'))
    viewer.sees("12 settings, 24 runs, about")
    viewer.press("Run")
    expect(viewer.page.frame_locator("iframe").get_by_text("point 12").first).to_be_attached()
    ranked = pd.read_csv(viewer.download("Sensitivity (CSV)"))["parameter"]
    assert {"n_actions", "noise"} < set(ranked)


@pytest.mark.slow
def test_a_phone_stacks_the_page_and_themes_switch(visit):
    viewer = visit("/workshop?lesson=both-together", 390, 800, color_scheme="dark")
    assert viewer.page.locator(".page").evaluate("page => page.scrollWidth <= page.clientWidth")
    for part in ".stage >> nth=1", ".question":
        expect(viewer.page.locator(part)).to_be_in_viewport(ratio=0.9)
    dark = viewer.picture()
    viewer.press("Light / dark")
    assert viewer.picture() != dark


@pytest.mark.slow
def test_solara_run_serves_the_same_pages(visit, serving, program, root):
    solara = program.replace("bin/coordlab", "bin/solara")
    with serving(
        solara,
        "run",
        root / "app.py",
        "--host",
        "127.0.0.1",
        "--port",
        "{port}",
        "--no-open",
        "--no-check-version",
    ) as address:
        viewer = visit(f"{address}/workshop")
        viewer.press("Step")
        viewer.is_at(1)
        viewer.page.close()


@pytest.mark.slow
def test_a_room_prints_its_address_and_caps_each_viewer(visit, serving, program, tmp_path):
    if sys.platform != "linux":
        pytest.skip("needs a second loopback address")
    (tmp_path / "own.toml").write_text('title = "Our own"\nmodel = "workshop"\nquestion = "Why?"')
    command = [program, "--host", "127.0.0.2", "--port", "0", "--no-browser", "--lessons", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as room:
        try:
            room.stdout.readline()
            address = room.stdout.readline().removeprefix("Share with the room: ").strip()
            viewer = visit(f"{address}/task-network?n_agents=200")
            viewer.sees("at most 100")
            viewer.page.get_by_role("link", name="Lessons").click()
            viewer.sees("Our own")
            viewer.page.close()
        finally:
            room.terminate()


@pytest.mark.slow
def test_the_example_notebook_shows_the_same_view(visit, serving, root, tmp_path, monkeypatch):
    shutil.copy(root / "examples/notebook.ipynb", tmp_path)
    for name in "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port={port}",
        "--IdentityProvider.token=test",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with serving(
        sys.executable, "-m", "jupyterlab", *options, ready="/api", cwd=tmp_path
    ) as address:
        viewer = visit(
            f"{address}/lab/tree/notebook.ipynb?token=test", 1500, 1100, ready=".jp-CodeCell"
        )
        viewer.sees("| Idle")
        viewer.page.get_by_role("menuitem", name="Run", exact=True).click()
        viewer.page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        viewer.press("Step")
        viewer.is_at(1)
        expect(viewer.page.locator(".stage canvas")).to_have_count(2)
        viewer.page.close()


@pytest.mark.slow
def test_a_server_that_cannot_keep_up_says_so_and_still_takes_clicks(visit):
    viewer = visit("/graph-learning?trial_runs=2000")
    viewer.page.get_by_label("Speed").select_option("500")
    viewer.press("Play")
    viewer.sees("Playing as fast as the server can.")
    viewer.click_agent(4)
    viewer.sees("Agent 4")
    viewer.press("Reset")
    viewer.is_at(0)
    viewer.press("Step")
    viewer.is_at(1)
