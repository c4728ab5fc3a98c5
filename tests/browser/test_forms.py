"""Nothing changes under the hands of someone who types, and a refusal changes nothing."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.slow]

COLOURS_AT_REST = "!document.getAnimations().some((each) => each instanceof CSSTransition)"


def file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def test_typing_across_fields_at_step_0(visit):
    viewer = visit("/coordination")
    viewer.press("More settings")
    viewer.page.get_by_label("Temperature τ").click(click_count=3)
    viewer.type("500", "Tab", "0.99")
    viewer.press("Compare two settings")  # The first click after typing counts.
    expect(viewer.page.locator(".stage")).to_have_count(2)
    viewer.address_has("temperature=500.0&cooling=0.99&")


def test_interventions_are_typed_in_a_row_and_undone(visit):
    viewer = visit("/task-network?network=1-2,2-3,3-4&seed=4&events=30:add&step=20")
    viewer.is_at(20)
    viewer.tab("Intervene")
    viewer.page.get_by_label("Intervention in words").click()
    viewer.type("link 1-3", "Enter")
    viewer.sees("Later interventions were dropped: 30:add")
    viewer.type("Control+a", "link 1-4", "Enter")
    viewer.sees("step 20: link 1-4")
    viewer.address_has("seed=4&")
    for gone in "step 20: link 1-4", "step 20: link 1-3":
        viewer.press("Undo the last")
        expect(viewer.page.get_by_text(gone)).to_have_count(0)
    viewer.sees("step 30: add")
    viewer.is_at(20)
    viewer.press("Remove an agent")
    viewer.tab("Inspect")
    viewer.click_agent(4)
    viewer.sees("Agent 4")


def test_a_refused_upload_changes_nothing_and_only_another_tab_asks_for_the_file(visit):
    viewer = visit("/coordination")
    game = file("game.csv", "Department A \\ Department B,x,y\nx,1,2\ny,3,4\n")
    viewer.page.get_by_label("Upload problem").set_input_files(game)
    viewer.address_has("problem=game.csv")
    expect(viewer.field("Problem")).to_have_value("game.csv")
    viewer.page.get_by_label("Upload problem").set_input_files(file("game.csv", "broken"))
    viewer.sees("found no table")
    viewer.press("New seed")
    viewer.address_has(r"problem=game.csv&.*seed=\d\d")
    viewer.go_to(9)
    viewer.address_has("step=9")
    viewer.page.reload()
    viewer.is_at(9)
    viewer = visit(viewer.page.url)
    viewer.page.get_by_label("Upload game.csv").set_input_files(game)
    viewer.is_at(9)


def test_keys_reach_agents_edges_and_tokens(visit):
    viewer = visit("/task-network?n_agents=12&step=40")
    viewer.is_at(40)
    for key, title in ("a", "Agent 1"), ("e", r"Agents .*\b1\b"), ("k", "Token #"):
        viewer.type(key)
        expect(viewer.page.locator(".inspector h2")).to_have_text(re.compile(title))
    viewer.page.get_by_role("tab", name="Save").press("Enter")
    expect(viewer.page.get_by_role("tab", name="Save")).to_be_focused()


def test_a_slider_sets_its_parameter(visit):
    viewer = visit("/task-network")
    viewer.page.locator("[name=n_agents] + [type=range]").fill("20")
    viewer.address_has("n_agents=20")
    expect(viewer.field("Agents")).to_have_value("20")
    expect(viewer.field("Task rate")).to_have_accessible_description(re.compile("Chance that"))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_serious_fault(visit, root, theme):
    axe = root / ".ci/node_modules/axe-core/axe.min.js"
    if not axe.exists():
        pytest.skip(".ci/run installs axe")
    viewer, faults = visit("/", color_scheme=theme), []
    viewer.page.evaluate("(code) => new Function('define', code)()", axe.read_text())

    def check(text):
        viewer.sees(text)
        expect(viewer.page.get_by_role("progressbar")).to_have_count(0)  # Solara is not busy.
        viewer.page.wait_for_function(COLOURS_AT_REST)
        for each in viewer.page.evaluate("axe.run()")["violations"]:
            if each["impact"] in ("serious", "critical"):
                faults.append((text, each["id"], each["nodes"][0]["html"]))

    check("Start the first lesson")
    viewer.page.get_by_role("link", name="The price of watching").click()
    check("1 of 5")
    viewer.type("a")
    check("Expected value")
    for tab, text in ("Settings", "Side A"), ("Intervene", "Or type"), ("Save", "Python lines"):
        viewer.tab(tab)
        check(text)
    viewer.page.get_by_role("link", name="Experiments").click()
    check("9 settings")
    assert faults == []


def test_play_right_after_typing_plays_the_new_run_and_keeps_the_focus(visit):
    viewer = visit("/task-network")
    viewer.field("Agents").click(click_count=3)
    viewer.type("21")
    viewer.page.get_by_role("button", name="Play", exact=True).press("Enter")
    viewer.address_has("n_agents=21")
    expect(viewer.page.locator(".counter")).to_contain_text(re.compile(r" \d\d of"))
    expect(viewer.page.get_by_role("button", name="Play", exact=True)).to_be_focused()
    viewer.page.reload()
    expect(viewer.page.locator(".counter")).to_contain_text(re.compile(r" \d\d of"))


def test_edges_are_typed_and_a_tool_is_used_by_keyboard(visit):
    viewer = visit("/coordination")
    viewer.field("Graph").focus()
    viewer.field("Graph").select_option("type edges")
    expect(viewer.page.get_by_placeholder("1-2,3>1")).to_be_focused()
    viewer.type("2>55", "Enter")
    viewer.sees("Graph is unchanged.")
    expect(viewer.field("Graph")).to_have_value("matched")
    viewer.field("Graph").select_option("type edges")
    expect(viewer.field("Graph")).to_have_value("2>55")
    viewer.field("Graph").fill("2>5")
    viewer.field("Graph").press("Enter")
    viewer.address_has("graph=2%3E5&seed=1")
    viewer.tab("Intervene")
    viewer.press("Draw an edge")
    viewer.sees("Click the agent that")
    viewer.type("auau")
    viewer.sees("play 0: link 1>2")


def test_undo_gives_back_a_typed_value_and_a_sweep(visit):
    viewer = visit("/coordination?n_agents=5&events=5:cut 4-5")
    viewer.field("Problem").select_option("climbing")
    viewer.sees("Removed Agents = 5, the intervention '5:cut 4-5'.")
    viewer.press("Undo")
    expect(viewer.field("Agents")).to_have_value("5")
    viewer.address_has("events=5")
    viewer.page.get_by_role("link", name="Experiments").click()
    viewer.field("Sweep file").fill(mine := 'model = "workshop" # Mine')
    viewer.press("Ways to adapt")
    expect(viewer.field("Sweep file")).to_have_value(re.compile("Ways to adapt"))
    viewer.press("Undo")
    expect(viewer.field("Sweep file")).to_have_value(mine)


def test_a_slip_is_named_and_every_field_goes_on_showing_what_will_run(visit):
    viewer = visit("/coordination")
    for text in "2,5", "1e":
        viewer.field("Noise").click(click_count=3)
        viewer.type(text, "Enter")
        viewer.sees(f"not '{text}'")
        expect(viewer.field("Noise")).to_have_value("0")
    viewer.field("Agents").fill("60")
    viewer.type("ArrowUp")
    viewer.address_has("n_agents=61")
    (slider := viewer.page.locator("[name=n_agents] + [type=range]")).fill("9")
    viewer.address_has("n_agents=9")
    expect(slider).to_have_attribute("max", "61")
    for name, given in [
        ("Problem", file("map.col", "p edge 3 2\ne 1 2\ne 2 3\n")),
        ("Graph", file("pair.csv", "source,target\n1,2\n")),
    ]:
        viewer.page.get_by_label(f"Upload {name.lower()}").set_input_files(given)
        expect(viewer.field(name).locator("option:checked")).to_have_text(given["name"])
    expect(viewer.field("Agents")).to_be_disabled()
    expect(viewer.field("Colours")).to_have_value("4")
